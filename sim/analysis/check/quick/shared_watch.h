// Shows the accesses to a block's shared memory to be ordered, by stamps.
//
// A *phase* lasts from one barrier of the whole block to the next. Most loads fall into a phase in
// which nothing near them is written, and need no stamp. So memory is cut into 64 *segments*, and
// after a first look at each phase in the code, its loads only mark those. A store into a marked
// segment is a setback.
#pragma once

#include <map>

#include "sim/analysis/check/access/footprint.h"
#include "sim/analysis/check/quick/plan.h"
#include "sim/analysis/check/quick/stamps.h"

namespace gpusim::check {

class SharedWatch {
 public:
  using Segments = std::uint64_t;

  /// What blocks have done in one phase of the code.
  struct Habit {
    Segments rewritten = 0;  ///< Read and then written.
    unsigned loads_to_watch = 0;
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
    if (request.kind == AccessKind::kRead && (segments & stamped_) == 0) {
      unstamped_ |= segments;
    } else {
      stamp(time, warp, op, request, access, segments);
    }
  }

  void age() { cells_.age(); }

 private:
  void stamp(BlockTime& time, const Warp& warp, const Op& op, const Request& request,
             const Access& access, Segments segments);

  const Plan& plan_;
  Habits& habits_;
  std::uint32_t bytes_;
  unsigned shift_;  // From an address to its segment.
  Cells cells_;

  Pc phase_ = 0;
  Habit* habit_ = nullptr;
  Segments stamped_ = 0;    // Where loads need stamps.
  Segments unstamped_ = 0;  // Where some have none.
  Segments read_ = 0;       // Where some have one.
  Segments written_ = 0;
};

}  // namespace gpusim::check
