// Under a seed, lets accesses take effect out of order, as far as the PTX memory model allows.
//
// Memory always holds the latest values. Beside it lie the recent writes, each with the bytes that
// it replaced, and each warp has a view: the recent writes and loads that it is ordered after.
//
//   stale load      undoes, for itself, some of the latest writes that are not in its view
//   overtaken store goes before the latest write, if that is unread and not in its view, and so is
//   lost late load       takes the value of a later write, if that write's view does not have the
//   load
//
// Message passing with relaxed accesses, for example: A writes x (serial 0), then y (serial 1).
// B reads y as it is, which adds 1 to its view. Then it reads x, may undo 0, and sees the old
// value. Had A released y, that write would carry {0}, and B's acquire would have added it to B's
// view.
//
// It hears of synchronisation as an observer does, but is a part of the machine. An atomic always
// takes the latest value, and so do copies and matrix products.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "sim/core/machine/weak/late_load.h"
#include "sim/core/machine/weak/views.h"

namespace gpusim {

class WeakMemory final : public weak::Views {
 public:
  /// For a read, returns where its lanes find their values. Every access ends with end_access().
  const Access& begin_access(Warp& warp, const Op& op, const Request& request,
                             const Access& access);
  void end_access(Warp& warp, const Request& request, const Access& access);

  /// Whether the warp should let others run before `pc`, which needs a late load.
  bool delays_use(const Warp& warp, Pc pc);
  /// The warp executes `pc`, so the loads that it needs have their final values.
  void uses(const Warp& warp, Pc pc);
  /// Puts everything so far in order, for all warps and for whatever runs beside the launch.
  void settle();

  void cluster_finished(const Cluster& cluster) override;
  void landed(const InFlight& flight, LaneMask lanes) override;
  void waited(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
              std::uint32_t allowed_pending, Completion completion) override;
  void fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) override;
  void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                     const Mbarrier& barrier) override;
  void arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) override;

 private:
  struct Write {
    weak::Extent extent;
    weak::Extent::Contents before;
    weak::Extent::Contents after;
    weak::Serial serial = 0;
    bool is_atomic = false;
    mutable bool was_read = false;
    weak::Release release;
  };
  using Writes = std::vector<const Write*>;  // The oldest first.

  bool reorders(const Request& request) const;
  weak::Serial take_serial(const Warp& warp);
  Writes writes_to(const weak::Extent& extent) const;
  /// How many of the last of `writes` the access is not ordered after.
  std::size_t unknown_among(const Writes& writes, const Warp& warp, bool heeds);
  void learn(const Warp& warp, const Op& op, const Request& request, const Access& access,
             const Writes& seen);
  const Access& read(Warp& warp, const Op& op, const Request& request, const Access& access);
  const Access& without(std::span<const Write* const> undone, const Request& request,
                        const Access& access);
  void record(Warp& warp, const Request& request, const Access& access, Write write);

  void make_late(Warp& warp, const Op& op, const Request& request, const Access& access);
  /// Ends the late loads of these bytes that the warp is ordered after. If it has written them,
  /// it ends the others too, with the new value.
  void end_late_loads(const Warp& warp, const weak::Extent& extent, bool has_written);
  void repeat(const weak::LateLoad& load);
  void note_release(const Warp& warp, Ordering ordering);
  void note_signal(const Warp& warp);
  void note_fence(const Warp& warp);

  std::deque<Write> writes_;       // The recent ones, the oldest first.
  std::optional<Write> underway_;  // Between begin_access() and end_access().
  std::list<weak::LateLoad> late_loads_;
  std::map<const Op*, std::optional<Pc>> uses_;  // Remembers distant_use().
  weak::Serial next_serial_ = 0;
  weak::RecentSet settled_;    // What every warp is ordered after.
  weak::RecentSet published_;  // What the host may be ordered after.
  std::uint64_t plain_accesses_ = 0;
  Access stale_access_{};
  std::vector<std::byte> stale_bytes_;
};

}  // namespace gpusim
