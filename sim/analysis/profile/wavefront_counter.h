#pragma once

#include <cstdint>
#include <optional>

#include "sim/analysis/profile/wavefront_tally.h"
#include "sim/core/machine/access.h"

namespace gpusim {

/// Counts each operation's passes through shared memory.
class WavefrontCounter {
 public:
  explicit WavefrontCounter(bool keeps_worst) : keeps_worst_(keeps_worst) {}

  void add(const WavefrontCounter& other, bool of_one_launch) {
    tallies_.add(other.tallies_,
                 [&](Tally& mine, const Tally& theirs) { mine.add(theirs, of_one_launch); });
  }
  /// For an access to shared memory.
  void count(const Warp& warp, const Op& op, const Request& request, const Access& access);

  std::uint64_t total() const { return total_wavefronts(tallies_); }
  void add_to(LineTotals& lines) const { add_wavefronts(tallies_, lines); }

 private:
  struct Tally : WavefrontTally {
    /// The latest access, moved by whole words so that its first lane is in word 0. Moving changes
    /// no count, and an instruction mostly repeats its pattern.
    SharedAccess pattern{.lanes = 0};
    std::uint64_t number = 0;  ///< Its Access::pattern, with its first byte's place in a word.
    /// How many accesses the GPU makes for one of the operation's. 0 if it is not counted.
    std::optional<unsigned> repeats;
  };

  /// Makes `access` the tally's pattern, and keeps it if it is the worst so far.
  void study(Tally& tally, const Warp& warp, const Op& op, const Request& request,
             const Access& access) const;

  bool keeps_worst_;
  PerOp<Tally> tallies_;
};

}  // namespace gpusim
