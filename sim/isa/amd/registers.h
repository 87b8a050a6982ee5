// A wave's register file: the scalar registers as single words, then the vector ones as rows.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "sim/core/machine/warp.h"

namespace gpusim::amd {

// Scalars lie in the order of their encodings, after kAlwaysSlot.
inline constexpr Slot kFirstSgpr = 2;
inline constexpr unsigned kSgprs = 106;
inline constexpr Slot kVcc = kFirstSgpr + kSgprs;
inline constexpr Slot kFirstTtmp = kVcc + 2;
inline constexpr unsigned kTtmps = 16;
inline constexpr Slot kM0 = kFirstTtmp + kTtmps;
inline constexpr Slot kExec = kM0 + 2;
inline constexpr Slot kScc = kExec + 2;   ///< 0 or 1.
inline constexpr Slot kSink = kScc + 2;   ///< Two words that take what is written to `null`.
inline constexpr Slot kMode = kSink + 2;  ///< The MODE register.
// gfx1250's barriers.
inline constexpr Slot kSignalled = kMode + 1;     ///< A bit for each that is yet to be waited for.
inline constexpr Slot kSignals = kSignalled + 1;  ///< Counts those of the workgroup's barrier.
inline constexpr Slot kJoined = kSignals + 1;     ///< The number of a named barrier, or 0.
inline constexpr Slot kNamedBarriers = 144;       ///< A word for each, in a workgroup's first wave.
inline constexpr Slot kFirstRow = 160;

/// The fields of MODE. Denormal modes: 0 flushes inputs and results, 1 results, 2 inputs, 3
/// neither.
struct Mode {
  std::uint32_t bits = 0;

  unsigned rounding32() const { return bits & 3; }
  unsigned rounding16_64() const { return bits >> 2 & 3; }
  unsigned denormals32() const { return bits >> 4 & 3; }
  unsigned denormals16_64() const { return bits >> 6 & 3; }
  bool clamps_nan_to_zero() const { return (bits >> 8 & 1) != 0; }
  bool is_ieee() const { return (bits >> 9 & 1) != 0; }
  bool saturates_f16() const { return (bits >> 23 & 1) != 0; }
};

/// RegisterUse::number is a scalar's slot, and counts on from here for the others.
inline constexpr unsigned kFirstVgprNumber = kFirstRow;
inline constexpr unsigned kMaxVgprs = 1024;
inline constexpr unsigned kMaxAgprs = 256;
/// These follow the VGPRs in a target that has them, which has at most 256 of each.
inline constexpr unsigned kFirstAgprNumber = kFirstVgprNumber + 256;

inline std::uint32_t& scalar(Warp& warp, Slot slot) { return *warp.row(slot); }
inline std::uint32_t scalar(const Warp& warp, Slot slot) { return *warp.row(slot); }
inline std::uint64_t scalar64(const Warp& warp, Slot slot) { return warp.predicate(slot); }

/// `dwords` is 1 or 2.
inline std::uint64_t read_scalar(const Warp& warp, Slot slot, unsigned dwords) {
  return dwords == 1 ? scalar(warp, slot) : scalar64(warp, slot);
}
inline void write_scalar(Warp& warp, Slot slot, unsigned dwords, std::uint64_t value) {
  scalar(warp, slot) = value;
  if (dwords == 2) scalar(warp, slot + 1) = value >> 32;
}

/// A bit for each lane, as in VCC.
inline LaneMask read_mask(const Warp& warp, Slot slot) {
  return read_scalar(warp, slot, warp.width() / 32);
}
inline void write_mask(Warp& warp, Slot slot, LaneMask mask) {
  write_scalar(warp, slot, warp.width() / 32, mask);
}
inline LaneMask exec(const Warp& warp) { return read_mask(warp, kExec); }
inline Mode mode(const Warp& warp) { return {scalar(warp, kMode)}; }

/// The row of register `index` in a tuple that starts at `slot`.
inline std::uint32_t* row(Warp& warp, Slot slot, unsigned index) {
  return warp.row(slot + index * warp.width());
}

}  // namespace gpusim::amd
