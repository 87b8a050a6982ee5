// Finds the pointers and tensor maps among bytes that carry no types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gpusim/tensor_map.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim {

struct Reference {
  std::uint64_t at = 0;
  std::uint64_t address = 0;
  const Allocation* target = nullptr;
  std::optional<TensorMapSpec> map;  ///< If the address is the first word of a tensor map.

  std::uint64_t bytes() const;
};

/// The references, in order. An aligned 8 bytes count as a pointer if they point into an
/// allocation, or close to one. A map that a kernel has edited counts only as its pointer.
std::vector<Reference> find_references(const GlobalMemory& memory,
                                       std::span<const std::byte> bytes);

}  // namespace gpusim
