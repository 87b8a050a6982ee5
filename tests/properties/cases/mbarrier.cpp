#include "tests/properties/cases/mbarrier.h"

#include <array>
#include <cstdlib>

namespace gpusim::cases {
namespace {

using ref::Mbarrier;
using Step = MbarrierStep;

/// Aims at the amounts that complete a phase, or just fail to.
Step propose(Dice& dice, const Mbarrier& mbarrier) {
  Step step{.kind = dice.pick({Step::kArrive, Step::kArrive, Step::kArriveNoComplete,
                               Step::kArriveExpectTx, Step::kExpectTx, Step::kCompleteTx,
                               Step::kCompleteTx})};
  step.drops = step.arrives() && dice.one_in(4);
  const int due =
      step.kind <= Step::kArriveNoComplete ? mbarrier.pending : std::abs(mbarrier.tx_count);
  step.amount = dice.pick({1, due, due, due, due - 1, 16, Mbarrier::kLimit});
  if (step.kind == Step::kArrive && step.amount == 1)
    step.lanes = dice.pick({1U, 2U, ref::kWarpSize});
  step.remote = step.kind != Step::kArriveNoComplete && dice.one_in(4);
  step.generic = dice.one_in(3);
  return step;
}

bool is_legal(const Step& step, const Mbarrier& mbarrier) {
  int arrivals = step.kind == Step::kArriveExpectTx ? 1 : 0;
  int tx_count = mbarrier.tx_count;
  if (step.kind <= Step::kArriveNoComplete) {
    arrivals = step.amount * step.lanes;
  } else {
    tx_count += step.kind == Step::kCompleteTx ? -step.amount : step.amount;
  }
  const int pending = mbarrier.pending - arrivals;
  if (step.amount < 1 || pending < 0 || std::abs(tx_count) > Mbarrier::kLimit) return false;
  if (step.drops && arrivals >= mbarrier.expected) return false;
  // Bytes may run ahead of their expect_tx only while an arrival holds the phase open.
  return pending > 0 || (tx_count >= 0 && step.kind != Step::kArriveNoComplete);
}

void emit_step(Kernel& kernel, const Step& step) {
  constexpr std::array kNames{"", ".noComplete", ".expect_tx", "expect_tx", "complete_tx"};
  std::vector<unsigned> mask(2 * ref::kWarpSize);
  for (unsigned lane = 0; lane < step.lanes; ++lane) mask[step.remote * ref::kWarpSize + lane] = 1;
  const std::string_view space = step.remote ? ".shared::cluster" : ".shared::cta";
  const std::string address = kernel.declare("b64");
  kernel.emit("cvt.u64.u32 {}, {};", address, step.remote ? kernel.peer_mbar(0) : "%mbar");
  if (step.generic) kernel.emit("cvta{1}.u64 {0}, {0};", address, space);

  const std::string_view arrive = !step.arrives() ? "" : step.drops ? "arrive_drop" : "arrive";
  const std::string_view ordering = !step.remote     ? ""
                                    : step.arrives() ? ".release.cluster"
                                                     : ".relaxed.cluster";
  const std::string_view token = !step.arrives() ? "" : step.gives_token() ? "%token, " : "_, ";
  kernel.emit("@{} mbarrier.{}{}{}{}.b64 {}[{}], {};", kernel.predicate(mask), arrive,
              kNames.at(step.kind), ordering, step.generic ? "" : space, token, address,
              step.amount);
}

}  // namespace

void MbarrierReplay::apply(const Step& step) {
  for (unsigned lane = 0; lane < step.lanes; ++lane) {
    if (step.kind == Step::kCompleteTx) mbarrier.complete_tx(step.amount);
    if (step.kind == Step::kExpectTx || step.kind == Step::kArriveExpectTx)
      mbarrier.expect_tx(step.amount);
    if (!step.arrives()) continue;
    const int count = step.kind == Step::kArriveExpectTx ? 1 : step.amount;
    const Mbarrier::Token returned =
        step.drops ? mbarrier.arrive_drop(count) : mbarrier.arrive(count);
    if (step.gives_token()) token = returned;
  }
  if (token && token->phase + 1 < mbarrier.phase) token.reset();
}

MbarrierSequence random_mbarrier_sequence(Dice& dice) {
  MbarrierSequence sequence{.initial = random_state(dice, {.blocks = 2}),
                            .count = dice.pick({1, 2, 3, 32, 33, Mbarrier::kLimit})};
  MbarrierReplay replay{Mbarrier(sequence.count)};
  for (int tries = dice.between(1, 40); tries > 0 && sequence.steps.size() < kRegisterBytes / 16;
       --tries) {
    const Step step = propose(dice, replay.mbarrier);
    if (!is_legal(step, replay.mbarrier)) continue;
    replay.apply(step);
    sequence.steps.push_back(step);
  }
  return sequence;
}

Trace to_trace(const MbarrierSequence& sequence) {
  Kernel kernel(sequence.initial);
  const std::string owner = kernel.in_block(0, true);
  kernel.emit(".reg .b64 %token;");
  kernel.emit("@{} mbarrier.inval.shared.b64 [%mbar];", owner);
  kernel.emit("@{} mbarrier.init.shared.b64 [%mbar], {};", owner, sequence.count);
  MbarrierReplay replay{Mbarrier(sequence.count)};
  for (std::size_t index = 0; index < sequence.steps.size(); ++index) {
    const Step& step = sequence.steps[index];
    kernel.sync_cluster();
    emit_step(kernel, step);
    kernel.sync_cluster();
    replay.apply(step);

    const Registers seen = kernel.load(ref::kB32, 4, 16 * index);
    const auto emit_test = [&](unsigned word, std::string_view test, std::string_view operand) {
      kernel.emit("@{} mbarrier.{}.shared.b64 %p0, [%mbar], {};", owner, test, operand);
      kernel.emit("@{} selp.b32 {}, 1, 0, %p0;", owner, seen.names[word]);
    };
    emit_test(0, "test_wait.parity", "0");
    emit_test(1, "try_wait.parity", "1");
    if (replay.token) emit_test(2, "test_wait", "%token");
    if (step.kind == Step::kArriveNoComplete)
      kernel.emit("@{} mbarrier.pending_count.b64 {}, %token;", owner, seen.names[3]);
    kernel.save(seen);
  }
  return kernel.finish();
}

}  // namespace gpusim::cases
