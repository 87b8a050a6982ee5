// How many passes, or wavefronts, shared memory takes to serve a warp. Hopper's rule comes first,
// and AMD's follow.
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
#include <optional>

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

// Any GPU's banks. On a gfx942, ds_read_b128 serves lanes 0-3 and 20-23 together from 32 banks. If
// lane i reads at byte 64 * i, then lanes 0, 2, 20 and 22 want four different words of bank 0, and
// their group takes four passes.

inline constexpr unsigned kMaxBanks = 64;

/// Which lanes are served together, and from how many banks. Only such lanes can conflict.
struct BankRule {
  unsigned banks = kSharedBanks;
  std::array<std::uint64_t, 8> groups{};  ///< Masks of lanes; those left over are 0.
  bool confirmed = true;                  ///< False if its source is itself unsure.
};

/// What the lanes of a warp or wave ask for. Addresses need not be aligned.
struct LaneAccess {
  static constexpr unsigned kLanes = 64;

  unsigned bytes = kBankBytes;
  std::uint64_t lanes = ~std::uint64_t{0};  ///< The active ones. Those in no group do not count.
  std::array<std::uint32_t, kLanes> addresses{};
};

namespace banks_detail {

/// Calls `visit(word, lanes)` for each different word that the active lanes of `group` want.
template <class Visit>
constexpr void for_each_word(const LaneAccess& access, std::uint64_t group, Visit visit) {
  const auto first_word = [&](unsigned lane) { return access.addresses[lane] / kBankBytes; };
  const auto last_word = [&](unsigned lane) {
    return first_word(lane) + (access.addresses[lane] % kBankBytes + access.bytes - 1) / kBankBytes;
  };
  group &= access.lanes;
  for (std::uint64_t rest = group; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    for (std::uint32_t word = first_word(lane); word <= last_word(lane); ++word) {
      std::uint64_t askers = 0;
      for (std::uint64_t others = group; others != 0; others &= others - 1) {
        const int other = std::countr_zero(others);
        if (first_word(other) <= word && word <= last_word(other)) askers |= others & -others;
      }
      if (std::countr_zero(askers) == lane) visit(word, askers);
    }
  }
}

}  // namespace banks_detail

constexpr Wavefronts count_wavefronts(const BankRule& rule, const LaneAccess& access) {
  Wavefronts total;
  for (const std::uint64_t group : rule.groups) {
    if ((group & access.lanes) == 0) continue;
    std::array<unsigned, kMaxBanks> words{};
    banks_detail::for_each_word(
        access, group, [&](std::uint32_t word, std::uint64_t) { ++words[word % rule.banks]; });
    total.actual += *std::max_element(words.begin(), words.end());
    ++total.ideal;
  }
  return total;
}

namespace banks_detail {

constexpr BankRule in_runs(unsigned banks, unsigned run, unsigned lanes) {
  BankRule rule{banks};
  for (unsigned i = 0; i < lanes / run; ++i) {
    rule.groups[i] = ((std::uint64_t{1} << run) - 1) << i * run;
  }
  return rule;
}

/// The upper half of a wave is grouped as the lower.
template <class... Masks>
constexpr BankRule in_both_halves(unsigned banks, Masks... lower) {
  return {banks, {lower..., std::uint64_t{lower} << 32 ...}};
}

}  // namespace banks_detail

/// Hopper's rule for this access: its groups depend on the addresses.
constexpr BankRule shared_bank_rule(const SharedAccess& access) {
  return banks_detail::in_runs(kSharedBanks, banks_detail::group_size(access),
                               SharedAccess::kLanes);
}

enum class LdsTarget : std::uint8_t { kGfx942, kGfx950, kGfx1250 };
enum class LdsOp : std::uint8_t { kRead, kWrite, kTransposingRead };

/// The rule for an access of `bytes` a lane to AMD's LDS. Nothing where none has been published.
/// These come from AMD's documents and others' measurements: none is verified on hardware here.
constexpr std::optional<BankRule> lds_bank_rule(LdsTarget target, LdsOp op, unsigned bytes) {
  using namespace banks_detail;
  const auto is = [&](LdsTarget its_target, LdsOp its_op, unsigned its_bytes) {
    return target == its_target && op == its_op && bytes == its_bytes;
  };
  if (is(LdsTarget::kGfx942, LdsOp::kRead, 16) || is(LdsTarget::kGfx950, LdsOp::kRead, 12)) {
    // Lanes 0-3 with 20-23, 4-7 with 16-19, 8-11 with 28-31, and 12-15 with 24-27.
    return in_both_halves(32, 0x00F0'000FU, 0x000F'00F0U, 0xF000'0F00U, 0x0F00'F000U);
  }
  if (is(LdsTarget::kGfx950, LdsOp::kRead, 16)) {
    // Lanes 0-3, 12-15 and 20-27, then the others.
    return in_both_halves(64, 0x0FF0'F00FU, 0xF00F'0FF0U);
  }
  if (is(LdsTarget::kGfx942, LdsOp::kWrite, 16)) return in_runs(32, 8, 64);
  if (is(LdsTarget::kGfx950, LdsOp::kRead, 8)) return in_runs(64, 32, 64);
  if (is(LdsTarget::kGfx950, LdsOp::kWrite, 8)) return in_runs(32, 16, 64);
  if (is(LdsTarget::kGfx1250, LdsOp::kRead, 12) || is(LdsTarget::kGfx1250, LdsOp::kRead, 16)) {
    // The lanes are consecutive, but that there are 8 is known only of earlier GFX12 chips.
    return BankRule{64, in_runs(64, 8, 32).groups, false};
  }
  return std::nullopt;
}

}  // namespace gpusim
