#include "sim/core/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <limits>
#include <utility>

#include "gpusim/error.h"

namespace gpusim {
namespace fs = std::filesystem;
namespace {

std::string path_of_descriptor(int id) { return "/proc/self/fd/" + std::to_string(id); }

InputError unreadable(const fs::path& path, const std::string& why) {
  return {path.string(), 0, "cannot read the file: " + why};
}

/// Copying from the stream's buffer would take a failed read, or a lack of memory, for the end.
std::string read_up_to(const fs::path& path, std::uint64_t max_bytes) {
  const auto check_size = [&](std::uint64_t size) {
    if (size <= max_bytes) return;
    throw InputError(
        path.string(), 0,
        "the file is too large; the most is " + std::to_string(max_bytes >> 20) + " MiB");
  };
  std::ifstream stream = open_input(path);
  std::string text;
  std::error_code error;
  if (const std::uint64_t size = fs::file_size(path, error); !error) {
    check_size(size);
    text.reserve(size);
  }
  std::array<char, 1 << 16> piece;
  while (stream.read(piece.data(), piece.size()).gcount() != 0) {
    text.append(piece.data(), stream.gcount());
    check_size(text.size());  // The files of /proc claim to be empty.
  }
  if (stream.bad()) throw unreadable(path, std::strerror(errno));
  return text;
}

}  // namespace

std::ifstream open_input(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw unreadable(path, error.message());
  if (fs::is_directory(status)) throw unreadable(path, "it is a folder");
  if (!fs::is_regular_file(status)) throw unreadable(path, "it is not a regular file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw unreadable(path, std::strerror(errno));
  return stream;
}

std::string read_file(const fs::path& path) {
  return read_up_to(path, std::numeric_limits<std::uint64_t>::max());
}

std::string read_text(const fs::path& path, std::uint64_t max_bytes) {
  std::string text = read_up_to(path, max_bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError(path.string(), 0, "the file is in UTF-16; save it as UTF-8");
  }
  return text;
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
    constexpr std::size_t kLongestStem = 200;  // With the suffix, it must still be a legal name.
    draft_ = path_.parent_path() / (path_.filename().string().substr(0, kLongestStem) + ".part" +
                                    std::to_string(getpid()));
    // A file with no name leaves nothing behind, however the process ends.
    nameless_ = open((path_.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (nameless_ >= 0) {
    stream_.open(path_of_descriptor(nameless_), std::ios::binary);
    if (stream_) return;
    close(std::exchange(nameless_, -1));
  }
  stream_.open(draft_.empty() ? path_ : draft_, std::ios::binary);
  if (!stream_) fail();
}

OutputFile::~OutputFile() {
  if (nameless_ >= 0) close(nameless_);
  if (!draft_.empty()) std::remove(draft_.c_str());
}

bool OutputFile::name_draft() const {
  if (nameless_ < 0) return true;
  std::remove(draft_.c_str());
  return linkat(AT_FDCWD, path_of_descriptor(nameless_).c_str(), AT_FDCWD, draft_.c_str(),
                AT_SYMLINK_FOLLOW) == 0;
}

void OutputFile::commit() {
  stream_.close();
  if (!stream_ || !name_draft()) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0) fail();
  draft_.clear();
}

void OutputFile::fail() const {
  const std::string why = std::strerror(errno);
  throw InputError(path_.string(), 0, "cannot write the file: " + why);
}

}  // namespace gpusim
