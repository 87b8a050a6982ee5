// The special registers that keep one value for a thread's whole life.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/isa/ptx/target.h"

namespace gpusim::ptx {

struct SpecialRegister {
  std::string_view name;
  unsigned bits = 32;     ///< 1 for a predicate.
  bool has_axes = false;  ///< .x, .y and .z
  Target needs;
  /// Fills one row, or two for 64 bits. A predicate's is its mask.
  void (*fill)(const Warp& warp, unsigned axis, std::uint32_t* row) = nullptr;
  /// Whether it differs between blocks that have the same rank in their clusters.
  bool differs_by_block = false;
};

/// Null if there is none of that name.
const SpecialRegister* find_special_register(std::string_view name);
std::vector<std::string_view> special_register_names();

/// True for the ones that PTX has and gpusim does not, such as performance counters.
bool is_unmodelled_special_register(std::string_view name);

/// What the addresses of shared variables are relative to. PTX has no name for it.
extern const SpecialRegister kSharedBase;

}  // namespace gpusim::ptx
