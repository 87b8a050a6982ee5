#include "sim/base/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <sstream>
#include <utility>

#include "gpusim/error.h"

namespace gpusim {
namespace fs = std::filesystem;

std::ifstream open_input(const fs::path& path) {
  const auto refusal = [&](const std::string& why) {
    return InputError(path.string(), 0, "cannot read the file: " + why);
  };
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw refusal(error.message());
  if (fs::is_directory(status)) throw refusal("it is a folder");
  if (!fs::is_regular_file(status)) throw refusal("it is not a regular file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw refusal(std::strerror(errno));
  return stream;
}

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << open_input(path).rdbuf();
  return std::move(text).str();
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError(path.string(), 0, "cannot make the folder: " + error.message());
}

void write_file(const fs::path& path, const std::string& text) {
  OutputFile file(path);
  file.stream() << text;
  file.commit();
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  // Renaming onto a device, a pipe or a link, such as /dev/stdout, would replace it.
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path_, ignored);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    draft_ = path_.string() + ".part" + std::to_string(getpid());
  }
  stream_.open(draft_.empty() ? path_ : draft_, std::ios::binary);
  if (!stream_) fail();
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) std::remove(draft_.c_str());
}

void OutputFile::commit() {
  stream_.close();
  if (!stream_ || (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0)) fail();
  draft_.clear();
}

void OutputFile::fail() const {
  const std::string why = std::strerror(errno);
  throw InputError(path_.string(), 0, "cannot write the file: " + why);
}

}  // namespace gpusim
