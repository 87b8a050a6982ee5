// One tcgen05.mma: finds its operands in shared and tensor memory, and has the tensor core
// multiply.
#pragma once

#include "sim/isa/ptx/instructions/tcgen05/operands.h"

namespace gpusim::ptx {

/// The instruction's operands, as one thread gives them.
struct IssuedProduct {
  ProductForm form;
  std::uint32_t descriptor = 0;
  TensorCell d;
  TensorCell a;  ///< If it is in tensor memory.
  std::uint64_t a_descriptor = 0;
  std::uint64_t b_descriptor = 0;
  TensorCell metadata;
  TensorCell a_scales;
  TensorCell b_scales;
  /// A bit for each lane of D that keeps its cells: the even block's quarters, then the odd one's.
  std::array<std::uint32_t, std::size_t{2} * kTensorQuarters> disabled{};
  std::uint64_t zero_columns = 0;  ///< The descriptor of .ws.
  bool accumulates = false;
  unsigned addend_shift = 0;
};

/// Stops the run if a descriptor or an address is invalid.
void run_product(Warp& warp, const Op& op, unsigned lane, const IssuedProduct& issued);

}  // namespace gpusim::ptx
