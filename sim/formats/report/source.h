// The place in the user's own code that a site stands for.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gpusim/finding.h"

namespace gpusim {

struct SourcePlace {
  std::filesystem::path file;
  int line = 0;
};

/// The site's source line, or without line information its line in the module. A source file that
/// is found is named by the path that leads to it, any other as the module names it.
SourcePlace place_of(const Site& site);

/// None unless the file is a readable, regular one of a sane size.
std::vector<std::string> read_lines(const std::filesystem::path& file);
/// Nothing unless it is such a file, and has that line.
std::optional<std::string> read_line(const SourcePlace& place);

}  // namespace gpusim
