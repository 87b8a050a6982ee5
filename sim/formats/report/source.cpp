#include "sim/formats/report/source.h"

#include <fstream>

namespace gpusim {
namespace {

namespace fs = std::filesystem;

/// A module can name any file. Devices, pipes and the sizeless files of /proc may never end.
bool could_be_source(const fs::path& file) {
  constexpr std::uintmax_t kMaxBytes = 16 << 20;
  std::error_code error;
  const std::uintmax_t size = fs::is_regular_file(file, error) ? fs::file_size(file, error) : 0;
  return size > 0 && size <= kMaxBytes;
}

}  // namespace

SourcePlace place_of(const Site& site) {
  if (site.source_file.empty()) return {site.module, site.line};
  const fs::path written = site.source_file;
  const fs::path folder = fs::path(site.module).parent_path();
  // The last finds a source that was compiled elsewhere and copied along with its module.
  for (const fs::path& file : {folder / written, written, folder / written.filename()}) {
    if (could_be_source(file)) return {file, site.source_line};
  }
  return {written, site.source_line};
}

std::vector<std::string> read_lines(const fs::path& file) {
  if (!could_be_source(file)) return {};
  std::ifstream stream(file, std::ios::binary);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(std::move(line));
  return lines;
}

std::optional<std::string> read_line(const SourcePlace& place) {
  const std::vector<std::string> lines = read_lines(place.file);
  if (place.line < 1 || place.line > std::ssize(lines)) return std::nullopt;
  return lines[place.line - 1];
}

}  // namespace gpusim
