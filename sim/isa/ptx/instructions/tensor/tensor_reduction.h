// A tensor reduction names only its operation. The type comes from the map, at run time.
#pragma once

#include "gpusim/tensor_map.h"
#include "sim/isa/ptx/instructions/reduction.h"

namespace gpusim::ptx {

/// Stops the run if the hardware has no such reduction.
Combine tensor_reduction(const Warp& warp, const Op& op, unsigned lane, ReduceOp reduce,
                         TensorType dtype);

}  // namespace gpusim::ptx
