// The element types of tensor maps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gpusim/tensor_map.h"

namespace gpusim::tensor_map {

struct Element {
  std::string_view name;  ///< As a trace spells it.
  std::uint32_t bits;     ///< In global memory.
  bool is_float = false;
  bool is_padded = false;  ///< In shared memory, sixteen take a chunk.

  bool is_packed() const { return bits < 8; }
  std::uint64_t global_bytes(std::uint64_t count) const { return count * bits / 8; }
  std::uint32_t shared_bits() const { return is_padded ? 8 : bits; }
  std::uint32_t shared_bytes(std::uint32_t count) const { return count * shared_bits() / 8; }
  std::uint32_t per_chunk() const { return 8 * kSwizzleChunkBytes / shared_bits(); }
};

const Element& element_of(TensorType type);

constexpr bool is_tf32(TensorType type) {
  return type == TensorType::kTf32 || type == TensorType::kTf32Ftz;
}

/// Copies f32 values as a load through a tf32 map does.
void round_to_tf32(std::byte* to, const std::byte* from, std::size_t bytes);

/// Fills `bytes`, a multiple of 3, with the low six bits of a third more bytes, as a store through
/// a 6-bit map does.
void pack_six_bits(std::byte* to, const std::byte* from, std::size_t bytes);

/// What a load writes, over and over, in place of elements outside the tensor.
std::array<std::byte, kSwizzleChunkBytes> fill_pattern(OobFill fill);

}  // namespace gpusim::tensor_map
