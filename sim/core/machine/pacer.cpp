#include "sim/core/machine/pacer.h"

#include <utility>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/services.h"
#include "sim/core/machine/weak/weak_memory.h"

namespace gpusim {
namespace {

constexpr unsigned kPausesByRule = 4;
constexpr unsigned kMaxPauses = 64;
constexpr std::uint64_t kMaxIdlePolls = 128;
constexpr unsigned kSeededAllowance = 4;  // A seed multiplies both limits by this.
// Time for the woken to see a flag, and to come to their next access but one.
constexpr unsigned kRoundsAfterWrite = 4;
// Time for others to go through several whole operations, as an ABA mistake needs.
constexpr unsigned kLongestPause = 24;
// Time for others to come to their first lock, say, although they have more to do before it.
constexpr unsigned kLongPause = 12;

/// A warp's place among those that contend: the clusters, or if there is only one, its warps.
struct Contender {
  std::uint64_t after = 0;  // How many come after it.
  std::uint64_t all = 0;

  explicit Contender(const Warp& warp) {
    const Cluster& cluster = warp.cluster();
    const Dim3 clusters = cluster.launch().clusters();
    const bool is_alone = volume(clusters) == 1;
    all = is_alone ? std::uint64_t{cluster.size()} * cluster.launch().block_warps()
                   : volume(clusters);
    after = all - 1 - (is_alone ? warp.index_in_cluster() : index_of(cluster.position(), clusters));
  }

  // The last to arrive at a counter goes straight on to look at it, and so can clear it before the
  // others look. Of two it is more often the first that does so, unless the ticket decides.
  bool hurries(bool has_ticket) const { return after == 0 && (has_ticket || all > 2); }
  // The one before it is slow to look again, and so misses a flag that is set only for a moment.
  bool dawdles() const { return after == 1 && all > 2; }
};

bool may_take_lock(const Traits& traits) { return traits.overwrites || traits.guess >= 0; }

}  // namespace

void Pacer::reset(unsigned warps, bool interleaves, bool seeded) {
  if (interleaves || interleaves_ || paces_.empty()) paces_.assign(warps, {});
  idle_polls_ = 0;
  interleaves_ = interleaves;
  seeded_ = seeded;
  was_steered_ = false;
}

bool Pacer::may_pause() const {
  return interleaves_ && idle_polls_ < kMaxIdlePolls * (seeded_ ? kSeededAllowance : 1);
}

unsigned Pacer::usual_rounds(const Warp& warp, const Pace& pace, Pc pc) {
  const auto effect = [&](Pc one) { return warp.kernel().traits[one].effect; };
  const auto steers = [&](Pc one) { return (warp.marks(one) & kSteeringOp) != 0; };
  if (!pace.last) return effect(pc) == Effect::kStores ? 1 : 0;
  const bool follows_load = effect(*pace.last) == Effect::kLoads;
  const bool loads = effect(pc) == Effect::kLoads;
  if (loads && effect(*pace.last) == Effect::kUpdates &&
      Contender(warp).hurries(steers(*pace.last)))
    return 0;
  if (!follows_load && !steers(*pace.last)) return kRoundsAfterWrite;
  if (loads && pc == pace.last) return 0;
  if (loads) return follows_load && Contender(warp).dawdles() ? kLongPause : 1;
  if (pace.updated != 0 && pc != pace.last && steers(pc) && may_take_lock(warp.kernel().traits[pc]))
    return kLongPause;
  return pace.polls_updated && !steers(pc) ? 0 : 1;
}

unsigned Pacer::rounds_before(Warp& warp, const Pace& pace, Pc pc, LaneMask lanes) const {
  Cluster& cluster = warp.cluster();
  if (!may_pause() || pace.pauses >= kMaxPauses * (seeded_ ? kSeededAllowance : 1)) return 0;
  if ((warp.marks(pc) & kLateUse) != 0 && cluster.launch().weak_memory->delays_use(warp, pc))
    return 1 + cluster.random(kLongestPause);
  if ((warp.marks(pc) & kSwitchPoint) == 0 || lanes == 0 || pace.is_in_service) return 0;
  if (pc == pace.last && warp.polls().waited_on_by(lanes) != nullptr) return 0;
  const unsigned usual = usual_rounds(warp, pace, pc);
  if (!seeded_ && (usual == 0 || pace.pauses < kPausesByRule)) return usual;
  if (cluster.random(2) == 0) return usual;
  return cluster.random(cluster.random(2) == 0 ? kRoundsAfterWrite : kLongestPause);
}

bool Pacer::pauses_before(Warp& warp, Pc pc, LaneMask lanes) {
  Pace& pace = paces_[warp.index_in_cluster()];
  const unsigned rounds =
      std::exchange(pace.is_paused, false) ? 0 : rounds_before(warp, pace, pc, lanes);
  if (rounds != 0) {
    pace.is_paused = true;
    pace.is_global |= !is_shared(warp.kernel().traits[pc].space);
    pace.rounds_left = rounds - 1;
    ++pace.pauses;
    return true;
  }
  if ((warp.marks(pc) & kLateUse) != 0) warp.cluster().launch().weak_memory->uses(warp, pc);
  if ((warp.marks(pc) & kSwitchPoint) != 0 && lanes != 0) {
    pace.last = pc;
    was_steered_ |= (warp.marks(pc) & kSteeringOp) != 0;
  }
  return false;
}

bool Pacer::sits_out(const Warp& warp) {
  Pace& pace = paces_[warp.index_in_cluster()];
  if (pace.rounds_left == 0) return false;
  --pace.rounds_left;
  return true;
}

void Pacer::note_strong_access(const Warp& warp, AccessKind kind, const Access& access) {
  if (!interleaves_) return;
  Pace& pace = paces_[warp.index_in_cluster()];
  const std::uint64_t address = access.address(lowest_lane(access.lanes));
  pace.is_global = access.space == Space::kGlobal;
  pace.is_in_service = pace.is_global && access.allocation->address == kServiceMemory;
  pace.polls_updated = kind == AccessKind::kRead && address == pace.updated;
  if (kind != AccessKind::kRead) pace.updated = kind == AccessKind::kAtomic ? address : 0;
}

}  // namespace gpusim
