// The operations at which a warp leaves the interpreter's inner loop, as bits of a byte for each.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim {

using OpMarks = std::uint8_t;

inline constexpr OpMarks kWatchedOp = 1;    ///< Observers have asked to hear of it.
inline constexpr OpMarks kSwitchPoint = 2;  ///< A strong access, before which others may run.
inline constexpr OpMarks kSteeringOp = 4;   ///< A strong access whose value can decide a branch.
inline constexpr OpMarks kLateUse = 8;      ///< The first use of a load that may be late.
/// On a kernel's first operation: some operation has kWatchedOp.
inline constexpr OpMarks kSomeOpIsWatched = 16;

/// The marks that a launch with several warps starts with. Without a seed, a kernel that no strong
/// access steers has none.
std::vector<OpMarks> switch_points(const Kernel& kernel, bool seeded);

}  // namespace gpusim
