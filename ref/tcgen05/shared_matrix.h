// A matrix in shared memory, as tcgen05's 64-bit descriptor gives it.
#pragma once

#include <cstdint>

#include "ref/memory.h"

namespace gpusim::ref::tcgen05 {

/// In shared memory, 16 bytes hold as many elements as they have slots, with no gaps between them
/// and any padding at the end. In tensor memory each element has its slot.
struct Packing {
  unsigned bits = 8;
  unsigned slot_bits = 8;

  unsigned per_chunk() const { return 128 / slot_bits; }
  unsigned first_bit_in_slot() const { return bits == 4 && slot_bits == 8 ? 2 : 0; }
};

/// A line is a row of A or a column of B.
class SharedMatrix {
 public:
  SharedMatrix(std::uint64_t descriptor, bool is_mn_major)
      : descriptor_(descriptor), is_mn_major_(is_mn_major) {}

  /// Of the 16 bytes that hold an element.
  std::uint32_t chunk_address(Packing packing, unsigned line, unsigned k) const;
  std::uint32_t element(Memory& shared, Packing packing, unsigned line, unsigned k) const;

 private:
  std::uint32_t bytes_at(unsigned bit) const { return 16 * (descriptor_ >> bit & 0x3FFF); }
  std::uint32_t start() const { return bytes_at(0); }
  std::uint32_t leading() const { return bytes_at(16); }
  std::uint32_t stride() const { return bytes_at(32); }
  unsigned mode() const { return descriptor_ >> 61; }
  unsigned swizzle_bytes() const;

  std::uint32_t k_major_address(unsigned line, unsigned chunk) const;
  std::uint32_t mn_major_address(unsigned chunk, unsigned k) const;

  std::uint64_t descriptor_;
  bool is_mn_major_;
};

}  // namespace gpusim::ref::tcgen05
