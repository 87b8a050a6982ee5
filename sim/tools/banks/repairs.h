// Searches for layouts without bank conflicts. Each that it returns was tried on the bank model.
#pragma once

#include <string>
#include <vector>

#include "sim/tools/banks/walk.h"

namespace gpusim::banks {

/// A swizzle, or else padding. With neither, it is the plain layout.
struct Repair {
  XorSwizzle swizzle;                 ///< On bytes.
  Swizzle tma_mode = Swizzle::kNone;  ///< The mode that is this swizzle.
  std::int64_t padding = 0;           ///< Bytes left free after every `pitch` bytes.
  std::int64_t pitch = 0;
  std::string address;               ///< In bytes, over `lane`, or for a tile `row` and `column`.
  std::optional<CuteLayout> layout;  ///< For a tile.
};

/// For the access that the expression `address` gives.
std::vector<Repair> find_repairs(const Instruction& instruction, const LaneAccess& access,
                                 const std::string& address);

/// For all steps of the walk. They replace the tile's layout.
std::vector<Repair> find_repairs(const Instruction& instruction, const Tile& tile,
                                 const Walk& walk);

}  // namespace gpusim::banks
