// What other families need to know of Blackwell's arithmetic.
#pragma once

#include "hwcheck/fuzz/mnemonic.h"
#include "ref/float_arithmetic.h"

namespace gpusim::hwcheck {

/// Whether a mnemonic of an arithmetic form has a word that only Blackwell's forms have there.
bool is_packed_arithmetic(const Mnemonic& op);

ref::FloatModifiers float_modifiers(const Mnemonic& op);

}  // namespace gpusim::hwcheck
