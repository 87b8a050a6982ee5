// Decides where a warp pauses, so that other warps and blocks run in the middle of its protocol.
//
// A warp pauses just before a strong access, for a number of rounds. Without a seed the first few
// pauses follow the rules in docs/schedules.md, which bring out the commonest mistakes; later ones
// are partly random. Pauses make others wait, so a warp has only so many, and none once its cluster
// has waited long.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/core/machine/access.h"

namespace gpusim {

class Pacer {
 public:
  /// For a fresh cluster, whose warps pause only if it `interleaves`.
  void reset(unsigned warps, bool interleaves, bool seeded);
  bool interleaves() const { return interleaves_; }
  bool may_pause() const;
  /// Whether a strong access whose value steers has been executed.
  bool was_steered() const { return was_steered_; }

  /// For an operation with kSwitchPoint or kLateUse. If true, the warp must execute it later.
  bool pauses_before(Warp& warp, Pc pc, LaneMask lanes);
  /// Counts a round off the warp's pause. False if it may run.
  bool sits_out(const Warp& warp);
  /// Whether the pause is for other clusters too.
  bool awaits_device(const Warp& warp) const { return paces_[warp.index_in_cluster()].is_global; }

  void note_strong_access(const Warp& warp, AccessKind kind, const Access& access);
  void note_idle_poll() { ++idle_polls_; }

 private:
  struct Pace {
    std::optional<Pc> last;     // The latest switch point that the warp has passed.
    std::uint64_t updated = 0;  // The address of its latest write, if that was an atomic.
    bool polls_updated = false;
    bool is_global = false;      // The last access, or the one that it pauses before, may be.
    bool is_in_service = false;  // The last one was part of a printf, which is no protocol to try.
    bool is_paused = false;
    unsigned rounds_left = 0;
    unsigned pauses = 0;
  };

  static unsigned usual_rounds(const Warp& warp, const Pace& pace, Pc pc);
  unsigned rounds_before(Warp& warp, const Pace& pace, Pc pc, LaneMask lanes) const;

  std::vector<Pace> paces_;  // By Warp::index_in_cluster().
  std::uint64_t idle_polls_ = 0;
  bool interleaves_ = false;
  bool seeded_ = false;
  bool was_steered_ = false;
};

}  // namespace gpusim
