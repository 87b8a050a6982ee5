// Users' code on the page.
#pragma once

#include <map>
#include <vector>

#include "sim/formats/report/html/markup.h"
#include "sim/formats/report/source.h"

namespace gpusim::html {

/// The lines of a file that matter, each with the cells that go before its text.
using Marks = std::map<int, Markup>;

/// Reads each file once.
class Listings {
 public:
  /// The threads of a site, and its source beside its instruction.
  Markup site(const Site& site);

  /// The marked lines, with a few around each. `headings` name the cells of a mark. A line that
  /// cannot be read shows as `fallback`.
  Markup pane(const std::filesystem::path& file, const Marks& marks,
              const std::vector<std::string>& headings = {},
              std::string_view fallback = "(source not found)");

 private:
  std::map<std::filesystem::path, std::vector<std::string>> files_;
};

}  // namespace gpusim::html
