#pragma once

#include <cstdint>

namespace gpusim {

/// The extent of a grid, cluster or block, or a position in one.
struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  friend bool operator==(const Dim3&, const Dim3&) = default;
};

}  // namespace gpusim
