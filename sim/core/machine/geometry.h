// Positions in grids, clusters and blocks. x varies fastest.
#pragma once

#include <cstdint>
#include <string>

#include "gpusim/dim3.h"

namespace gpusim {

constexpr std::uint64_t volume(Dim3 extent) {
  return std::uint64_t{extent.x} * extent.y * extent.z;
}

constexpr Dim3 position_at(std::uint64_t index, Dim3 extent) {
  return {static_cast<std::uint32_t>(index % extent.x),
          static_cast<std::uint32_t>(index / extent.x % extent.y),
          static_cast<std::uint32_t>(index / extent.x / extent.y)};
}

constexpr std::uint64_t index_of(Dim3 position, Dim3 extent) {
  return (std::uint64_t{position.z} * extent.y + position.y) * extent.x + position.x;
}

/// "(4, 2, 1)"
inline std::string describe(Dim3 value) {
  return "(" + std::to_string(value.x) + ", " + std::to_string(value.y) + ", " +
         std::to_string(value.z) + ")";
}

}  // namespace gpusim
