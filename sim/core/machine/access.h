// Memory accesses: from the lanes' addresses to host memory, with bounds, alignment and events.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/core/base/lanes.h"
#include "sim/core/machine/address.h"
#include "sim/core/machine/kernel.h"
#include "sim/core/machine/warp.h"

namespace gpusim {

struct Allocation;

enum class AccessKind : std::uint8_t { kRead, kWrite, kAtomic };
enum class Semantics : std::uint8_t { kWeak, kRelaxed, kAcquire, kRelease, kAcquireRelease, kSc };
enum class Scope : std::uint8_t { kBlock, kCluster, kDevice, kSystem };

struct Ordering {
  Semantics semantics = Semantics::kWeak;
  Scope scope = Scope::kDevice;
};

/// What an instruction asks of memory, for each lane.
struct Request {
  Space space = Space::kGeneric;
  AccessKind kind = AccessKind::kRead;
  Ordering ordering;
  std::uint32_t bytes = 0;
  std::uint32_t alignment = 1;  ///< A power of two.
  std::uint8_t part = 0;  ///< Counts the accesses of an instruction that makes two in each lane.
};

inline bool is_strong(const Request& request) {
  return request.ordering.semantics != Semantics::kWeak;
}

/// Lane i's address is `(high[i] << 32 | low[i]) + offset`. Both rows span the whole warp.
struct LaneAddresses {
  const std::uint32_t* low = nullptr;
  const std::uint32_t* high = nullptr;  ///< Null for 32-bit addresses.
  std::int64_t offset = 0;

  std::uint64_t operator[](unsigned lane) const {
    if (high == nullptr) return static_cast<std::uint32_t>(low[lane] + offset);
    return (std::uint64_t{high[lane]} << 32 | low[lane]) + offset;
  }
};

/// Consecutive lanes whose bytes lie side by side, or are all the same ones.
struct LaneRun {
  unsigned first = 0;
  unsigned count = 1;
  bool is_broadcast = false;

  std::uint32_t bytes(std::uint32_t each) const { return is_broadcast ? each : count * each; }
};

/// The lanes of one instruction that fall into one allocation, or one block's shared memory.
struct Access {
  /// Each lane's offset from `base`. Lanes outside `lanes` have that of the lowest one inside.
  alignas(64) std::array<std::uint32_t, kMaxLanes> offsets;
  Place base;
  LaneMask lanes;
  LaneMask following;            ///< Those whose bytes start where the previous lane's end.
  LaneMask repeating;            ///< Those with the previous lane's address.
  Space space;                   ///< kGlobal, kShared (of any block) or kLocal.
  const Allocation* allocation;  ///< For kGlobal.
  std::uint32_t lane_stride;     ///< For kLocal: how far apart `offsets` puts the lanes' memories.
  /// If not 0, accesses with the same number have the same lanes, offsets and size. The least
  /// offset is then 0, and the greatest `extent`.
  std::uint64_t pattern;
  std::uint32_t extent;

  std::byte* host(unsigned lane) const { return base.host + offsets[lane]; }
  std::uint64_t address(unsigned lane) const {
    return base.address + offsets[lane] - lane * lane_stride;
  }
  Place place(unsigned lane) const { return {host(lane), address(lane)}; }

  /// Whether its lanes are best taken one by one.
  bool is_scattered() const { return 4 * lane_count(following | repeating) < lane_count(lanes); }

  /// Calls `visit(LaneRun)` for runs that make up `lanes`.
  template <class Visit>
  void each_run(Visit visit) const {
    if (is_scattered()) {
      for (const unsigned lane : EachLane(lanes)) visit(LaneRun{lane});
      return;
    }
    for (LaneMask rest = lanes; rest != 0;) {
      const unsigned first = lowest_lane(rest);
      const bool is_broadcast = (repeating >> first & 2) != 0;
      const unsigned more = std::countr_one((is_broadcast ? repeating : following) >> first >> 1);
      visit(LaneRun{first, 1 + more, is_broadcast});
      rest &= ~LaneMask{1} << (first + more);
    }
  }
};

/// Fills `access` with the lowest of `lanes` and all others in the same region. A wild or
/// misaligned address stops the run. Announces nothing.
void locate(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
            const Request& request, Access& access);

/// The same for one range of `request.bytes` bytes, such as a bulk copy's.
Place locate(Warp& warp, const Op& op, unsigned lane, std::uint64_t address,
             const Request& request);

/// As above, where even a generic address must lie in shared memory.
Place locate_shared(Warp& warp, const Op& op, unsigned lane, std::uint64_t address,
                    const Request& request);

/// What to add to an address in `space` to make it generic.
std::uint64_t window_of(const Warp& warp, Space space);

/// These come around each access under a seed. The first returns the access to perform: a read may
/// be sent to a copy with older values.
const Access& begin_weak_access(Warp& warp, const Op& op, const Request& request,
                                const Access& access);
void end_weak_access(Warp& warp, const Request& request, const Access& access);
/// Tells the scheduler of an access: a write may end another thread's wait, and a strong access to
/// global memory must wait for its cluster's turn.
void note_access(Warp& warp, const Request& request, const Access& access);
/// Notes a strong read, or an atomic that changed nothing: the lanes may be waiting for a change.
void note_poll(Warp& warp, const Op& op, const Access& access, std::uint32_t bytes);

}  // namespace gpusim
