// Atomics in LDS and memory: each lane on a word of its own, and then several on one.
#include "ref/amd/atomic.h"

#include "hwcheck/families/amd/probes.h"
#include "hwcheck/families/amd/window.h"
#include "hwcheck/fuzz/edges.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

using model::AtomicOp;

AtomicOp operation_of(const Mnemonic& op) {
  using enum AtomicOp;
  if (op.has_any({"cond", "clamp"})) return op.has("cond") ? kConditionalSub : kClampedSub;
  static const std::map<std::string, AtomicOp> by_word{{"add", kAdd},
                                                       {"sub", kSub},
                                                       {"rsub", kReverseSub},
                                                       {"min", kMin},
                                                       {"smin", kMin},
                                                       {"umin", kMin},
                                                       {"max", kMax},
                                                       {"smax", kMax},
                                                       {"umax", kMax},
                                                       {"inc", kInc},
                                                       {"dec", kDec},
                                                       {"and", kAnd},
                                                       {"or", kOr},
                                                       {"xor", kXor},
                                                       {"mskor", kMaskOr},
                                                       {"swap", kSwap},
                                                       {"wrxchg", kSwap},
                                                       {"storexchg", kSwap},
                                                       {"cmpst", kCompareSwap},
                                                       {"cmpstore", kCompareSwap},
                                                       {"cmpswap", kCompareSwap}};
  return by_word.at(op.words().at(1 + op.has("atomic") + op.has("pk")));
}

ref::Type element_type_of(const Mnemonic& op) {
  for (const ref::Type type : {ref::kF16, ref::kBf16, ref::kF32, ref::kF64}) {
    if (op.has(type.name)) return type;
  }
  const bool is_wide = op.has_any({"x2", "b64", "u64", "i64"});
  if (op.has_any({"smin", "smax", "i32", "i64"})) return is_wide ? ref::kS64 : ref::kS32;
  return is_wide ? ref::kU64 : ref::kU32;
}

/// Flushing is left on only where the sources say what it does.
unsigned draw_denormal_mode(Dice& dice, const model::Atomic& atomic) {
  const bool is_open =
      atomic.op == AtomicOp::kCompareSwap || (atomic.is_flat && atomic.chip != Chip::kGfx1250);
  if (!atomic.type.is_float() || is_open || !dice.one_in(2)) return 15;
  return atomic.type == ref::kBf16 ? 5 * dice.below(4) : dice.below(16);
}

class AtomicProbe {
 public:
  AtomicProbe(Chip chip, const Mnemonic& op, bool contended)
      : atomic_{chip, operation_of(op), element_type_of(op), false, op.has("flat")},
        contended_(contended) {}

  Probe write(Dice& dice, const Mnemonic& op);

 private:
  std::string operand_text(const Mnemonic& op, Range operands) const;
  void draw(Dice& dice, Case& drawn) const;
  void draw_lane(Dice& dice, const model::Atomic& atomic, ref::Place word, ref::Place operands,
                 bool is_small) const;
  model::Atomic atomic_in(const Part& part, State& state) const;
  model::AtomicLanes lanes_in(const Part& part, State& before, State& after) const {
    return {part.reaches, before["operands"], returned_.empty() ? nullptr : &after[returned_]};
  }

  model::Atomic atomic_;
  bool contended_;
  std::string_view returned_;  ///< The array, if it returns.
  std::shared_ptr<const Window> window_;
};

std::string AtomicProbe::operand_text(const Mnemonic& op, Range operands) const {
  const unsigned each = operands.count / 2;
  const std::string data = slice(operands, 0, each).name();
  const std::string second = slice(operands, each, each).name();
  if (op.has("cmpswap")) return operands.name();
  if (op.has("cmpst")) return second + ", " + data;
  return op.has_any({"cmpstore", "mskor"}) ? data + ", " + second : data;
}

Probe AtomicProbe::write(Dice& dice, const Mnemonic& op) {
  const Output output = contended_ ? kAnyOrder : kExact;
  const unsigned bytes = atomic_.word().bytes();
  const bool returns = op.has("ds") ? op.has("rtn") : op.has("clamp") || dice.one_in(2);
  // A buffer atomic returns into its operand.
  if (returns) returned_ = op.has("buffer") ? "operands" : "old";
  Wave wave(atomic_.chip);
  window_ = open_window(wave, dice, op, {Access::kAtomic, bytes, kDrawn, output});
  const Range operands = wave.registers(
      {"operands", DType::kU32, bytes / 2, kDrawn, returned_ == "operands" ? output : kIgnored});
  const std::string old =
      returned_ == "old" ? wave.registers({"old", DType::kU32, bytes / 4, kNoise, output}).name()
                         : "";
  wave.emit("s_setreg_b32 hwreg({}, 4, 4), {}", wave.spell("HW_REG_MODE", "HW_REG_WAVE_MODE"),
            wave.scalar_operand("denormals", 1).name());
  window_->issue(wave, op, old, operand_text(op, operands),
                 returns && !op.has("ds") ? wave.spell(" sc0", " th:TH_ATOMIC_RETURN") : "");
  return wave.finish([self = *this](Dice& dice, Case& drawn) { self.draw(dice, drawn); });
}

model::Atomic AtomicProbe::atomic_in(const Part& part, State& state) const {
  model::Atomic atomic = atomic_;
  atomic.is_in_lds = part.is_lds;
  atomic.denormals = state["denormals"][0];
  return atomic;
}

void AtomicProbe::draw_lane(Dice& dice, const model::Atomic& atomic, ref::Place word,
                            ref::Place operands, bool is_small) const {
  const ref::Type type = atomic.type;
  const ref::Type whole = atomic.word();
  const auto fill = [&](ref::Place place, bool small) {
    for (unsigned i = 0; i < whole.bits / type.bits; ++i) {
      place.set(
          type, i,
          small ? from_number(type, static_cast<double>(dice.below(4))) : edge_value(dice, type));
    }
  };
  fill(word, is_small);
  fill(operands, is_small);
  if (atomic.op == AtomicOp::kCompareSwap || atomic.op == AtomicOp::kMaskOr) {
    fill(operands + whole.bytes(), is_small);
    if (dice.one_in(2)) operands.set(whole, 1, word.get(whole));
  }
  if (!type.is_float() || is_settled(atomic, word.get(whole), operands.get(whole))) return;
  fill(word, true);
  fill(operands, true);
}

void AtomicProbe::draw(Dice& dice, Case& drawn) const {
  draw_exec(dice, atomic_.chip, drawn);
  drawn.set("denormals", {draw_denormal_mode(dice, atomic_)});
  // With nothing returned to go by, every order of a crowd may have to be tried.
  const unsigned crowd = returned_.empty() ? 4 : lanes_of(atomic_.chip);
  window_->aim(dice, drawn, contended_ ? dice.pick({2U, 3U, crowd}) : 1);
  // A crowd's floats must not lead to an open case in any order.
  const bool is_small = contended_ && (atomic_.type.is_float() || dice.one_in(2));
  const std::vector<Part> parts = window_->parts(drawn, exec_of(drawn));
  const ref::Place operands{drawn["operands"]};
  for (const Part& part : parts) {
    const model::Atomic atomic = atomic_in(part, drawn);
    ref::Memory& memory = drawn[part.array];
    for (std::size_t lane = 0; lane < part.reaches.size(); ++lane) {
      const std::optional<model::Reach>& reach = part.reaches[lane];
      if (!reach || reach->offset >= memory.size()) continue;
      draw_lane(dice, atomic, {memory, reach->offset}, operands + 2 * lane * atomic.word().bytes(),
                is_small);
    }
  }
  if (!contended_) {
    drawn.model = [this, parts](State& state) {
      for (const Part& part : parts)
        apply(atomic_in(part, state), lanes_in(part, state, state), state[part.array]);
    };
    return;
  }
  drawn.judge = [this, parts](State before, State after) -> std::string {
    for (const Part& part : parts) {
      if (!has_order(atomic_in(part, before), lanes_in(part, before, after), before[part.array],
                     after[part.array])) {
        return fmt::format("no order of the lanes explains '{}' and what they got", part.array);
      }
    }
    return "";
  };
}

}  // namespace

Probe lone_atomic(Dice& dice, Chip chip, const Mnemonic& op) {
  return AtomicProbe(chip, op, false).write(dice, op);
}

Probe pair_exchange(Dice& dice, Chip chip, const Mnemonic& op) {
  const model::Payload payload = payload_of(op);
  const unsigned each = payload.registers();
  Wave wave(chip);
  const auto window = open_window(wave, dice, op, {Access::kAtomic, payload.bytes, kNoise, kExact});
  const Range data = wave.registers({"data", DType::kU32, std::size_t{2} * each, kNoise});
  const Range old = wave.registers({"old", DType::kU32, std::size_t{2} * each, kNoise, kExact});
  window->issue(wave, op, old.name(),
                slice(data, 0, each).name() + ", " + slice(data, each, each).name());
  return wave.finish([=](Dice& dice, Case& drawn) {
    draw_exec(dice, chip, drawn);
    window->aim(dice, drawn, 1);
    drawn.model = [=](State& state) {
      const model::Reaches reaches = window->parts(state, exec_of(state))[0].reaches;
      load(payload, state["memory"], reaches, state["old"]);
      store(payload, state["memory"], reaches, state["data"]);
    };
  });
}

Probe lane_count(Dice& dice, Chip chip, const Mnemonic& op) {
  constexpr unsigned kCounters = 16;
  const std::size_t offset = 4 * dice.below(kCounters);
  const int step = op.has("append") ? 1 : -1;
  Wave wave(chip);
  wave.lds({"memory", DType::kU32, kCounters, kDrawn, kExact});
  const Range old = wave.registers({.name = "old", .input = kNoise, .output = kExact});
  wave.emit("s_mov_b32 m0, 0");  // The sources disagree on whether it is added.
  wave.issue(fmt::format("{} {} offset:{}", op.text(), old.name(), offset));
  return wave.finish([=](Dice& dice, Case& drawn) {
    draw_exec(dice, chip, drawn);
    fill_with_edges(dice, ref::kU32, drawn["memory"]);
    drawn.model = [=](State& state) {
      model::count_lanes(exec_of(state), step, {state["memory"], offset}, state["old"]);
    };
  });
}

Probe contended_atomic(Dice& dice, Chip chip, const Mnemonic& op) {
  return AtomicProbe(chip, op, true).write(dice, op);
}

}  // namespace gpusim::hwcheck::amdgcn
