// What the modifiers of mma, wmma and wgmma say.
#pragma once

#include "gpusim/layout/fragment.h"
#include "sim/isa/ptx/decoder.h"
#include "sim/isa/tensor_core/product.h"

namespace gpusim::ptx {

using tile_detail::kLanesPerTileLine;
using tile_detail::TileGrid;

MmaShape shape_of(const Decoder& in);

tensor_core::Arithmetic arithmetic_of(const Decoder& in, Type a, Type b, Type accumulator);

/// The tensor core's own product for multiplicands of this type.
tensor_core::Multiply multiply_for(Type multiplicand);

/// The registers that hold an operand.
struct Fragment {
  Type register_type = Type::kB32;
  unsigned registers = 0;
  unsigned distinct_registers = 0;  ///< Those after them repeat these.
};

Fragment fragment_of(MmaShape shape, MmaOperand operand, Type type);
Fragment wmma_fragment_of(MmaShape shape, MmaOperand operand, Type type);

}  // namespace gpusim::ptx
