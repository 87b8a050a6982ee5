#include "sim/tools/run/compare.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/formats/trace/elements.h"

namespace gpusim {
namespace {

constexpr std::size_t kPieceBytes = 1 << 16;
constexpr std::size_t kElementsShown = 8;

bool agree(const Buffer& buffer, std::uint64_t got_bits, std::uint64_t want_bits) {
  if (got_bits == want_bits) return true;
  if (!buffer.tolerance) return false;
  const long double got = element_value(buffer.dtype, got_bits);
  const long double want = element_value(buffer.dtype, want_bits);
  // An infinite `want` would make the bound infinite too.
  if (!std::isfinite(want)) return std::isnan(want) && std::isnan(got);
  return std::abs(got - want) <= buffer.tolerance->atol + buffer.tolerance->rtol * std::abs(want);
}

}  // namespace

std::optional<Mismatch> compare(const Buffer& buffer, std::span<const std::byte> got,
                                ValueReader want) {
  const unsigned size = info_of(buffer.dtype).bytes;
  Mismatch mismatch{.buffer = buffer.name, .dtype = buffer.dtype, .elements = got.size() / size};
  Bytes piece;
  for (std::size_t start = 0; start < got.size(); start += piece.size()) {
    piece.resize(std::min(kPieceBytes, got.size() - start));
    want.read(piece);
    if (std::memcmp(&got[start], piece.data(), piece.size()) == 0) continue;
    for (std::size_t at = 0; at < piece.size(); at += size) {
      const std::uint64_t got_bits = load_element(buffer.dtype, &got[start + at]);
      const std::uint64_t want_bits = load_element(buffer.dtype, &piece[at]);
      if (!agree(buffer, got_bits, want_bits) && ++mismatch.differing <= kElementsShown) {
        mismatch.first.push_back(
            {index_in(buffer.shape, (start + at) / size), got_bits, want_bits});
      }
    }
  }
  if (mismatch.differing == 0) return std::nullopt;
  return mismatch;
}

}  // namespace gpusim
