// What synchronisation hands from thread to thread: one vector clock, or plane, for each question
// that a check can ask about an earlier access.
//
// An access enters kExecuted and kVisible when its thread releases. Relaxed synchronisation hands
// on every plane but kVisible and kInPractice. A proxy fence copies its thread's kExecuted into
// that proxy's plane, which then travels with the rest. Acquiring is a join, plane by plane.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <utility>

#include "sim/analysis/check/order/clock.h"

namespace gpusim::check {

enum Plane : std::uint8_t {
  kExecuted,      ///< The access is over. Even a relaxed barrier shows that; see plane_for.
  kVisible,       ///< The access happens before, so what it wrote can be read.
  kAsyncShared,   ///< A proxy fence for shared memory has followed it.
  kAsyncGlobal,   ///< A proxy fence for global memory has followed it.
  kMapsReleased,  ///< A releasing tensormap fence has followed it.
  /// A fence or a release has followed it. That is enough for a strong read, which skips the
  /// caches that an acquire would empty. Even relaxed flags hand this plane on.
  kPublished,
  /// The machine code orders it although the manual does not: its lane has met one that released,
  /// or it was published and an acquire has followed.
  kInPractice,
  /// A barrier and then a relaxed flag have followed it. That is enough for a load that was used.
  kFlagged,
  kPlanes,
};

/// A set of planes, with a bit for each.
using Planes = unsigned;
constexpr Planes plane_bit(Plane plane) { return 1U << plane; }
inline constexpr Planes kAllPlanes = plane_bit(kPlanes) - 1;
/// What synchronisation without release or acquire semantics hands on.
inline constexpr Planes kRelaxedPlanes =
    kAllPlanes & ~plane_bit(kVisible) & ~plane_bit(kInPractice);

/// A clock for each plane. Copies are cheap, because they share the clocks until one changes. Two
/// are equal only if they share them.
class Knowledge {
 public:
  using Clocks = std::array<Clock, kPlanes>;

  /// Some planes of a Knowledge.
  struct Part {
    const Knowledge* knowledge;
    Planes planes = kAllPlanes;
  };
  using Parts = boost::container::small_vector<Part, kMaxLanes>;

  Knowledge() = default;
  explicit Knowledge(Clocks clocks) { writable(stored_).clocks = std::move(clocks); }
  /// As adding them one by one, but with none of the clocks in between.
  static Knowledge join_all(const Parts& parts);

  friend bool operator==(const Knowledge&, const Knowledge&) = default;
  bool empty() const { return !stored_; }
  /// Whether no other Knowledge is equal to this one.
  bool is_unique() const { return stored_ && stored_->is_unique(); }
  const Clocks& clocks() const { return stored_ ? stored_->clocks : kNothing; }
  /// The reference is good until this Knowledge changes.
  const Clock& operator[](Plane plane) const { return clocks()[plane]; }
  /// Equal neighbours are the usual case, and need the same work only once.
  bool repeats_at(unsigned plane) const {
    return plane != 0 && clocks()[plane] == clocks()[plane - 1];
  }

  void add(const Knowledge& other, Planes planes = kAllPlanes) {
    if (other.empty() || stored_ == other.stored_) return;
    if (empty() && planes == kAllPlanes) return void(stored_ = other.stored_);
    add_distinct(other, planes);
  }
  void add(Plane plane, const Clock& clock);

  Clock& change(Plane plane) { return writable(stored_).clocks[plane]; }

  /// Adds events to kExecuted and kVisible. `raise` puts them in a LocalClock.
  template <class Raise>
  void add_events(Raise raise) {
    LocalClockPtr& executed = change(kExecuted).own;
    LocalClockPtr& visible = change(kVisible).own;
    const bool alike = visible == executed;
    if (alike) visible = nullptr;
    raise(writable(executed));
    if (alike) return void(visible = executed);
    raise(writable(visible));
  }
  void add_event(Actor actor, LaneMask lanes, Epoch epoch) {
    add_events([&](LocalClock& clock) { clock.raise(actor, lanes, epoch); });
  }

  template <class Raise>
  Knowledge with_events(Raise raise) const {
    Knowledge more = *this;
    more.add_events(raise);
    return more;
  }
  Knowledge with_event(Actor actor, LaneMask lanes, Epoch epoch) const {
    return with_events([&](LocalClock& clock) { clock.raise(actor, lanes, epoch); });
  }

  Knowledge without_visibility() && {
    change(kVisible) = change(kInPractice) = {};
    return std::move(*this);
  }

 private:
  struct Stored : Counted<Stored> {
    Clocks clocks;
  };

  static inline const Clocks kNothing{};  // NOLINT(readability-identifier-naming)

  void add_distinct(const Knowledge& other, Planes planes);

  boost::intrusive_ptr<const Stored> stored_;
};

}  // namespace gpusim::check
