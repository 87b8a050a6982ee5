// An operation on tensor memory, as the observers hear of it: the bytes that it reads and writes,
// and which of those depend on which.
//
// The machine performs it at its issue. On a GPU it lasts until a wait or a commit covers it.
#pragma once

#include <functional>
#include <vector>

#include "sim/core/machine/address.h"
#include "sim/core/machine/kernel.h"

namespace gpusim {

/// Consecutive bytes of one block's shared or tensor memory.
struct TensorSpan {
  Place start;
  std::uint32_t bytes = 0;
  std::uint8_t operand = 0;  ///< In shared memory, which of the descriptors led here.
};

/// Bytes that an operation reads, and the cells that it computes from them.
struct TensorFlow {
  std::uint64_t from = 0;
  std::uint32_t bytes = 0;
  std::uint64_t to = 0;
  std::uint32_t cells = 1;
  std::uint32_t stride = 0;  ///< In bytes, from one of those to the next.
  bool is_copy = false;      ///< The one cell becomes those four bytes.
};

/// Bytes of a cell, and where a load or a store has them in the registers.
struct TensorRoute {
  std::uint64_t address = 0;
  unsigned bytes = 0;
  unsigned use = 0;  ///< An index into Op::slots.
  unsigned lane = 0;
  unsigned shift = 0;
  bool is_copy = true;  ///< If not, all of the register is computed from them.
};

struct TensorOperation {
  template <class Item>
  using Each = std::function<void(const std::function<void(const Item&)>&)>;

  TensorAction action = TensorAction::kNone;
  LaneMask lanes = 0;  ///< One for a pipelined operation, else the whole warp.
  std::vector<TensorSpan> reads;
  std::vector<TensorSpan> writes;
  unsigned result_bytes = 4;  ///< The low ones of each cell that it computes. Others become zero.
  bool accumulates = false;   ///< Those bytes also depend on their old value.
  /// Equal for products with the same accumulator and shape.
  std::uint64_t accumulator = 0;
  unsigned columns = 0;  ///< Of an allocation or a free.
  /// The warp of the other block, if a pair allocates or frees.
  const Warp* partner = nullptr;
  const Op* partner_op = nullptr;
  // Only asked for where a suspect value is near, since there are thousands.
  Each<TensorFlow> each_flow;
  Each<TensorRoute> each_route;
};

/// Tells the observers, with the spans in ascending order and each word in only one.
void announce(const Warp& warp, const Op& op, TensorOperation operation);

}  // namespace gpusim
