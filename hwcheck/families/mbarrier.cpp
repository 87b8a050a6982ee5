// Sequences of operations on block 0's mbarrier. The instructions are fixed; each case draws legal
// amounts for them, or skips those that have none. After each step, block 0 tests the phase.
#include "ref/mbarrier.h"

#include <cstdlib>

#include "hwcheck/families/families.h"
#include "hwcheck/families/sync.h"
#include "hwcheck/families/window.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::Mbarrier;

/// The bits of what block 0 saw after a step. A noComplete arrival's pending count lies above.
enum Seen : unsigned { kParity0 = 1, kParity1 = 2, kToken = 4, kPendingShift = 3 };

/// ptxas wants both or neither of an ordering and a scope.
bool is_spelled_whole(const Mnemonic& op) {
  const bool is_ordered = op.has_any({"relaxed", "release", "acquire"});
  return !op.has("b64") || is_ordered == op.has_any({"cta", "cluster"});
}

Mnemonic spell_one(Dice& dice, std::vector<std::string_view> needs) {
  return spell(dice, {{"mbarrier"}, is_spelled_whole, std::move(needs)});
}

struct Step {
  Mnemonic op;
  bool remote = false;  ///< Block 1 executes it.

  bool arrives() const { return op.has_any({"arrive", "arrive_drop"}); }
  bool counts_bytes() const { return op.has_any({"expect_tx", "complete_tx"}); }
  bool gives_token() const { return arrives() && !remote && !op.has("shared::cluster"); }
};

/// The reference mbarrier, taken through steps.
class Replay {
 public:
  explicit Replay(int count) : mbarrier_(count) {}

  /// Aims at the amounts that complete a phase, or just fail to.
  int propose(Dice& dice, const Step& step) const {
    const int due = step.counts_bytes() ? std::abs(mbarrier_.tx_count) : mbarrier_.pending;
    return dice.pick({1, due, due, due, due - 1, 16, Mbarrier::kLimit});
  }

  bool is_legal(const Step& step, int amount, int lanes) const {
    const int arrivals = !step.arrives() ? 0 : step.counts_bytes() ? lanes : lanes * amount;
    const int bytes = !step.counts_bytes() ? 0 : step.op.has("complete_tx") ? -amount : amount;
    const int tx_count = mbarrier_.tx_count + bytes;
    const int pending = mbarrier_.pending - arrivals;
    if (amount < 1 || pending < 0 || std::abs(tx_count) > Mbarrier::kLimit) return false;
    if (step.op.has("arrive_drop") && arrivals >= mbarrier_.expected) return false;
    // Bytes may run ahead of their expect_tx only while an arrival holds the phase open.
    return pending > 0 || (tx_count >= 0 && !step.op.has("noComplete"));
  }

  void apply(const Step& step, int amount, int lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      if (step.op.has("complete_tx")) mbarrier_.complete_tx(amount);
      if (step.op.has("expect_tx")) mbarrier_.expect_tx(amount);
      if (!step.arrives()) continue;
      const int count = step.counts_bytes() ? 1 : amount;
      const Mbarrier::Token token =
          step.op.has("arrive_drop") ? mbarrier_.arrive_drop(count) : mbarrier_.arrive(count);
      if (step.gives_token()) token_ = token;
      // With several lanes, thread 0's token depends on their order.
      if (step.gives_token() && lanes > 1) token_.reset();
    }
    if (token_ && token_->phase + 1 < mbarrier_.phase) token_.reset();
  }

  bool has_token() const { return token_.has_value(); }

  unsigned seen(bool with_pending_count) const {
    unsigned bits = mbarrier_.test_wait_parity(0) ? kParity0 : kParity1;
    if (token_ && mbarrier_.test_wait(*token_)) bits |= kToken;
    if (token_ && with_pending_count) bits |= token_->pending << kPendingShift;
    return bits;
  }

 private:
  Mbarrier mbarrier_;
  std::optional<Mbarrier::Token> token_;  ///< The newest, for as long as it may be tested.
};

/// The operand by which `op` names the mbarrier.
std::string address_for(const Mnemonic& op, bool remote = false) {
  if (!space_of(op)) return remote ? "%remote_generic" : "%generic";
  return remote ? "%remote" : "mbar";
}

void emit_test(Probe& probe, Dice& dice, const Mnemonic& op, const std::string& guard,
               const std::string& operand, const std::string& seen, unsigned bit) {
  const std::string_view time_limit = op.has("try_wait") && dice.one_in(2) ? ", 20" : "";
  probe.emit("mov.pred %passed, 0; @{0} {1} %passed, [{2}], {3}{4}; @%passed or.b32 {5}, {5}, {6};",
             guard, op.text(), address_for(op), operand, time_limit, seen, bit);
}

std::vector<Step> choose_steps(Dice& dice, const Mnemonic& op, std::size_t& subject) {
  std::vector<Step> steps(dice.between(1, 10));
  for (Step& step : steps) {
    step.op = spell_one(dice, {"arrive", "arrive_drop", "expect_tx", "complete_tx"});
  }
  subject = dice.below(steps.size());
  if (Step{op}.arrives() || Step{op}.counts_bytes()) steps[subject].op = op;
  if (op.has("pending_count")) steps[subject].op = spell_one(dice, {"noComplete"});
  if (op.has_any({"test_wait", "try_wait"}))
    steps[subject].op = Mnemonic("mbarrier.arrive.shared.b64");
  for (Step& step : steps) {
    step.remote =
        space_of(step.op) != ref::Space::kShared && step.op.has("cluster") && dice.one_in(2);
  }
  return steps;
}

Mnemonic choose_test(Dice& dice, const Mnemonic& op, bool by_parity) {
  const auto suits = [&](const Mnemonic& test) {
    return test.has_any({"test_wait", "try_wait"}) && test.has("parity") == by_parity;
  };
  return suits(op) ? op
                   : dice.until(
                         [&] {
                           return spell_one(dice, {"test_wait", "try_wait"});
                         },
                         suits);
}

void emit_start(Probe& probe, const Mnemonic& op) {
  probe.shared({"mbar", DType::kU64, 1, kZeros});
  probe.shared({"sink", DType::kU32, ref::kWarpSize, kZeros});
  const std::string count = probe.per_case({"count"})[0];
  probe.emit(
      "setp.eq.u32 %home, $({0}), 0; setp.eq.u32 %owner, $(tid + {0}), 0; mov.b64 %token, 0;",
      probe.rank());
  probe.emit("mov.u64 %own, mbar; cvta.shared.u64 %generic, %own;");
  if (probe.blocks() > 1) {
    probe.emit("mapa.shared::cluster.u64 %remote, %own, 0; mapa.u64 %remote_generic, %generic, 0;");
  }
  if (op.has("inval")) {
    probe.emit(
        "@%owner mbarrier.init.shared.b64 [mbar], 1; @%owner mbarrier.arrive.shared.b64 _, "
        "[mbar];");
    probe.emit("@%owner {} [{}];", op.text(), address_for(op));
  }
  const Mnemonic init = op.has("init") ? op : Mnemonic("mbarrier.init.shared.b64");
  probe.emit("@%owner {} [{}], {};", init.text(), address_for(init), count);
}

void draw_amounts(Dice& dice, Case& drawn, const std::vector<Step>& steps, std::size_t subject) {
  const int count =
      dice.one_in(4) ? dice.between(1, Mbarrier::kLimit) : dice.pick({1, 2, 3, 32, 33});
  drawn.set("count", {count});
  Replay replay(count);
  std::vector<unsigned> seen;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    const int amount = replay.propose(dice, step);
    int lanes = dice.pick({1, 1, 2, 32});
    if (step.counts_bytes() || amount != 1) lanes = 1;
    if (!replay.is_legal(step, amount, lanes)) lanes = 0;
    replay.apply(step, amount, lanes);
    if (i == subject) drawn.idle = lanes == 0 || (step.gives_token() && !replay.has_token());
    drawn.of("amount", 0).set(ref::kU32, i, amount);
    drawn.of("lanes", 0).set(ref::kU32, i, lanes);
    drawn["has_token"][i] = replay.has_token();
    seen.push_back(replay.seen(lanes == 1 && step.op.has("noComplete")));
  }
  drawn.model = [seen](State& state) {
    for (unsigned lane = 0; lane < ref::kWarpSize; ++lane) {
      for (std::size_t i = 0; i < seen.size(); ++i)
        state.of("seen", lane).set(ref::kU32, i, seen[i]);
    }
  };
}

Probe mbarrier_sequence(Dice& dice, const Mnemonic& op) {
  std::size_t subject = 0;
  const std::vector<Step> steps = choose_steps(dice, op, subject);
  const Mnemonic test_parity = choose_test(dice, op, true);
  const Mnemonic test_token = choose_test(dice, op, false);
  const bool any_remote = std::any_of(steps.begin(), steps.end(), std::mem_fn(&Step::remote));
  Probe probe(ref::kWarpSize, any_remote ? 2 : 1);
  emit_start(probe, op);
  const Registers amounts = probe.per_case({"amount", DType::kU32, steps.size()});
  const Registers lanes = probe.per_case({"lanes", DType::kU32, steps.size()});
  const Registers has_token = probe.per_case({"has_token", DType::kU8, steps.size()});
  const Registers seen = probe.per_thread({"seen", DType::kU32, steps.size(), kZeros, kExact});
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    synchronize(probe);
    probe.emit("setp.lt.u32 %takes_part, $({} == {} ? lane : 32), {};", probe.rank(),
               step.remote ? 1 : 0, lanes[i]);
    probe.emit("@%takes_part {} {}[{}], {};", step.op.text(),
               step.gives_token() ? "%token, "
               : step.arrives()   ? "_, "
                                  : "",
               address_for(step.op, step.remote), amounts[i]);
    synchronize(probe);
    probe.emit("mov.b64 {{%low, %high}}, %token; shfl.sync.idx.b32 %low, %low, 0, 31, -1;");
    probe.emit("shfl.sync.idx.b32 %high, %high, 0, 31, -1; mov.b64 %token, {{%low, %high}};");
    emit_test(probe, dice, test_parity, "%home", "0", seen[i], kParity0);
    emit_test(probe, dice, test_parity, "%home", "1", seen[i], kParity1);
    probe.emit("and.pred %tests, %home, {};", has_token[i]);
    emit_test(probe, dice, test_token, "%tests", "%token", seen[i], kToken);
    // Unless its result is needed at once, a try_wait is still waiting when the next step comes.
    probe.emit("st.volatile.shared.b32 [sink + $(lane * 4)], {};", seen[i]);
    if (!step.op.has("noComplete")) continue;
    probe.emit("setp.eq.and.u32 %tests, {}, 1, %tests; mov.u32 %pending, 0;", lanes[i]);
    probe.emit("@%tests mbarrier.pending_count.b64 %pending, %token;");
    probe.emit("mad.lo.u32 {0}, %pending, {1}, {0};", seen[i], 1 << kPendingShift);
  }
  probe.capacity = 1024;
  probe.draw = [=](Dice& dice, Case& drawn) { draw_amounts(dice, drawn, steps, subject); };
  return probe;
}

}  // namespace

Family mbarrier_family() {
  return {"mbarrier", {{{{"mbarrier"}, is_spelled_whole}, mbarrier_sequence}}, 64};
}

}  // namespace gpusim::hwcheck
