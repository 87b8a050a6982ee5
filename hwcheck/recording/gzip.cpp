#include "hwcheck/recording/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <new>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/base/files.h"

namespace gpusim::hwcheck {
namespace {

constexpr int kWithGzipHeader = 16;
constexpr char kFirstByte = 0x1F;

using Piece = std::array<char, 1 << 16>;

/// zlib's own reader of files would ignore all that follows a damaged header.
class Inflater {
 public:
  Inflater() {
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  /// False if `packed`, the next bytes of the file, are damaged.
  bool feed(std::string_view packed, const std::function<void(std::string_view)>& take) {
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = packed.size();
    Piece piece{};
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
      stream_.avail_out = piece.size();
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return false;
      take({piece.data(), piece.size() - stream_.avail_out});
      if (status == Z_STREAM_END) inflateReset(&stream_);
    } while (stream_.avail_in > 0 || stream_.avail_out == 0);
    return true;
  }

  bool is_inside_member() const { return stream_.total_in > 0; }

 private:
  z_stream stream_{};
};

void for_each_piece(const std::filesystem::path& file,
                    const std::function<void(std::string_view)>& take) {
  const auto fail = [&](const std::string& cause) { throw InputError(file.string(), 0, cause); };
  std::ifstream input = open_input(file);
  const bool is_packed = file.extension() == ".gz" || input.peek() == kFirstByte;
  Inflater inflater;
  for (Piece piece{}; input.read(piece.data(), piece.size()).gcount() > 0;) {
    const std::string_view bytes(piece.data(), input.gcount());
    if (!is_packed) {
      take(bytes);
    } else if (!inflater.feed(bytes, take)) {
      fail("the file is damaged");
    }
  }
  if (input.bad()) fail("cannot read the file to its end");
  if (inflater.is_inside_member()) fail("the file is cut short");
}

}  // namespace

std::string gzip(std::string_view text) {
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
  std::string line;
  for_each_piece(file, [&](std::string_view piece) {
    for (std::size_t end = piece.find('\n'); end != piece.npos; end = piece.find('\n')) {
      line += piece.substr(0, end + 1);
      piece.remove_prefix(end + 1);
      visit(std::exchange(line, ""));
    }
    line += piece;
    if (line.size() > kLongestLine) {
      throw InputError(file.string(), 0, "a line is longer than 256 MiB");
    }
  });
  if (!line.empty()) visit(line);
}

}  // namespace gpusim::hwcheck
