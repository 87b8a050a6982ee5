#include "sim/formats/trace/array_files.h"

namespace gpusim {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : real;
}

std::multiset<fs::path> array_files(const Trace& trace) {
  std::multiset<fs::path> files;
  const auto note = [&](const Values* values) {
    if (const auto* file = std::get_if<NpyFile>(values)) files.insert(resolved(file->path));
  };
  for (const Buffer& buffer : trace.buffers) {
    note(std::get_if<Values>(&buffer.init));
    if (buffer.expect) note(&*buffer.expect);
  }
  for (const Launch& launch : trace.launches) {
    for (const auto& [name, values] : launch.expect) note(&values);
  }
  return files;
}

}  // namespace gpusim
