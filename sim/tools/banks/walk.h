// How the lanes of a warp move over a tile.
#pragma once

#include <optional>
#include <vector>

#include "sim/core/base/lanes.h"
#include "sim/tools/banks/instruction.h"
#include "sim/tools/banks/tile.h"

namespace gpusim::banks {

/// One access: the first element of each lane that takes part.
using Step = std::vector<std::optional<Cell>>;

struct Walk {
  std::string description;  ///< Follows "lanes".
  std::vector<Step> steps;
};

/// Takes the value of --walk. Lanes not in `active` take no part. Throws InputError.
Walk read_walk(std::string_view text, const Tile& tile, const Instruction& instruction,
               LaneMask active);

/// Throws InputError unless each lane's elements lie side by side, at an aligned address.
LaneAccess access_of(const Step& step, const Tile& tile, const Instruction& instruction);

/// Throws InputError unless `lane` may use `address`.
std::uint32_t checked_address(std::int64_t address, unsigned lane, const Instruction& instruction);

}  // namespace gpusim::banks
