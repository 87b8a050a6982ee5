// How far an approximate instruction may be off, as the PTX manual states it.
#pragma once

#include <optional>

#include "gpusim/trace.h"
#include "hwcheck/fuzz/dice.h"
#include "hwcheck/fuzz/mnemonic.h"

namespace gpusim::hwcheck {

struct ErrorBound {
  Tolerance tolerance;
  /// Whether it holds for these operands. `b` is `a` again if there is only one.
  bool (*covers)(double a, double b) = [](double, double) { return true; };
};

/// Nothing if `op` is exact. The dice pick one where the manual has several.
std::optional<ErrorBound> error_bound(Dice& dice, const Mnemonic& op);

}  // namespace gpusim::hwcheck
