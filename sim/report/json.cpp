// Reports for programs. docs/command-line.md lists the fields, none of which may be taken away.
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "gpusim/report.h"
#include "sim/base/lanes.h"
#include "sim/report/escape.h"
#include "sim/trace/elements.h"

namespace gpusim {
namespace {

namespace json = boost::json;

json::value text(std::string_view words) { return json::string(valid_utf8(words)); }

template <class Items, class Convert>
json::array array_of(const Items& items, Convert convert) {
  json::array array;
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

json::value number(std::uint64_t value) { return value; }

json::value site_json(const Site& site) {
  return {{"module", text(site.module)},
          {"line", site.line},
          {"instruction", text(site.instruction)},
          {"source_file", text(site.source_file)},
          {"source_line", site.source_line},
          {"block", json::array{site.block.x, site.block.y, site.block.z}},
          {"warp", site.warp},
          {"lanes", array_of(EachLane(site.lanes), number)},
          {"label", text(site.label)}};
}

json::value finding_json(const Finding& finding) {
  return {{"kind", text(to_string(finding.kind))},
          {"severity", text(to_string(finding.severity))},
          {"message", text(finding.message)},
          {"line", finding.sites.empty() ? 0 : finding.sites.front().line},
          {"kernel", text(finding.kernel)},
          {"sites", array_of(finding.sites, site_json)}};
}

json::value mismatch_json(const Mismatch& mismatch) {
  const auto element_json = [&](const Mismatch::Element& element) -> json::value {
    return {{"index", array_of(element.index, number)},
            {"got", text(describe_element(mismatch.dtype, element.got))},
            {"want", text(describe_element(mismatch.dtype, element.want))}};
  };
  return {{"buffer", text(mismatch.buffer)},
          {"differing", mismatch.differing},
          {"elements", mismatch.elements},
          {"first", array_of(mismatch.first, element_json)}};
}

}  // namespace

std::string to_json(const Report& report) {
  const json::object stats{{"warp_instructions", report.stats.warp_instructions},
                           {"thread_instructions", report.stats.thread_instructions},
                           {"shared_wavefronts", report.stats.shared_wavefronts}};
  return json::serialize(json::object{{"findings", array_of(report.findings, finding_json)},
                                      {"mismatches", array_of(report.mismatches, mismatch_json)},
                                      {"notes", array_of(report.notes, text)},
                                      {"stats", stats},
                                      {"seed", report.seed},
                                      {"printed", text(report.printed)}}) +
         "\n";
}

}  // namespace gpusim
