// Memory, and ld, st and st.bulk.
//
// An address is a place: a memory and an offset in it. That is all there is to cvta and mapa. A
// generic address names the same place as the address it was made from, and mapa names the same
// offset in the shared memory of another block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ref/types.h"

namespace gpusim::ref {

inline constexpr unsigned kWarpSize = 32;

using Memory = std::vector<std::uint8_t>;

/// Throws std::out_of_range on an access that leaves the memory.
struct Place {
  Memory& memory;
  std::size_t offset = 0;

  Place operator+(std::size_t bytes) const { return {memory, offset + bytes}; }
  /// Element `index` of the little-endian array that starts here.
  Word get(Type type, std::size_t index = 0) const;
  void set(Type type, std::size_t index, Word value) const;
};

enum class Space { kGlobal, kShared, kCluster, kLocal, kConst };

/// ld: `count` elements go to as many registers, each extended to the register's width.
void load(Type type, unsigned count, Place from, Type register_type, Place registers);
/// st: a register that is wider than `type` loses its high bits.
void store(Type type, unsigned count, Place to, Type register_type, Place registers);
void store_zeros(Place to, std::size_t bytes);

}  // namespace gpusim::ref
