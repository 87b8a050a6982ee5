#include <gtest/gtest.h>

#include "tests/properties/cases/barrier.h"
#include "tests/properties/cases/mbarrier.h"
#include "tests/properties/property.h"

namespace gpusim::test {
namespace {

using namespace cases;
using namespace ref;

TEST(Properties, MbarrierSequences) {
  for_all(300, [](Dice& dice) {
    const MbarrierSequence sequence = random_mbarrier_sequence(dice);
    State expected = sequence.initial;
    MbarrierReplay replay{Mbarrier(sequence.count)};
    for (std::size_t index = 0; index < sequence.steps.size(); ++index) {
      const MbarrierStep& step = sequence.steps[index];
      replay.apply(step);
      const Place seen{expected.registers[0], 16 * index};
      seen.set(kB32, 0, replay.mbarrier.test_wait_parity(0));
      seen.set(kB32, 1, replay.mbarrier.test_wait_parity(1));
      if (!replay.token) continue;
      seen.set(kB32, 2, replay.mbarrier.test_wait(*replay.token));
      if (step.kind == MbarrierStep::kArriveNoComplete) seen.set(kB32, 3, replay.token->pending);
    }
    require_equal(simulate(dice, sequence.initial, to_trace(sequence)), expected);
  });
}

void apply_round(const BarrierRound& round, unsigned index, State& state) {
  const unsigned threads = state.registers.size();
  const Place mailboxes{state.shared[0], 4 * threads * index};
  std::vector<bool> predicates;
  for (unsigned thread = 0; thread < threads; ++thread) {
    if (round.role_of(thread) == BarrierRound::kAbsent) continue;
    mailboxes.set(kB32, thread, Place{state.registers[thread], 16 * index}.get(kB32));
    predicates.push_back((round.predicates[thread] != 0) != round.negates);
  }
  const unsigned result = round.reduction ? reduce_predicates(*round.reduction, predicates) : 0;
  for (unsigned thread = 0; thread < threads; ++thread) {
    if (round.role_of(thread) != BarrierRound::kWaits) continue;
    const Place words{state.registers[thread], 16 * index};
    words.set(kB32, 1, mailboxes.get(kB32, round.senders[thread]));
    if (round.reduction) words.set(kB32, 2, result);
  }
}

TEST(Properties, BlockNamedAndReducingBarriers) {
  for_all(150, [](Dice& dice) {
    const Barriers barriers = random_barriers(dice);
    State expected = barriers.initial;
    for (unsigned index = 0; index < barriers.rounds.size(); ++index)
      apply_round(barriers.rounds[index], index, expected);
    require_equal(simulate(dice, barriers.initial, to_trace(barriers)), expected);
  });
}

}  // namespace
}  // namespace gpusim::test
