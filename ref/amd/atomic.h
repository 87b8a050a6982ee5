// What an atomic in LDS or memory makes of one word, and what an arrival makes of an LDS barrier.
#pragma once

#include <cstdint>

#include "ref/amd/address.h"

namespace gpusim::ref::amd {

enum class AtomicOp {
  kAdd,
  kSub,
  kReverseSub,
  kConditionalSub,
  kClampedSub,
  kMin,
  kMax,
  kInc,
  kDec,
  kAnd,
  kOr,
  kXor,
  kMaskOr,  ///< Clears the bits of `data`, and sets those of `second`.
  kSwap,
  kCompareSwap,  ///< Stores `data` if it finds `second`.
};

struct Atomic {
  Chip chip = Chip::kGfx942;
  AtomicOp op = AtomicOp::kAdd;
  Type type;  ///< Of an element. Two of 16 bits are packed in a word.
  bool is_in_lds = false;
  bool is_flat = false;
  /// MODE's four bits, from the lowest: keep f32 inputs, f32 results, other inputs, other results.
  unsigned denormals = 15;

  Type word() const { return type.bits == 64 ? kB64 : kB32; }
};

/// What replaces `old`.
Word update(const Atomic& atomic, Word old, Word data, Word second);

/// False where the sources leave the result of update() open, or disagree on it.
bool is_settled(const Atomic& atomic, Word old, Word data);

/// One instruction. Each lane has two words of `operands`: `data`, then `second`.
struct AtomicLanes {
  const Reaches& reaches;
  Memory& operands;
  Memory* returned;  ///< If it returns, in each lane's first word. A lane out of range gets zero.
};

/// Lane after lane.
void apply(const Atomic& atomic, const AtomicLanes& lanes, Memory& memory);
/// Whether some order of the lanes takes the memory from `before` to `after`, and returns what they
/// got. If they got nothing, it may try every order of those that share a word.
bool has_order(const Atomic& atomic, const AtomicLanes& lanes, Memory before, Memory& after);

/// `ds_append` has a `step` of 1, and `ds_consume` of -1. All lanes get the counter as it was.
void count_lanes(Exec exec, int step, Place counter, Memory& returned);

inline constexpr Field kPendingCount{0, 29}, kPhase{29, 3}, kReloadCount{32, 16};

/// `count` is at most what completes the phase.
void arrive(Place barrier, std::uint64_t count);

}  // namespace gpusim::ref::amd
