// The instruction descriptors that are valid for a spelling of tcgen05.mma.
#pragma once

#include <cstdint>

#include "hwcheck/fuzz/mnemonic.h"
#include "ref/tcgen05/product_form.h"

namespace gpusim::hwcheck::tcgen05 {

ref::tcgen05::ProductModifiers modifiers_in(const Mnemonic& op);

/// One whose D has at most `columns`, which is at least 32.
std::uint32_t draw_instruction_descriptor(Dice& dice, const Mnemonic& op,
                                          bool a_is_in_tensor_memory, unsigned columns);

}  // namespace gpusim::hwcheck::tcgen05
