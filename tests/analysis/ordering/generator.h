#pragma once

#include "hwcheck/fuzz/dice.h"
#include "tests/analysis/ordering/program.h"

namespace gpusim::test::ordering {

/// A few teams take turns with some memory, and hand it on with as little synchronisation as will
/// do. In about half of the programs something slips. All of them end, on any schedule.
Program random_program(hwcheck::Dice& dice);

}  // namespace gpusim::test::ordering
