#pragma once

#include <cstdint>
#include <vector>

#include "sim/analysis/profile/line_totals.h"
#include "sim/analysis/profile/per_op.h"
#include "sim/core/machine/access.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim {

/// Counts the 32-byte sectors of global memory that each operation touches, and those it needs.
class SectorCounter {
 public:
  /// For an access to global memory.
  void count(const Warp& warp, const Op& op, const Request& request, const Access& access);
  void count(const InFlight& flight);

  void add(const SectorCounter& other);
  void add_to(LineTotals& lines) const;

 private:
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
  };
  struct Tally {
    std::uint64_t touched = 0;
    std::uint64_t needed = 0;
  };

  /// Counts `ranges_` as one access, and empties it.
  void count_ranges(const Warp& warp, const Op& op);

  PerOp<Tally> tallies_;
  std::vector<Range> ranges_;
};

}  // namespace gpusim
