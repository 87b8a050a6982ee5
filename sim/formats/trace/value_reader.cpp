#include "sim/formats/trace/value_reader.h"

#include <algorithm>
#include <utility>

#include "sim/formats/trace/elements.h"

namespace gpusim {

ValueReader::ValueReader(const Values& values, const Buffer& buffer, Key key)
    : values_(values), dtype_(buffer.dtype), key_(std::move(key)) {
  if (const auto* npy = std::get_if<NpyFile>(&values)) {
    key_.blame([&] { file_.emplace(npy->path, buffer.dtype, buffer.shape); });
  }
}

void ValueReader::read(std::span<std::byte> piece) {
  if (const auto* bytes = std::get_if<Bytes>(&values_)) {
    std::copy_n(bytes->data() + bytes_read_, piece.size(), piece.data());
  } else if (const auto* numbers = std::get_if<Numbers>(&values_)) {
    const unsigned size = info_of(dtype_).bytes;
    for (std::size_t at = 0; at < piece.size(); at += size) {
      store_element(dtype_, &piece[at],
                    element_bits(dtype_, (*numbers)[(bytes_read_ + at) / size]));
    }
  } else if (!file_->read(piece)) {
    key_.fail("the file could not be read to its end");
  }
  bytes_read_ += piece.size();
}

}  // namespace gpusim
