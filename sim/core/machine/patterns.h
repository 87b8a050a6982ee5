// Remembers how each instruction's lanes lay last time, since they mostly lie so again:
//
//   addresses 1000, 1004, 1008, ...   are the pattern 0, 4, 8, ... at 1000
//   addresses 1128, 1132, 1136, ...   are the same pattern at 1128
//
// One comparison of vectors shows that, and the bounds of all lanes are then those of two. What it
// remembers changes only the time that an access takes.
#pragma once

#include <array>
#include <cstdint>

#include "sim/core/machine/access.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim {

/// An access that it returns is good until the next is asked for.
class Patterns {
 public:
  static Patterns& of_this_thread();

  /// Null unless all `lanes` repeat the operation's pattern, soundly, in the block's own shared
  /// memory or in one allocation. `space` is the request's.
  [[gnu::always_inline]] const Access* recall(const Warp& warp, const Op& op,
                                              const LaneAddresses& addresses, LaneMask lanes,
                                              const Request& request, Space space) {
    Known& known = known_[hint_for(op).known];
    if (known.access.lanes != lanes || known.bytes != request.bytes ||
        known.alignment != request.alignment)
      return nullptr;
    const std::uint32_t low = addresses.low[known.least_lane];
    const std::uint32_t high = addresses.high != nullptr ? addresses.high[known.least_lane] : 0;
    const std::uint64_t address = addresses[known.least_lane];
    std::uint32_t misfit = known.misfit<0>(addresses, low, high);
    if (lanes >> kChunk != 0) misfit |= known.misfit<kChunk>(addresses, low, high);
    if (misfit != 0 || low > ~known.access.extent || (address & (request.alignment - 1)) != 0)
      return nullptr;
    const bool is_placed =
        is_shared(space) || (space == Space::kGeneric && in_window(address, kSharedWindow))
            ? place_in_shared(warp, request, address, known.access)
            : place_in_global(warp, op, request, address, known.access);
    return is_placed ? &known.access : nullptr;
  }

  /// As locate(). Now and then it takes the access for the operation's new pattern.
  const Access& study(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
                      const Request& request);

 private:
  static constexpr unsigned kChunk = 32;

  struct Known {
    Access access{};
    std::uint32_t bytes = 0;
    std::uint32_t alignment = 0;
    unsigned least_lane = 0;
    /// All ones in the lanes of the access.
    alignas(64) std::array<std::uint32_t, kMaxLanes> masks{};

    template <unsigned kFirst>
    std::uint32_t misfit(const LaneAddresses& addresses, std::uint32_t low,
                         std::uint32_t high) const {
      const auto over_lanes = [&](auto difference) {
        std::uint32_t any = 0;
        for (std::size_t lane = kFirst; lane < kFirst + kChunk; ++lane)
          any |= difference(lane) & masks[lane];
        return any;
      };
      const auto in_low = [&](std::size_t lane) {
        return (addresses.low[lane] - low) ^ access.offsets[lane];
      };
      if (addresses.high == nullptr) return over_lanes(in_low);
      return over_lanes(
          [&](std::size_t lane) { return in_low(lane) | (addresses.high[lane] ^ high); });
    }
  };

  struct Hint {
    std::uint8_t known = 0;
    std::uint8_t misses = 0;
  };

  static std::uintptr_t number_of(const Op& op) {
    return reinterpret_cast<std::uintptr_t>(&op) / sizeof op;
  }
  Hint& hint_for(const Op& op) { return hints_[number_of(op) % hints_.size()]; }

  // These move the access to `address`, and return false if it does not fit there.

  static bool place(Access& access, std::uint32_t bytes, Place start, std::uint64_t offset,
                    std::uint64_t size) {
    if (offset >= size || std::uint64_t{access.extent} + bytes > size - offset) return false;
    access.base = start + offset;
    return true;
  }

  static bool place_in_shared(const Warp& warp, const Request& request, std::uint32_t address,
                              Access& access) {
    const SharedRange& own = warp.own_shared();
    access.space = Space::kShared;
    access.allocation = nullptr;
    return place(access, request.bytes, own.start,
                 static_cast<std::uint32_t>(address - own.start.address), own.size);
  }

  bool place_in_global(const Warp& warp, const Op& op, const Request& request,
                       std::uint64_t address, Access& access) {
    if (request.space > Space::kGlobal)
      address = window_of(warp, request.space) + static_cast<std::uint32_t>(address);
    const Allocation* allocation = warp.memory().find(address);
    if (allocation == nullptr || (allocation->reachable_from & warp.device_bit()) == 0 ||
        (allocation->read_only && request.kind != AccessKind::kRead) ||
        !place(access, request.bytes, {allocation->bytes.data(), allocation->address},
               address - allocation->address, allocation->bytes.size()))
      return false;
    access.space = Space::kGlobal;
    access.allocation = allocation;
    prefetch_next(warp, op, access);
    return true;
  }

  // An access goes a fixed step further on each trip of a loop, or in each block. The host cannot
  // see that through the interpreter, and would wait for its caches every time.
  void prefetch_next(const Warp& warp, const Op& op, const Access& access) {
    constexpr std::uint32_t kLineBytes = 64;
    constexpr std::uint32_t kMostBytes = 512;
    const auto host = reinterpret_cast<std::uintptr_t>(access.base.host);
    std::uint32_t& previous = previous_[(number_of(op) * 33 + warp.index()) % previous_.size()];
    const std::uintptr_t next = host + static_cast<std::int32_t>(host - previous);
    previous = host;
    // NOLINTBEGIN(performance-no-int-to-ptr): a guess, which need not point anywhere.
    __builtin_prefetch(reinterpret_cast<const void*>(next));
    __builtin_prefetch(reinterpret_cast<const void*>(next + access.extent));
    for (std::uint32_t at = 2 * kLineBytes; at < access.extent && access.extent < kMostBytes;
         at += kLineBytes)
      __builtin_prefetch(reinterpret_cast<const void*>(next + at - kLineBytes));
    // NOLINTEND(performance-no-int-to-ptr)
  }

  void learn(Hint& hint, const Request& request, unsigned width);

  std::array<Known, 64> known_;  // By hash.
  Access latest_;
  std::array<Hint, 4096> hints_;
  std::array<std::uint32_t, 2048> previous_{};
  std::uint64_t next_number_ = 0;
};

}  // namespace gpusim
