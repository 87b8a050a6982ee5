// Runs properties under rapidcheck, which shrinks a failing case by lowering its dice.
// The seed is fixed. To search further: RC_PARAMS="seed=7 max_success=5000" properties_tests
#pragma once

#include <functional>
#include <string>

#include "gpusim/trace.h"
#include "ref/memory.h"
#include "tests/properties/cases/dice.h"

namespace gpusim::test {

/// Fails the current test unless `property` holds in each of `count` cases.
void for_all(int count, const std::function<void(cases::Dice&)>& property);

/// What the simulator makes of `initial`, on a schedule that the dice pick. Any error finding fails
/// the property. A failure shows the case's PTX.
ref::State simulate(cases::Dice& dice, const ref::State& initial, const Trace& trace);

void require(bool holds, const std::string& claim);
void require_equal(const ref::State& simulated, const ref::State& reference);

}  // namespace gpusim::test
