#pragma once

#include <cstdint>
#include <optional>

#include "gpusim/layout/banks.h"
#include "sim/analysis/profile/line_totals.h"
#include "sim/analysis/profile/per_op.h"
#include "sim/core/machine/cluster.h"

namespace gpusim {

/// One operation's passes through shared memory.
struct WavefrontTally {
  Wavefronts pattern_cost;  ///< The cost of its latest access.
  std::uint64_t actual = 0;
  std::uint64_t ideal = 0;
  std::optional<ConflictingAccess> worst;
  std::uint64_t worst_cluster = 0;

  /// Of equally bad accesses the earlier stays: that of this tally, unless both are
  /// `of_one_launch`.
  void add(const WavefrontTally& other, bool of_one_launch) {
    actual += other.actual;
    ideal += other.ideal;
    const bool is_earlier = of_one_launch && other.worst_cluster < worst_cluster;
    if (excess(other.worst) + (is_earlier ? 1 : 0) > excess(worst))
      std::tie(worst, worst_cluster) = std::tie(other.worst, other.worst_cluster);
  }
  void set_worst(const Warp& warp, ConflictingAccess access) {
    worst = std::move(access);
    worst_cluster = index_of(warp.cluster().position(), warp.cluster().launch().clusters());
  }

  void add_pattern() {
    actual += pattern_cost.actual;
    ideal += pattern_cost.ideal;
  }
  bool pattern_is_worst() const { return pattern_cost.actual - pattern_cost.ideal > excess(worst); }

  void add_to(LineProfile& line) const {
    line.wavefronts += actual;
    line.ideal_wavefronts += ideal;
    if (excess(worst) > excess(line.worst_access)) line.worst_access = worst;
  }

  static unsigned excess(const std::optional<ConflictingAccess>& access) {
    return access ? access->wavefronts - access->ideal_wavefronts : 0;
  }
};

template <class Tally>
std::uint64_t total_wavefronts(const PerOp<Tally>& tallies) {
  std::uint64_t total = 0;
  tallies.for_each([&](const Kernel&, Pc, const Tally& tally) { total += tally.actual; });
  return total;
}

template <class Tally>
void add_wavefronts(const PerOp<Tally>& tallies, LineTotals& lines) {
  tallies.for_each([&](const Kernel& kernel, Pc pc, const Tally& tally) {
    if (tally.actual != 0) tally.add_to(lines.line_of(kernel, pc));
  });
}

}  // namespace gpusim
