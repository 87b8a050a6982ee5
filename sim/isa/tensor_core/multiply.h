// The products that Hopper's tensor cores compute in one instruction. Each is a Multiply.
#pragma once

#include "sim/isa/tensor_core/product.h"

namespace gpusim::tensor_core {

/// fused_dot() of every element, but much faster. The depth is one or two tiles.
void multiply_floats(const Arithmetic& arithmetic, const Product& product);

/// A chain of fused multiply-adds, in the order of k.
void multiply_doubles(const Arithmetic& arithmetic, const Product& product);

/// Of 8, 4 or 1 bits. The sum is exact before it wraps or saturates.
void multiply_integers(const Arithmetic& arithmetic, const Product& product);

}  // namespace gpusim::tensor_core
