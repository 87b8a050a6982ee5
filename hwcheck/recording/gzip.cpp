#include "hwcheck/recording/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <memory>
#include <new>
#include <utility>

#include "gpusim/error.h"
#include "sim/base/files.h"

namespace gpusim::hwcheck {

std::string gzip(std::string_view text) {
  constexpr int kWithGzipHeader = 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS + kWithGzipHeader,
                   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);  // It cannot fail with that much room.
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

void for_each_line(const std::filesystem::path& file,
                   const std::function<void(std::string)>& visit) {
  constexpr std::size_t kLongestLine = std::size_t{1} << 28;
  const auto fail = [&](const std::string& cause) { throw InputError(file.string(), 0, cause); };
  open_input(file);  // For its errors.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input(gzopen(file.c_str(), "rb"), gzclose);
  if (!input) fail("cannot be opened");
  std::array<char, 1 << 16> piece{};
  std::string line;
  while (gzgets(input.get(), piece.data(), piece.size()) != nullptr) {
    line += piece.data();
    if (line.size() > kLongestLine) fail("a line is longer than 256 MiB");
    if (line.ends_with('\n')) visit(std::exchange(line, ""));
  }
  int status = Z_OK;
  gzerror(input.get(), &status);
  if (status != Z_OK) fail(status == Z_BUF_ERROR ? "the file is cut short" : "the file is damaged");
  if (!line.empty()) visit(line);
}

}  // namespace gpusim::hwcheck
