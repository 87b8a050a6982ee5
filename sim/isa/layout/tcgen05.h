// What the layouts of tcgen05's instructions and the decoder of their descriptors share.
#pragma once

#include "gpusim/layout/tcgen05_descriptor.h"
#include "gpusim/layout/tensor_memory.h"
#include "sim/isa/layout/modifiers.h"
#include "sim/isa/layout/view.h"

namespace gpusim::layout {

/// From the lower-case modifiers of tcgen05.mma. Fails if they name no kind.
ProductForm take_product_form(Modifiers& in);
/// The mnemonic, without the modifiers that decide nothing.
std::string name_of(const ProductForm& form);
/// "N is 12, but it must be a multiple of 8, up to 256"
std::string describe(const DescriptorFault& fault);

/// Makes `view` one of so many columns of tensor memory, in which nothing is placed yet.
void start_tensor_memory(View& view, unsigned columns);
void place(View& view, TensorBits where, MatrixIndex element);

}  // namespace gpusim::layout
