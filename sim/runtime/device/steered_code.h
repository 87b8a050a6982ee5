// Which of a kernel's operations some loaded values can steer: where they access memory, or whether
// they run at all. An operation that merely computes with those values, or stores them, is not
// steered.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim {

/// The least range that holds some addresses.
struct AddressHull {
  std::uint64_t first = ~std::uint64_t{0};
  std::uint64_t end = 0;

  void add(std::uint64_t address, std::uint64_t bytes) {
    *this = {std::min(first, address), std::max(end, address + bytes)};
  }
  bool overlaps(AddressHull other) const { return first < other.end && other.first < end; }
};

/// What an operation did in a launch. Scratch memory is shared or local.
struct OpRole {
  bool is_source = false;  ///< It read the values in question.
  AddressHull scratch_read;
  AddressHull scratch_written;
};

/// Both are by operation. It errs towards "steered": a value in scratch memory reaches each
/// operation whose hull meets its writer's.
std::vector<bool> find_steered(const Kernel& kernel, std::span<const OpRole> roles);

}  // namespace gpusim
