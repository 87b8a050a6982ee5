#include "ref/tcgen05/shared_matrix.h"

namespace gpusim::ref::tcgen05 {
namespace {

constexpr unsigned kNoSwizzle = 0;
constexpr unsigned kSwizzleOf32BytePieces = 1;

}  // namespace

unsigned SharedMatrix::swizzle_bytes() const {
  if (mode() == kNoSwizzle) return 16;
  return mode() == 6 ? 32 : mode() == 4 ? 64 : 128;
}

std::uint32_t SharedMatrix::k_major_address(unsigned line, unsigned chunk) const {
  const std::uint32_t down = line / 8 * stride() + line % 8 * swizzle_bytes();
  if (mode() == kNoSwizzle) return start() + chunk * leading() + down;
  const bool leading_is_address = (descriptor_ >> 52 & 1) != 0;
  const std::uint32_t in_row = start() % 128 + 16 * chunk;
  if (leading_is_address && in_row >= 128) return leading() + (in_row - 128) + down;
  return start() + 16 * chunk + down;
}

std::uint32_t SharedMatrix::mn_major_address(unsigned chunk, unsigned k) const {
  if (mode() == kNoSwizzle) return start() + chunk * stride() + k / 8 * leading() + k % 8 * 16;
  const unsigned atom_chunks = swizzle_bytes() / 16;
  const unsigned atom_rows = mode() == kSwizzleOf32BytePieces ? 4 : 8;
  return start() + chunk / atom_chunks * leading() + chunk % atom_chunks * 16 +
         k / atom_rows * stride() + k % atom_rows * swizzle_bytes();
}

std::uint32_t SharedMatrix::chunk_address(Packing packing, unsigned line, unsigned k) const {
  const std::uint32_t plain = is_mn_major_ ? mn_major_address(line / packing.per_chunk(), k)
                                           : k_major_address(line, k / packing.per_chunk());
  const std::uint32_t base_offset = descriptor_ >> 49 & 7;
  const std::uint32_t row = plain / 128 - base_offset;
  if (mode() == kSwizzleOf32BytePieces) return plain ^ row % 4 * 32;
  return plain ^ row % (swizzle_bytes() / 16) * 16;
}

std::uint32_t SharedMatrix::element(Memory& shared, Packing packing, unsigned line,
                                    unsigned k) const {
  const Word chunk = Place{shared, chunk_address(packing, line, k)}.get(kB128);
  const unsigned index = (is_mn_major_ ? line : k) % packing.per_chunk();
  return chunk >> index * packing.bits & ((Word{1} << packing.bits) - 1);
}

}  // namespace gpusim::ref::tcgen05
