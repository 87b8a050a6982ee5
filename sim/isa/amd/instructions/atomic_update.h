// What an atomic does to its bytes. Lanes take effect one after another, lowest first.
#pragma once

#include <optional>

#include "sim/core/numeric/float_format.h"
#include "sim/isa/amd/instructions/address.h"

namespace gpusim::amd {

enum class AtomicOperation : std::uint8_t {
  kSwap,
  kAdd,
  kSubtract,
  kReverseSubtract,
  kSignedMin,
  kSignedMax,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
  kIncrement,
  kDecrement,
  kConditionalSubtract,
  kClampedSubtract,
  // These have a second operand.
  kCompareSwap,
  kMaskOr,
  kFloatCompareSwap,
  kFloatAdd,
  kFloatMin,
  kFloatMax,
};

using enum AtomicOperation;

struct AtomicKind {
  AtomicOperation operation;
  std::uint8_t bytes = 4;
  numeric::FloatFormat format{};  ///< Of each element, for a float.

  bool has_second() const { return operation >= kCompareSwap && operation <= kFloatCompareSwap; }
};

struct Atomic {
  AtomicKind kind;
  AddressOperands address;
  Slot value = 0;
  Slot second = 0;  ///< What a compare-and-swap compares with, or what mskor sets.
  std::optional<Slot> result;
};

/// Returns whether memory changed.
bool update_atomically(Warp& warp, const Op& op, const Atomic& atomic, const Access& access);

}  // namespace gpusim::amd
