#include "sim/formats/report/html/listings.h"

#include <set>

#include "sim/formats/report/finding_text.h"

namespace gpusim::html {
namespace {

std::set<std::int64_t> lines_to_show(const Marks& marks, std::int64_t line_count) {
  constexpr std::int64_t kContext = 3;
  std::set<std::int64_t> shown;
  for (const auto& [line, cells] : marks) {
    shown.insert(line);
    for (std::int64_t near = line - kContext; near <= line + kContext; ++near) {
      if (near >= 1 && near <= line_count) shown.insert(near);
    }
  }
  return shown;
}

Markup code_cell(std::string_view line) {
  constexpr std::size_t kMaxLength = 400;
  if (line.ends_with('\r')) line.remove_suffix(1);
  return element("td class='text'",
                 Markup(line.substr(0, kMaxLength)) + (line.size() > kMaxLength ? "..." : ""));
}

Markup number_cell(const Markup& number) { return element("td class='number'", number); }

}  // namespace

Markup Listings::site(const Site& site) {
  Markup panes;
  if (!site.source_file.empty()) panes += pane(place_of(site).file, {{site.source_line, {}}});
  panes += pane(site.module, {{site.line, {}}}, {}, site.instruction);
  const Markup label = site.label.empty() ? Markup() : element("b", site.label) + " ";
  return element("p", label + element("span class='aside'", "in " + describe_threads(site))) +
         element("div class='panes'", panes);
}

Markup Listings::pane(const std::filesystem::path& file, const Marks& marks,
                      const std::vector<std::string>& headings, std::string_view fallback) {
  if (!files_.contains(file)) files_[file] = read_lines(file);
  const std::vector<std::string>& lines = files_[file];
  Markup heads;
  Markup blanks;
  for (const std::string& heading : headings) {
    heads += element("th", heading);
    blanks += element("td", {});
  }
  Markup rows = headings.empty() ? Markup() : element("tr", heads);
  std::int64_t previous = 0;
  for (const std::int64_t line : lines_to_show(marks, std::ssize(lines))) {
    if (previous != 0 && line > previous + 1) rows += element("tr", blanks + number_cell("..."));
    previous = line;
    const bool exists = line >= 1 && line <= std::ssize(lines);
    const Markup code =
        number_cell(std::to_string(line)) + code_cell(exists ? lines[line - 1] : fallback);
    const auto mark = marks.find(static_cast<int>(line));
    rows += mark == marks.end() ? element("tr", blanks + code)
                                : element("tr class='marked'", mark->second + code);
  }
  return element("div class='pane'",
                 element("div class='place'", file.string()) + element("table", rows));
}

}  // namespace gpusim::html
