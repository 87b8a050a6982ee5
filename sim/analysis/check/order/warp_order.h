// What the lanes of one warp know. They share one view until they synchronise differently.
//
// Executing together orders nothing: a view never includes its own lanes' recent accesses. Program
// order within a lane is what own_lanes() is for.
//
// Lanes *meet* at a shuffle, a vote or an aligned instruction. In the machine code that is a warp
// barrier, but the assembler may move plain accesses across it. It moves none across a release or
// an acquire, so a meeting extends those to all its lanes, and orders nothing else.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "sim/analysis/check/order/flag_memory.h"
#include "sim/analysis/check/order/group_progress.h"
#include "sim/analysis/check/order/knowledge.h"
#include "sim/analysis/check/order/releases.h"

namespace gpusim::check {

/// What a set of lanes that have synchronised alike know.
struct View {
  /// What a later strong write releases, because of a fence.
  struct Fenced {
    Knowledge known;
    Epoch epoch = 0;  ///< 0 if there was no fence.

    friend bool operator==(const Fenced&, const Fenced&) = default;
  };

  LaneMask lanes = 0;
  Knowledge known;
  std::array<Fenced, kScopes> fenced;
  KnowledgeByScope observed;  ///< What a later fence acquires, after a relaxed read.
};

/// An operation, with a digest of the calls that have led to it.
using PlaceInCode = std::pair<const Op*, std::uint32_t>;

class WarpOrder {
 public:
  /// Lanes that have met, and the last epoch in which the warp accessed memory before that.
  struct Met {
    LaneMask lanes;
    Epoch epoch;
  };

  WarpOrder(Home home, Actor actor, LaneMask lanes, const Kernel& kernel);

  const Home& home() const { return home_; }
  Actor actor() const { return actor_; }
  Epoch epoch() const { return epoch_; }
  LaneMask absent_lanes() const { return ~lanes_; }
  /// If the kernel has no strong load, few writes need to hand on the plane kPublished.
  bool reads_relaxed_data() const { return reads_relaxed_data_; }
  /// Whether `lanes` have executed a releasing fence, and no synchronisation since.
  bool follows_fence(LaneMask lanes) const;
  std::span<const View> views() const { return views_; }

  /// Calls `change` on views that hold exactly `lanes`. In lockstep, one lane speaks for all.
  template <class Change>
  void update(LaneMask lanes, Change change) {
    if (lockstep_) lanes = kAllLanes;
    std::uint64_t changed = 0;
    LaneMask rest = lanes & lanes_;
    for (std::size_t i = 0; rest != 0; ++i) {
      if ((views_[i].lanes & lanes) == 0) continue;
      if ((views_[i].lanes & ~lanes) != 0) {
        views_.push_back(views_[i]);
        views_.back().lanes &= ~lanes;
        views_[i].lanes &= lanes;
      }
      change(views_[i]);
      changed |= lane_bit(i);
      rest &= ~views_[i].lanes;
    }
    if (views_.size() > 1) merge_equal_views(changed);
  }

  void acquire(LaneMask lanes, const Knowledge& knowledge);
  /// The same for `knowledge` that includes all that `lanes` know, as after their own release.
  void catch_up(LaneMask lanes, const Knowledge& knowledge);
  /// `lanes` learn that all lanes of an actor have reached a moment.
  void learn(LaneMask lanes, Moment moment);
  /// What `lanes` know, with all that they have done and waited for. Ends the epoch.
  Knowledge release(LaneMask lanes);
  /// The same for all lanes, added to `sum`.
  void release_into(Knowledge& sum) {
    add_past(sum, kAllLanes);
    end_epoch();
  }
  /// Adds to `sum` what `lanes` would release; the epoch goes on.
  void add_past(Knowledge& sum, LaneMask lanes) const;
  /// `lanes` release to each other.
  void synchronize(LaneMask lanes);
  /// What one view would release; the epoch goes on. Without `with_accesses`, the lanes' own
  /// accesses are left for the caller to add.
  Knowledge snapshot(const View& view, bool with_accesses) const;
  /// Adds the copies that `lanes` have waited for, and maybe their accesses so far.
  void add_own_events(LocalClock& clock, LaneMask lanes, bool with_accesses) const;
  void end_epoch() { synchronised_at_ = ++epoch_; }
  void note_access() { last_access_ = epoch_; }
  void meet(LaneMask lanes);
  std::span<const Met> meetings() const { return met_; }

  /// The lanes for which this event is earlier in their own program order.
  LaneMask own_lanes(Actor actor, Epoch epoch) const {
    return actor == actor_ ? kAllLanes : waited_lanes(actor, epoch);
  }

  std::optional<GroupProgress>& queue(GroupQueue queue) { return queues_[static_cast<int>(queue)]; }
  const std::optional<GroupProgress>& queue(GroupQueue queue) const {
    return queues_[static_cast<int>(queue)];
  }

  /// The latest flag through which this warp heard from another thread.
  struct Flag {
    const Op* read = nullptr;
    const Op* write = nullptr;
    Home writer;
    std::uint64_t serial = 0;  ///< Of the write.
    Actor writing_warp = 0;
    std::uint32_t writers_callers = 0;
    std::uint64_t address = 0;
    Pc receiver = 0;  ///< Of the read; see CodeGraph::receiver().
  };
  Flag last_flag;
  bool has_fenced = false;  ///< By an instruction that is there for nothing else.
  FlagMemory past_flags;

 private:
  Knowledge known_to(LaneMask lanes) const;
  void add_lanes_met(Knowledge& sum, const Knowledge& known, LaneMask lanes,
                     LaneMask covered) const;
  LaneMask waited_lanes(Actor actor, Epoch epoch) const;
  /// `changed` has a bit for each view that may now equal another.
  void merge_equal_views(std::uint64_t changed);

  Home home_;
  Actor actor_;
  LaneMask lanes_;
  bool lockstep_;
  bool reads_relaxed_data_;
  Epoch epoch_ = 1;
  Epoch synchronised_at_ = 1;  // The first epoch since anything but a meeting ended one.
  Epoch last_access_ = 0;
  BlockVector<Met> met_;
  BlockVector<View> views_;
  std::array<std::optional<GroupProgress>, kGroupQueues> queues_;
};

}  // namespace gpusim::check
