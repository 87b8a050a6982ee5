// NVIDIA targets, and which of them an instruction form needs.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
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

/// The targets that have a feature: those that run code for one of a few oldest ones.
class Targets {
 public:
  constexpr Targets() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): most features have one oldest target.
  constexpr Targets(Target oldest) : oldest_{oldest}, count_(1) {}
  constexpr Targets(std::initializer_list<Target> oldest) {
    for (const Target target : oldest) oldest_.at(count_++) = target;
  }
  /// From "100f+110f", as in a form's pattern. "blackwell" and "tmem" stand for the sets below.
  static Targets parse(std::string_view text);

  bool has(Target target) const;
  /// Those that have both features.
  Targets operator&(const Targets& other) const;
  /// "sm_100f or sm_110f"
  std::string name() const;

 private:
  std::span<const Target> oldest() const { return {oldest_.data(), count_}; }

  std::array<Target, 6> oldest_{};
  std::size_t count_ = 0;
};

// CUDA 13 calls sm_101 sm_110. Only the family and chip targets have these features.
inline constexpr Targets kBlackwell{{100, 'f'}, {101, 'f'}, {110, 'f'}, {120, 'f'}};
inline constexpr Targets kHopperAndBlackwell{
    kSm90a, {100, 'f'}, {101, 'f'}, {110, 'f'}, {120, 'f'}};
inline constexpr Targets kWithTensorMemory{{100, 'f'}, {101, 'f'}, {110, 'f'}};

/// Any name of the right shape, as in a module's .target, which may be as old as "sm_52".
std::optional<Target> parse_target_name(std::string_view name);
/// Nothing unless `name` is a GPU that can be simulated, such as "sm_80".
std::optional<Target> parse_target(std::string_view name);

Hardware hardware_of(Target target);

}  // namespace gpusim::ptx
