// docs/findings.md shows the layout, and tests/formats/findings/expected has a sample for each
// code.
#include "sim/formats/report/finding_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/base/lanes.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/report/source.h"

namespace gpusim {
namespace {

/// Lays out the lines of one finding behind a margin as wide as its longest line number.
class Layout {
 public:
  explicit Layout(const Finding& finding) {
    for (const Site& site : finding.sites) {
      margin_ = std::max(margin_, std::to_string(place_of(site).line).size());
    }
  }

  /// Quotes the source line where it can be read, and the instruction otherwise.
  std::string site(const Site& site) const {
    const SourcePlace place = place_of(site);
    const std::string line = place.line != 0 ? fmt::format(":{}", place.line) : "";
    std::string text = row(fmt::format("--> {}{}", printable(place.file.string()), line));
    const std::string instruction = excerpt(site.instruction);
    if (site.line == 0 && site.warp == Site::kNoWarp) {
      const auto source = site.source_file.empty() ? std::nullopt : read_line(place);
      if (source) text += quote(place.line, excerpt(*source));
      if (!source && !instruction.empty()) text += row(" | " + instruction);
    } else if (site.source_file.empty()) {
      text += quote(place.line, instruction);
    } else {
      if (const auto source = read_line(place)) text += quote(place.line, excerpt(*source));
      text += row(
          fmt::format(" | {}:{}: {}", printable(file_name(site.module)), site.line, instruction));
    }
    if (!site.label.empty()) text += row(" | ^ " + printable(site.label));
    if (site.warp != Site::kNoWarp) text += row(" |   in " + describe_threads(site));
    return text + row(" |");
  }

  std::string paragraph(std::string_view lead, std::string_view text) const {
    return wrapped(std::string(margin_, ' ').append(lead), printable(text));
  }

 private:
  static std::string file_name(const std::filesystem::path& file) { return file.filename(); }

  std::string row(std::string_view text) const {
    return fmt::format("{:{}}{}\n", "", margin_, text);
  }
  std::string quote(int line, std::string_view code) const {
    return fmt::format("{:{}} | {}\n", line, margin_, code);
  }

  std::size_t margin_ = 1;
};

}  // namespace

std::string describe_context(const Finding& finding) {
  const std::string times = finding.count > 1 ? counted(finding.count, "time") + " " : "";
  const std::string where =
      finding.kernel.empty() ? "" : fmt::format("{}in kernel '{}'; ", times, finding.kernel);
  return fmt::format("{}see `gpusim explain {}`", where, finding.code);
}

std::string describe_threads(const Site& site) {
  if (site.warp == Site::kNoWarp) return site.line == 0 ? "the host" : "some thread";
  return fmt::format("block ({}, {}, {}), warp {}{}", site.block.x, site.block.y, site.block.z,
                     site.warp, site.lanes == 0 ? "" : ", " + describe_lanes(site.lanes));
}

std::string describe_site(const Site& site) { return Layout({.sites = {site}}).site(site); }

std::string describe_site(const Site& site, std::string_view topic, std::string_view remark) {
  const Layout layout({.sites = {site}});
  return layout.site(site) + layout.paragraph(fmt::format(" = {}: ", topic), remark);
}

std::string describe_finding(const Finding& finding) {
  const Layout layout(finding);
  std::string text = fmt::format("{}[{}]: {}\n", to_string(finding.severity),
                                 printable(finding.code), printable(finding.message));
  for (const Site& site : finding.sites) text += layout.site(site);
  if (!finding.help.empty()) text += layout.paragraph(" = help: ", finding.help);
  return text + layout.paragraph(" = note: ", describe_context(finding));
}

}  // namespace gpusim
