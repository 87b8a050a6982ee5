#include "sim/formats/trace/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/core/base/files.h"
#include "sim/core/base/words.h"
#include "sim/formats/trace/elements.h"

namespace gpusim {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::uint32_t kMaxHeaderBytes = 1 << 20;

std::string read_header_bytes(std::istream& stream, std::size_t count) {
  std::string bytes(count, '\0');
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(count))) {
    throw InputError("not a .npy file: it ends within the header");
  }
  return bytes;
}

/// The text of a Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
std::string read_header(std::istream& stream) {
  if (read_header_bytes(stream, kMagic.size()) != kMagic) {
    throw InputError("not a .npy file: it does not start with \\x93NUMPY");
  }
  const int version = static_cast<unsigned char>(read_header_bytes(stream, 2)[0]);
  if (version < 1 || version > 3) {
    throw InputError(fmt::format("unknown .npy version {}; 1 to 3 are known", version));
  }
  const std::string length_bytes = read_header_bytes(stream, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMaxHeaderBytes) throw InputError("malformed .npy header: it is too long");
  std::string header = read_header_bytes(stream, length);
  std::erase(header, ' ');
  std::replace(header.begin(), header.end(), '"', '\'');
  return header;
}

[[noreturn]] void malformed(std::string_view key) {
  throw InputError(fmt::format("malformed .npy header: it has no valid '{}'", key));
}

/// The value of `key`, which lies after `open` and before any of `close`.
std::string_view value_of(std::string_view header, std::string_view key, std::string_view open,
                          std::string_view close) {
  const std::string prefix = fmt::format("'{}':{}", key, open);
  const std::size_t start = header.find(prefix);
  if (start == std::string_view::npos) malformed(key);
  header.remove_prefix(start + prefix.size());
  const std::size_t end = header.find_first_of(close);
  if (end == std::string_view::npos) malformed(key);
  return header.substr(0, end);
}

std::vector<std::uint64_t> parse_shape(std::string_view text) {
  std::vector<std::uint64_t> shape;
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, text.find(','));
    const bool is_long = digits.ends_with('L');  // As Python 2 wrote them.
    const auto extent = parse_integer<std::uint64_t>(digits.substr(0, digits.size() - is_long));
    if (!extent) malformed("shape");
    shape.push_back(*extent);
    text.remove_prefix(std::min(text.size(), digits.size() + 1));
  }
  return shape;
}

/// Returns the letter for the byte order.
char check_type(std::string_view header, const DTypeInfo& type) {
  const std::string_view descr = value_of(header, "descr", "'", "'");
  const std::string_view kind = descr.substr(std::min<std::size_t>(descr.size(), 1));
  // NumPy lacks bf16 and the 8-bit floats, and saves ml_dtypes' arrays of them as opaque bytes.
  const bool is_foreign_float =
      type.format && type.npy_descr[1] == 'u' &&
      (kind == fmt::format("V{}", type.bytes) || (kind == "f1" && type.name == "e5m2"));
  const bool is_flags = kind == "b1" && !type.format && type.bytes == 1;
  if (kind != type.npy_descr.substr(1) && !is_foreign_float && !is_flags) {
    throw InputError(fmt::format("the file holds '{}', but {} is stored as '{}'", descr, type.name,
                                 type.npy_descr));
  }
  return descr[0];
}

/// Returns the file's own.
std::vector<std::uint64_t> check_shape(std::string_view header,
                                       std::span<const std::uint64_t> wanted) {
  std::vector<std::uint64_t> shape = parse_shape(value_of(header, "shape", "(", ")"));
  const bool fits = shape.size() <= 1 || wanted.size() <= 1
                        ? element_count(shape) == element_count(wanted)
                        : std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end());
  if (!fits) {
    throw InputError(fmt::format("the file's shape is [{}], but the buffer's is [{}]",
                                 fmt::join(shape, ", "), fmt::join(wanted, ", ")));
  }
  return shape;
}

bool is_fortran_order(std::string_view header) {
  const std::string_view value = value_of(header, "fortran_order", "", ",}");
  if (value != "True" && value != "False") malformed("fortran_order");
  return value == "True";
}

}  // namespace

NpyReader::NpyReader(const std::filesystem::path& path, DType dtype,
                     std::span<const std::uint64_t> shape)
    : stream_(open_input(path)), element_bytes_(info_of(dtype).bytes) {
  try {
    const std::string header = read_header(stream_);
    is_big_endian_ = check_type(header, info_of(dtype)) == '>';
    std::vector<std::uint64_t> own_shape = check_shape(header, shape);
    std::erase(own_shape, 1);
    if (is_fortran_order(header) && own_shape.size() > 1) fortran_shape_ = std::move(own_shape);
    const std::uint64_t present = std::filesystem::file_size(path) - stream_.tellg();
    const std::uint64_t needed = element_count(shape) * element_bytes_;
    if (present != needed) {
      throw InputError(
          fmt::format("the file has {} bytes of data, but its shape needs {}", present, needed));
    }
  } catch (const InputError& error) {
    throw InputError(path.string(), 0, error.cause());
  }
}

bool NpyReader::read(std::span<std::byte> piece) {
  if (!(fortran_shape_.empty() ? read_stored(piece) : read_transposed(piece))) return false;
  for (std::size_t at = 0; is_big_endian_ && at < piece.size(); at += element_bytes_) {
    std::reverse(&piece[at], &piece[at] + element_bytes_);
  }
  return true;
}

bool NpyReader::read_stored(std::span<std::byte> bytes) {
  return stream_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).good();
}

bool NpyReader::read_transposed(std::span<std::byte> piece) {
  if (stored_.empty()) {
    stored_.resize(element_count(fortran_shape_) * element_bytes_);
    next_index_.resize(fortran_shape_.size());
    if (!read_stored(stored_)) return false;
  }
  for (std::size_t at = 0; at < piece.size(); at += element_bytes_) {
    std::uint64_t position = 0;
    bool carries = true;
    for (std::size_t axis = fortran_shape_.size(); axis-- > 0;) {
      position = position * fortran_shape_[axis] + next_index_[axis];
      carries = carries && ++next_index_[axis] == fortran_shape_[axis];
      if (carries) next_index_[axis] = 0;
    }
    std::copy_n(&stored_[position * element_bytes_], element_bytes_, &piece[at]);
  }
  return true;
}

void write_npy(const std::filesystem::path& path, const BufferContents& buffer) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   info_of(buffer.dtype).npy_descr, fmt::join(buffer.shape, ", "),
                                   buffer.shape.size() == 1 ? "," : "");
  // The magic, the version and the length come first, and the data starts on a multiple of 64.
  constexpr std::size_t kPreambleBytes = kMagic.size() + 4;
  header.resize(round_up(kPreambleBytes + header.size() + 1, 64) - kPreambleBytes - 1, ' ');
  header += '\n';

  OutputFile file(path);
  file.stream() << kMagic << '\1' << '\0' << static_cast<char>(header.size())
                << static_cast<char>(header.size() >> 8) << header;
  file.stream().write(reinterpret_cast<const char*>(buffer.bytes.data()),
                      static_cast<std::streamsize>(buffer.bytes.size()));
  file.commit();
}

}  // namespace gpusim
