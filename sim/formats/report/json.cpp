// Reports for programs. docs/command-line.md lists the fields, none of which may be taken away.
#include <boost/json/serialize.hpp>
#include <cmath>

#include "gpusim/report.h"
#include "sim/core/base/lanes.h"
#include "sim/formats/report/json_parts.h"
#include "sim/formats/report/profile_json.h"
#include "sim/formats/trace/elements.h"

namespace gpusim {
namespace {

namespace json = boost::json;

json::value number(std::uint64_t value) { return value; }

json::value finding_json(const Finding& finding) {
  return {{"kind", json_text(to_string(finding.kind))},
          {"severity", json_text(to_string(finding.severity))},
          {"code", json_text(finding.code)},
          {"message", json_text(finding.message)},
          {"help", json_text(finding.help)},
          {"count", finding.count},
          {"line", finding.sites.empty() ? 0 : finding.sites.front().line},
          {"kernel", json_text(finding.kernel)},
          {"sites", array_of(finding.sites, site_json)}};
}

json::value mismatch_json(const Mismatch& mismatch) {
  const auto element_json = [&](const Mismatch::Element& element) -> json::value {
    return {{"index", array_of(element.index, number)},
            {"got", json_text(describe_element(mismatch.dtype, element.got))},
            {"want", json_text(describe_element(mismatch.dtype, element.want))}};
  };
  return {{"buffer", json_text(mismatch.buffer)},
          {"differing", mismatch.differing},
          {"elements", mismatch.elements},
          {"first", array_of(mismatch.first, element_json)}};
}

json::value shown_json(const Shown& shown) {
  const BufferContents& values = shown.values;
  const DTypeInfo& type = info_of(values.dtype);
  json::array numbers;
  json::array bits;
  for (std::size_t at = 0; at < values.bytes.size(); at += type.bytes) {
    const std::uint64_t element = load_element(values.dtype, &values.bytes[at]);
    const long double value = element_value(values.dtype, element);
    bits.push_back(element);
    numbers.push_back(!std::isfinite(value) ? json::value(nullptr)
                      : type.format         ? json::value(static_cast<double>(value))
                      : type.is_signed      ? json::value(static_cast<std::int64_t>(value))
                                            : json::value(element));
  }
  return {{"launch", shown.launch},
          {"name", json_text(values.name)},
          {"kind", shown.is_register ? "register" : "buffer"},
          {"dtype", json_text(type.name)},
          {"shape", array_of(values.shape, number)},
          {"values", std::move(numbers)},
          {"bits", std::move(bits)}};
}

}  // namespace

json::array lanes_json(LaneMask lanes) { return array_of(EachLane(lanes), number); }

json::value site_json(const Site& site) {
  const bool has_threads = site.warp != Site::kNoWarp;
  return {{"module", json_text(site.module)},
          {"line", site.line},
          {"instruction", json_text(site.instruction)},
          {"source_file", json_text(site.source_file)},
          {"source_line", site.source_line},
          {"block", has_threads ? json::value{site.block.x, site.block.y, site.block.z} : nullptr},
          {"warp", has_threads ? json::value(site.warp) : nullptr},
          {"lanes", lanes_json(site.lanes)},
          {"label", json_text(site.label)}};
}

std::string to_json(const Report& report) {
  const json::object stats{{"warp_instructions", report.stats.warp_instructions},
                           {"thread_instructions", report.stats.thread_instructions},
                           {"shared_wavefronts", report.stats.shared_wavefronts}};
  json::object fields{{"findings", array_of(report.findings, finding_json)},
                      {"mismatches", array_of(report.mismatches, mismatch_json)},
                      {"notes", array_of(report.notes, json_text)},
                      {"stats", stats},
                      {"seed", report.seed},
                      {"printed", json_text(report.printed)}};
  if (report.partial()) {
    fields["partial"] = true;
    fields["skipped_blocks"] = report.skipped_blocks;
  }
  if (!report.counted.empty()) fields["counted"] = array_of(report.counted, finding_json);
  if (!report.shown.empty()) fields["shown"] = array_of(report.shown, shown_json);
  if (report.profile) fields["profile"] = profile_json(*report.profile);
  return json::serialize(fields) + "\n";
}

}  // namespace gpusim
