#pragma once

#include "hwcheck/fuzz/dice.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {

/// A grid whose blocks load, store and update memory in everyday patterns, with barriers of all
/// sizes between. Many have a race, which may show only in a late block or a late trip of the loop.
Snippet random_phases(hwcheck::Dice& dice);

}  // namespace gpusim::test
