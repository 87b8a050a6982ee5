// Shows the accesses to a block's shared memory to be ordered, by stamps.
//
// A *phase* lasts from one barrier of the whole block to the next. Most loads fall into a phase in
// which nothing near them is written, and need no stamp; nor do atomics that meet only each other.
// So memory is cut into 64 *segments*, and after a first look at each phase in the code, its loads
// and atomics only mark those. Another kind of access to a marked segment is a setback.
#pragma once

#include <map>

#include "sim/analysis/check/access/footprint.h"
#include "sim/analysis/check/quick/plan.h"
#include "sim/analysis/check/quick/stamps.h"

namespace gpusim::check {

class SharedWatch {
 public:
  using Segments = std::uint64_t;

  using ByKind = std::array<Segments, 3>;  ///< By AccessKind.

  /// What blocks have done in one phase of the code.
  struct Habit {
    ByKind disturbed{};  ///< Where an access of another kind has followed.
    unsigned accesses_to_watch = 0;
  };
  /// By the barrier before the phase.
  using Habits = std::map<Pc, Habit>;

  SharedWatch(const LaunchContext& launch, const Plan& plan, Habits& habits);

  /// `barrier` has just completed, or is the kernel's entry.
  void phase_started(Pc barrier);

  void accessed(BlockTime& time, const Warp& warp, const Op& op, const Request& request,
                const Access& access, Hull hull) {
    const Segments segments = (~Segments{0} << (shared_offset(hull.first) >> shift_)) &
                              (~Segments{0} >> (63 - (shared_offset(hull.end - 1) >> shift_)));
    const auto kind = static_cast<std::size_t>(request.kind);
    if ((segments & needs_stamps_[kind]) == 0) {
      unstamped_[kind] |= segments;
      needs_stamps_[kind ^ kReadOrAtomic] |= segments;
    } else {
      stamp(time, warp, op, request, access, segments);
    }
  }

  void age() { cells_.age(); }

 private:
  static constexpr std::size_t kReadOrAtomic =
      static_cast<std::size_t>(AccessKind::kRead) ^ static_cast<std::size_t>(AccessKind::kAtomic);

  void stop_watching();
  void stamp(BlockTime& time, const Warp& warp, const Op& op, const Request& request,
             const Access& access, Segments segments);

  const Plan& plan_;
  Habits& habits_;
  std::uint32_t bytes_;
  unsigned shift_;  // From an address to its segment.
  Cells cells_;

  Pc phase_ = 0;
  Habit* habit_ = nullptr;
  ByKind needs_stamps_{};
  ByKind stamped_{};    // Where accesses have got some.
  ByKind unstamped_{};  // Where accesses have none.
};

}  // namespace gpusim::check
