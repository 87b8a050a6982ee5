// NVIDIA targets, and which of them an instruction form needs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/core/machine/kernel.h"

namespace gpusim::ptx {

inline constexpr unsigned kWarpSize = 32;
inline constexpr LaneMask kFullWarp = first_lanes(kWarpSize);

/// "sm_90a" is {90, 'a'}.
struct Target {
  unsigned sm = 75;
  char suffix = 0;  ///< 'a': that chip alone. 'f': its family. 0: that chip and all later ones.

  /// Whether code written for `needed` runs on this target.
  bool runs(Target needed) const;
  std::string name() const;
};

inline constexpr Target kSm75{75};
inline constexpr Target kSm80{80};
inline constexpr Target kSm86{86};
inline constexpr Target kSm89{89};
inline constexpr Target kSm90{90};
inline constexpr Target kSm90a{90, 'a'};
inline constexpr Target kSm100{100};

/// Any name of the right shape, as in a module's .target, which may be as old as "sm_52".
std::optional<Target> parse_target_name(std::string_view name);
/// Nothing unless `name` is a GPU that can be simulated, such as "sm_80".
std::optional<Target> parse_target(std::string_view name);

Hardware hardware_of(Target target);

}  // namespace gpusim::ptx
