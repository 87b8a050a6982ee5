#include "sim/formats/report/html/profile_sections.h"

#include <fmt/core.h>

#include "sim/analysis/profile/bank_picture.h"
#include "sim/formats/report/profile_text.h"

namespace gpusim::html {
namespace {

namespace fs = std::filesystem;

/// A profile names a file as its module does.
fs::path find_source(const std::string& file, const Trace& trace) {
  if (file == trace.source.file) return file;
  for (const Launch& launch : trace.launches) {
    if (launch.module == file) return file;
    const SourcePlace place =
        place_of({.module = launch.module, .source_file = file, .source_line = 1});
    if (read_line(place)) return place.file;
  }
  return file;
}

Markup count_cells(std::uint64_t actual, std::uint64_t ideal) {
  if (actual == 0) return element("td", {}) + element("td", {});
  return element(actual > ideal ? "td class='waste'" : "td", std::to_string(actual)) +
         element("td", std::to_string(ideal));
}

Markup bank_cell(const std::vector<BankPicture::Cell>& column, std::size_t pass) {
  if (pass >= column.size()) return element("td", {});
  const BankPicture::Cell& cell = column[pass];
  return element(column.size() > 1 ? "td class='collides'" : "td class='served'", cell.label(),
                 fmt::format("{} at byte {}", describe_lanes(cell.lanes), cell.address));
}

Markup bank_table(const BankPicture& picture) {
  Markup heads = element("th", "bank");
  for (unsigned i = 0; i < picture.columns.size(); ++i) heads += element("th", picture.heading(i));
  Markup rows = element("caption", describe_lanes(picture.lanes)) + element("tr", heads);
  for (std::size_t pass = 0; pass < picture.passes(); ++pass) {
    Markup cells = element("th", fmt::format("pass {}", pass + 1));
    for (const auto& column : picture.columns) cells += bank_cell(column, pass);
    rows += element("tr", cells);
  }
  return element(picture.banks_per_column > 1 ? "table class='banks wide'" : "table class='banks'",
                 rows);
}

}  // namespace

Markup profile_listings(const Profile& profile, const Trace& trace, Listings& listings) {
  std::map<std::string, Marks> files;
  for (const LineProfile& line : profile) {
    files[line.file][line.line] = count_cells(line.wavefronts, line.ideal_wavefronts) +
                                  count_cells(line.sectors, line.needed_sectors);
  }
  Markup all;
  for (const auto& [file, marks] : files) {
    all +=
        element("div class='panes'", listings.pane(find_source(file, trace), marks,
                                                   {"wavefronts", "ideal", "sectors", "needed"}));
  }
  return all;
}

Markup bank_conflicts(const Profile& profile, Listings& listings) {
  Markup all;
  for (const LineProfile& line : profile) {
    if (!line.worst_access) continue;
    Markup groups;
    for (const BankPicture& picture : draw_banks(*line.worst_access)) groups += bank_table(picture);
    all += element("article", element("h3", summarize_conflict(*line.worst_access)) +
                                  listings.site(line.worst_access->site) +
                                  element("div class='groups'", groups));
  }
  return all;
}

}  // namespace gpusim::html
