// What synchronisation hands from thread to thread: one vector clock, or plane, for each question
// that a check can ask about an earlier access.
//
// An access enters kExecuted and kVisible when its thread releases. Relaxed synchronisation hands
// on every plane but kVisible and kInPractice. A proxy fence copies its thread's kExecuted into
// that proxy's plane, which then travels with the rest. Acquiring is a join, plane by plane.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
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

/// Applies `change` to each plane. Equal neighbours, the usual case, share one result.
template <class Out, class In, class Change>
std::array<Out, kPlanes> map_planes(const std::array<In, kPlanes>& planes, Change change) {
  std::array<Out, kPlanes> result;
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    const bool repeats = plane != 0 && planes[plane] == planes[plane - 1];
    result[plane] = repeats ? result[plane - 1] : change(planes[plane]);
  }
  return result;
}

template <class T>
std::array<T, kPlanes> join_planes(const std::array<T, kPlanes>& a,
                                   const std::array<T, kPlanes>& b) {
  std::array<T, kPlanes> result;
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    const bool repeats = plane != 0 && a[plane] == a[plane - 1] && b[plane] == b[plane - 1];
    result[plane] = repeats ? result[plane - 1] : join(a[plane], b[plane]);
  }
  return result;
}

/// A clock for each plane. Copies are cheap, because they share the immutable clocks.
class Knowledge {
 public:
  using Clocks = std::array<Clock, kPlanes>;

  Knowledge() = default;
  explicit Knowledge(Clocks clocks) : clocks_(std::make_shared<const Clocks>(std::move(clocks))) {}

  friend bool operator==(const Knowledge&, const Knowledge&) = default;
  const Clocks& clocks() const { return clocks_ ? *clocks_ : kNothing; }
  const Clock& operator[](Plane plane) const { return clocks()[plane]; }

  /// A copy with more events in kExecuted and kVisible. `add` raises them in a LocalClock.
  template <class Add>
  Knowledge with_events(Add add) const {
    const auto extended = [&](const Clock& clock) {
      auto own =
          clock.own ? std::make_shared<LocalClock>(*clock.own) : std::make_shared<LocalClock>();
      add(*own);
      return Clock{std::move(own), clock.others};
    };
    Clocks result = clocks();
    const bool alike = result[kVisible] == result[kExecuted];
    result[kExecuted] = extended(result[kExecuted]);
    result[kVisible] = alike ? result[kExecuted] : extended(result[kVisible]);
    return Knowledge(std::move(result));
  }

  Knowledge with_event(Actor actor, LaneMask lanes, Epoch epoch) const {
    return with_events([&](LocalClock& clock) { clock.raise(actor, lanes, epoch); });
  }

  Knowledge with_plane(Plane plane, Clock clock) const {
    Clocks result = clocks();
    result[plane] = std::move(clock);
    return Knowledge(std::move(result));
  }

  /// What synchronisation without release or acquire semantics hands on.
  Knowledge without_visibility() const {
    Clocks result = clocks();
    result[kVisible] = result[kInPractice] = {};
    return Knowledge(std::move(result));
  }

  void add(const Knowledge& other) {
    if (!other.clocks_ || clocks_ == other.clocks_) return;
    Clocks both = join_planes(clocks(), other.clocks());
    if (both == other.clocks()) {
      *this = other;
    } else if (both != clocks()) {
      *this = Knowledge(std::move(both));
    }
  }

 private:
  static inline const Clocks kNothing{};  // NOLINT(readability-identifier-naming)

  std::shared_ptr<const Clocks> clocks_;
};

}  // namespace gpusim::check
