// The read-modify-write operations of atom, red, and the bulk and tensor reductions.
#pragma once

#include <cstdint>

#include "sim/core/machine/access.h"
#include "sim/core/machine/transfer.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::ptx {

class Decoder;

enum class ReduceOp : std::uint8_t { kAdd, kMin, kMax, kInc, kDec, kAnd, kOr, kXor, kExchange };

/// The part of the GPU that does the arithmetic. They differ on f32 subnormals and f64 NaNs.
enum class ReduceUnit : std::uint8_t {
  kGlobalAtomic,  ///< Flushes f32 subnormals, as does a tensor reduction through an ftz map.
  kSharedAtomic,
  kBulk,
};

/// The operation among an instruction's modifiers.
ReduceOp reduce_op_of(const Decoder& in);

/// Updates memory for each lane of an access, lowest first, with the word or the 64-bit element at
/// `offset`. `operands` and `before` are rows, or pairs of rows, and do not overlap. Returns
/// whether memory changed.
using CombineLanes = bool (*)(const Access& access, unsigned offset, const std::uint32_t* operands,
                              std::uint32_t* before);

struct Reducer {
  Combine arrays;
  CombineLanes lanes;
};

/// Null if there is no such operation.
const Reducer* reducer(ReduceOp op, Type type, ReduceUnit unit);

/// Reduces an array of `type` into another, element by element. Null if there is no such operation.
Combine reduction(ReduceOp op, Type type, ReduceUnit unit);

}  // namespace gpusim::ptx
