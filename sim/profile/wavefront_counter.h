#pragma once

#include <cstdint>
#include <optional>

#include "gpusim/layout/banks.h"
#include "sim/machine/access.h"
#include "sim/profile/line_totals.h"
#include "sim/profile/per_op.h"

namespace gpusim {

/// Counts each operation's passes through shared memory.
class WavefrontCounter {
 public:
  /// For an access to shared memory.
  void count(const Warp& warp, const Op& op, const Request& request, const Access& access);

  std::uint64_t total() const;
  void add_to(LineTotals& lines) const;

 private:
  struct Tally {
    /// The latest access, moved by whole words so that its first lane is in word 0. Moving changes
    /// no count, and an instruction mostly repeats its pattern.
    SharedAccess pattern{.lanes = 0};
    Wavefronts pattern_cost;
    std::uint64_t actual = 0;
    std::uint64_t ideal = 0;
    /// How many accesses the GPU makes for one of the operation's. 0 if it is not counted.
    std::optional<unsigned> repeats;
    std::optional<ConflictingAccess> worst;
  };

  /// Makes `access` the tally's pattern, and keeps it if it is the worst so far.
  static void study(Tally& tally, const Warp& warp, const Op& op, const Request& request,
                    const Access& access);

  PerOp<Tally> tallies_;
};

}  // namespace gpusim
