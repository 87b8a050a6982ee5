#include <gtest/gtest.h>

#include <map>

#include "tests/properties/cases/atomic.h"
#include "tests/properties/cases/load_store.h"
#include "tests/properties/property.h"

namespace gpusim::test {
namespace {

using namespace cases;
using namespace ref;

void load_or_store_matches(Dice& dice, bool is_store) {
  const LoadStore access = random_load_store(dice, is_store);
  State expected = access.initial;
  for (unsigned thread = 0; thread < access.active.size(); ++thread) {
    if (access.active[thread] == 0) continue;
    const Place place = expected.origin(access.addressing.space, thread, access.addressing.peer) +
                        access.offsets[thread];
    (is_store ? store : load)(access.type, access.count, place, access.register_type,
                              {expected.registers[thread]});
  }
  require_equal(simulate(dice, access.initial, to_trace(access)), expected);
}

TEST(Properties, Loads) {
  for_all(400, [](Dice& dice) { load_or_store_matches(dice, false); });
}

TEST(Properties, Stores) {
  for_all(300, [](Dice& dice) { load_or_store_matches(dice, true); });
}

/// The threads that are active, grouped by the place that they update.
std::vector<std::vector<unsigned>> crowds(const Atomic& atomic) {
  std::map<std::pair<unsigned, unsigned>, std::vector<unsigned>> by_place;
  for (unsigned thread = 0; thread < atomic.active.size(); ++thread) {
    const unsigned block = atomic.addressing.space == Space::kShared ? thread / kWarpSize : 0;
    if (atomic.active[thread] != 0) by_place[{block, atomic.offsets[thread]}].push_back(thread);
  }
  std::vector<std::vector<unsigned>> result;
  result.reserve(by_place.size());
  for (const auto& [place, threads] : by_place) result.push_back(threads);
  return result;
}

/// Checks one element's outcome, and copies it into `expected`, which holds what it was before.
void accept_element(const Atomic& atomic, const std::vector<unsigned>& crowd, unsigned element,
                    State& simulated, State& expected) {
  const Type type = atomic.reduction.type;
  std::vector<Update> updates;
  for (const unsigned thread : crowd) {
    const Place registers{expected.registers[thread]};
    updates.push_back({registers.get(type, element), (registers + Atomic::kSwapAt).get(type)});
    if (!atomic.returns) continue;
    const Word returned =
        Place{simulated.registers[thread], Atomic::kReturnedAt}.get(type, element);
    updates.back().returned = returned;
    (registers + Atomic::kReturnedAt).set(type, element, returned);
  }
  const auto target = [&](State& state) {
    return state.origin(atomic.addressing.space, crowd[0], atomic.addressing.peer) +
           atomic.offsets[crowd[0]];
  };
  const Word before = target(expected).get(type, element);
  const Word after = target(simulated).get(type, element);
  require(is_serializable(atomic.reduction, before, updates, after),
          fmt::format("some order of {} updates, of which thread {}'s has operand {:#x}, takes "
                      "element {} from {:#x} to {:#x}",
                      crowd.size(), crowd[0], updates[0].operand, element, before, after));
  target(expected).set(type, element, after);
}

void atomic_is_serializable(Dice& dice, bool returns) {
  const Atomic atomic = random_atomic(dice, returns);
  State simulated = simulate(dice, atomic.initial, to_trace(atomic));
  State expected = atomic.initial;
  for (const std::vector<unsigned>& crowd : crowds(atomic)) {
    for (unsigned element = 0; element < atomic.elements(); ++element)
      accept_element(atomic, crowd, element, simulated, expected);
  }
  require_equal(simulated, expected);
}

TEST(Properties, Atom) {
  for_all(600, [](Dice& dice) { atomic_is_serializable(dice, true); });
}

TEST(Properties, Red) {
  for_all(400, [](Dice& dice) { atomic_is_serializable(dice, false); });
}

}  // namespace
}  // namespace gpusim::test
