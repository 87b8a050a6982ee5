// Which operations go with which types, as the PTX manual lists them.
#pragma once

#include <string>
#include <string_view>

#include "ref/reduction.h"
#include "tests/properties/cases/dice.h"

namespace gpusim::cases {

/// Each adds to the one before.
enum class Repertoire {
  kRemote,  ///< red.async, and bulk reductions into shared memory.
  kRed,     ///< Scalar red.
  kBulk,    ///< Bulk reductions into global memory.
};

ref::Reduction random_reduction(Dice& dice, Repertoire repertoire);

std::string_view op_name(ref::Op op);
/// Such as ".add.noftz.f16", as the bulk copies and red.async spell it.
std::string qualifiers(const ref::Reduction& reduction);

}  // namespace gpusim::cases
