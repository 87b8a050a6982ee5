// A product of any size, summed as a kernel does that runs the tensor cores straight along k.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/isa/tensor_core/dense_product.h"

namespace gpusim::tensor_core {

/// `a` has m rows and `b` n rows, of k elements of f16 or bf16. `sums` gets m rows of n.
void multiply_whole(Element type, const std::uint16_t* a, const std::uint16_t* b, float* sums,
                    std::size_t m, std::size_t n, std::size_t k);

}  // namespace gpusim::tensor_core
