// Which lanes share a pass through LDS. No value shows that, so a probe times pairs of lanes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/trace.h"

namespace gpusim::hwcheck {

inline constexpr std::string_view kTimingProbe = "lds_lane_groups";

struct TimedAccess {
  std::string mnemonic;
  Trace trace;
};

/// The timing probe once for each kind of access that its target has.
std::vector<TimedAccess> timed_accesses(const Trace& probe);

/// Element [i][j] is the time with lanes 4i and 4j + 1 in one bank.
using PairCycles = std::vector<std::vector<std::uint32_t>>;

/// The first wave's, from the buffer `cycles` that `probe` has left.
PairCycles pair_cycles(const Trace& probe, const Bytes& cycles);

/// Such as "{0-3, 20-23} {4-7, 16-19} ...", or that the times show no groups.
std::string describe_lane_groups(const PairCycles& cycles);

}  // namespace gpusim::hwcheck
