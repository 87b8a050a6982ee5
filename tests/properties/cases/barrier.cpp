#include "tests/properties/cases/barrier.h"

#include <algorithm>

namespace gpusim::cases {
namespace {

using namespace ref;
using Round = BarrierRound;

Round random_round(Dice& dice, unsigned warps, unsigned own_id) {
  const unsigned threads = warps * kWarpSize;
  Round round{.whole_block = dice.one_in(3),
              .name = dice.pick<std::string_view>({"bar", "barrier"})};
  // Only the whole block can reuse a barrier: a warp that ran ahead would join the wrong round.
  round.id = round.whole_block ? 0 : own_id;
  if (dice.one_in(2))
    round.reduction =
        dice.pick({BarrierReduction::kPopc, BarrierReduction::kAnd, BarrierReduction::kOr});
  round.negates = dice.one_in(2);
  round.predicates = thread_mask(dice, threads);
  round.roles.assign(warps, Round::kWaits);
  const unsigned waiter = dice.below(warps);
  std::vector<unsigned> present;
  for (unsigned warp = 0; warp < warps; ++warp) {
    Round::Role& role = round.roles[warp];
    if (!round.whole_block && warp != waiter)
      role = dice.pick(
          {Round::kWaits, round.reduction ? Round::kWaits : Round::kArrives, Round::kAbsent});
    if (role != Round::kAbsent) present.push_back(warp);
  }
  Dice data = dice.fork();
  for (unsigned thread = 0; thread < threads; ++thread) {
    const unsigned warp = data.pick_from(present);
    round.senders.push_back(warp * kWarpSize + data.below(kWarpSize));
  }
  return round;
}

void emit_barrier(Kernel& kernel, const Round& round, const std::string& result) {
  const auto absent = std::count(round.roles.begin(), round.roles.end(), Round::kAbsent);
  std::string operands = std::to_string(round.id);
  if (!round.whole_block)
    operands += fmt::format(", {}", (round.roles.size() - absent) * kWarpSize);
  if (!round.reduction) {
    if (!round.whole_block) kernel.emit("@%arrives {}.arrive {};", round.name, operands);
    return kernel.emit("@%waits {}.sync {};", round.name, operands);
  }
  operands += fmt::format(", {}{}", round.negates ? "!" : "", kernel.predicate(round.predicates));
  if (round.reduction == BarrierReduction::kPopc)
    return kernel.emit("@%waits {}.red.popc.u32 {}, {};", round.name, result, operands);
  kernel.emit("@%waits {}.red.{}.pred %p0, {};", round.name,
              round.reduction == BarrierReduction::kAnd ? "and" : "or", operands);
  kernel.emit("@%waits selp.b32 {}, 1, 0, %p0;", result);
}

}  // namespace

Barriers random_barriers(Dice& dice) {
  const unsigned warps = dice.between(1, 6);
  const unsigned rounds = dice.between(1, 6);
  const unsigned last_id = dice.between(rounds, 15);
  Barriers barriers{random_state(
      dice, {.threads = warps * kWarpSize, .shared_bytes = rounds * warps * kWarpSize * 4})};
  for (unsigned index = 0; index < rounds; ++index)
    barriers.rounds.push_back(random_round(dice, warps, last_id - index));
  return barriers;
}

Trace to_trace(const Barriers& barriers) {
  Kernel kernel(barriers.initial);
  const unsigned threads = barriers.initial.registers.size();
  kernel.emit(".reg .pred %waits, %arrives, %present;");
  for (unsigned index = 0; index < barriers.rounds.size(); ++index) {
    const Round& round = barriers.rounds[index];
    std::vector<unsigned> roles(threads);
    for (unsigned thread = 0; thread < threads; ++thread) roles[thread] = round.role_of(thread);
    kernel.emit("setp.eq.u32 %waits, {0}, {1}; setp.eq.u32 %arrives, {0}, {2};",
                kernel.per_thread(roles), +Round::kWaits, +Round::kArrives);
    kernel.emit("or.pred %present, %waits, %arrives;");

    const Registers words = kernel.load(kB32, 3, 16 * index);
    kernel.emit("mad.lo.u32 %r0, %thread, 4, %shared;");
    kernel.emit("@%present st.shared.b32 [%r0+{}], {};", 4 * threads * index, words.names[0]);
    emit_barrier(kernel, round, words.names[2]);
    kernel.emit("mad.lo.u32 %r0, {}, 4, %shared;", kernel.per_thread(round.senders));
    kernel.emit("@%waits ld.shared.b32 {}, [%r0+{}];", words.names[1], 4 * threads * index);
    kernel.save(words);
  }
  return kernel.finish();
}

}  // namespace gpusim::cases
