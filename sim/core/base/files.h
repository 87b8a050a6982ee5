// Opening files, with errors that say why not.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

namespace gpusim {

/// Throws InputError unless `path` is a readable, regular file: a device or a pipe may never end.
std::ifstream open_input(const std::filesystem::path& path);
std::string read_file(const std::filesystem::path& path);
/// The same for a trace or a module, which is refused if it is larger than that, or in UTF-16.
std::string read_text(const std::filesystem::path& path, std::uint64_t max_bytes);
inline constexpr std::uint64_t kMaxModuleBytes = 256 << 20;

/// With its parents, unless it is there. Throws InputError.
void make_folder(const std::filesystem::path& path);
/// Through an OutputFile.
void write_file(const std::filesystem::path& path, const std::string& text);

/// A file that appears whole on commit(), or not at all. Throws InputError if it cannot be written.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream() { return stream_; }
  void commit();

 private:
  bool name_draft() const;
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path draft_;  ///< Empty if `path_` is written in place.
  int nameless_ = -1;            ///< The draft until commit(), where the file system allows that.
  std::ofstream stream_;
};

}  // namespace gpusim
