// How many passes, or wavefronts, Hopper's shared memory takes to serve a warp.
//
// Word w lies in bank w % 32, and a bank serves one word a pass, to any number of lanes. Lanes are
// served in groups that ask for 128 bytes: all 32 at up to 4 bytes each, 16 at 8 bytes, 8 at 16.
// A group takes as many passes as its busiest bank has different words.
//
//   lane i loads     at byte       groups     words in the busiest bank    wavefronts
//   4 bytes          8 * i         1 of 32    2: lanes 0 and 16            2
//   16 bytes         16 * i        4 of 8     1                            4
//   16 bytes         16 * (i / 2)  2 of 16    1                            2
//
// The last row shows the exception. The groups of a load are twice as large if its lanes pair up:
// all over the warp lane i agrees with lane i ^ 1, or all over it with lane i ^ 2. Two lanes agree
// if they have the same address, or if one is inactive.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace gpusim {

inline constexpr unsigned kSharedBanks = 32;
inline constexpr unsigned kBankBytes = 4;

enum class SharedOp : std::uint8_t {
  kLoad,         ///< ld.shared, the only one whose lanes can pair up.
  kGenericLoad,  ///< ld through a generic address.
  kStore,
  kMatrix,  ///< ldmatrix or stmatrix: the first 8, 16 or 32 lanes each name a row of 16 bytes.
};

/// One instruction of one warp.
struct SharedAccess {
  static constexpr unsigned kLanes = 32;

  SharedOp op = SharedOp::kLoad;
  unsigned bytes = kBankBytes;                    ///< For each lane: 1, 2, 4, 8 or 16.
  std::uint32_t lanes = ~std::uint32_t{0};        ///< Bit i is set if lane i is active.
  std::array<std::uint32_t, kLanes> addresses{};  ///< Multiples of `bytes`.
};

struct Wavefronts {
  unsigned actual = 0;
  unsigned ideal = 0;  ///< With no bank conflict: one for each group that has an active lane.

  constexpr bool operator==(const Wavefronts&) const = default;
};

namespace banks_detail {

constexpr bool is_active(std::uint32_t lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

/// A wide access is aligned, so two of them meet in their first bank or in none.
constexpr unsigned first_bank(const SharedAccess& access, unsigned lane) {
  return access.addresses[lane] / kBankBytes % kSharedBanks;
}

constexpr bool pairs_up(const SharedAccess& access, unsigned distance) {
  for (unsigned lane = 0; lane < SharedAccess::kLanes; ++lane) {
    const unsigned partner = lane ^ distance;
    if (is_active(access.lanes, lane) && is_active(access.lanes, partner) &&
        access.addresses[lane] != access.addresses[partner]) {
      return false;
    }
  }
  return true;
}

constexpr unsigned group_size(const SharedAccess& access) {
  if (access.bytes <= kBankBytes) return SharedAccess::kLanes;
  const bool paired = access.op == SharedOp::kLoad && (pairs_up(access, 1) || pairs_up(access, 2));
  return kSharedBanks * kBankBytes / access.bytes * (paired ? 2 : 1);
}

/// The active lanes of the group that `lane` belongs to.
constexpr std::uint32_t group_of(const SharedAccess& access, unsigned lane, unsigned size) {
  return access.lanes & ~std::uint32_t{0} >> (SharedAccess::kLanes - size) << (lane - lane % size);
}

/// How many different words `lanes` want of their busiest bank.
constexpr unsigned passes(const SharedAccess& access, std::uint32_t lanes) {
  std::array<std::uint32_t, kSharedBanks> askers{};  // For each bank, one lane for each word.
  unsigned most = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = std::countr_zero(lanes);
    std::uint32_t& asked = askers[first_bank(access, lane)];
    std::uint32_t others = asked;
    unsigned position = 1;
    for (; others != 0; others &= others - 1, ++position) {
      if ((access.addresses[std::countr_zero(others)] ^ access.addresses[lane]) < kBankBytes) break;
    }
    if (others == 0) asked |= std::uint32_t{1} << lane;
    most = std::max(most, position);
  }
  return most;
}

}  // namespace banks_detail

/// `actual` is what Nsight Compute's l1tex__data_pipe_lsu_wavefronts_mem_shared counts.
constexpr Wavefronts shared_wavefronts(const SharedAccess& access) {
  using namespace banks_detail;
  const unsigned size = group_size(access);
  Wavefronts total;
  for (unsigned first = 0; first < SharedAccess::kLanes; first += size) {
    const std::uint32_t group = group_of(access, first, size);
    if (group == 0) continue;
    total.actual += passes(access, group);
    ++total.ideal;
  }
  return total;
}

/// The lanes of `lane`'s group that use its banks, itself included, if they need more than one
/// pass. None if they do not, or if `lane` is inactive.
constexpr std::uint32_t colliding_lanes(const SharedAccess& access, unsigned lane) {
  using namespace banks_detail;
  if (!is_active(access.lanes, lane)) return 0;
  std::uint32_t rivals = group_of(access, lane, group_size(access));
  for (unsigned other = 0; other < SharedAccess::kLanes; ++other) {
    if (first_bank(access, other) != first_bank(access, lane)) {
      rivals &= ~(std::uint32_t{1} << other);
    }
  }
  return passes(access, rivals) > 1 ? rivals : 0;
}

}  // namespace gpusim
