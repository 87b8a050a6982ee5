// Block barriers and fences, each ordering an exchange through shared memory.
#include "ref/barrier.h"

#include <algorithm>

#include "hwcheck/families/families.h"
#include "hwcheck/fuzz/case.h"
#include "hwcheck/fuzz/edges.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::kWarpSize;

/// Each thread that takes part stores its "v"; each that waits then loads its sender's.
struct Exchange {
  unsigned warps = 1;
  bool whole_block = true;  ///< Then the instruction gives no thread count.
  bool some_arrive = false;
  bool negates = false;
  std::optional<ref::BarrierReduction> reduction;

  enum Role : unsigned { kWaits, kArrives, kAbsent };

  void emit_before(Probe& probe) const;
  void emit_after(Probe& probe) const;
  void draw(Dice& dice, Case& drawn) const;
  void apply(State& state) const;
};

void Exchange::emit_before(Probe& probe) const {
  probe.shared({"mail", DType::kU32, probe.threads(), kZeros});
  probe.per_thread({"v", DType::kU32, 1, kNoise, kExact});
  probe.per_thread({"role"});
  probe.per_thread({"sender"});
  probe.emit("setp.eq.u32 %waits, %role, {}; setp.eq.u32 %arrives, %role, {};", +kWaits, +kArrives);
  probe.emit("st.shared.b32 [mail + $(tid * 4)], %v;");
}

void Exchange::emit_after(Probe& probe) const {
  probe.emit("mad.lo.u32 %sender, %sender, 4, mail; @%waits ld.shared.b32 %v, [%sender];");
  probe.capacity /= warps;
  probe.draw = [exchange = *this](Dice& dice, Case& drawn) { exchange.draw(dice, drawn); };
}

void Exchange::draw(Dice& dice, Case& drawn) const {
  const unsigned waiter = dice.below(warps);
  std::vector<unsigned> roles;
  std::vector<unsigned> present;
  for (unsigned warp = 0; warp < warps; ++warp) {
    Role role = dice.pick({kWaits, some_arrive ? kArrives : kWaits, kAbsent});
    if (some_arrive && warp == (waiter + 1) % warps) role = kArrives;
    if (whole_block || warp == waiter) role = kWaits;
    roles.insert(roles.end(), kWarpSize, role);
    if (role != kAbsent) present.push_back(warp);
  }
  std::vector<unsigned> senders = slot_offsets(dice, roles.size(), present.size() * kWarpSize, 1);
  for (unsigned& sender : senders)
    sender = present[sender / kWarpSize] * kWarpSize + sender % kWarpSize;
  drawn.set("role", roles);
  drawn.set("sender", senders);
  if (!whole_block) {
    // Barrier 0 is left to the code around the probe.
    drawn.set("barrier",
              {dice.between(1, 15), static_cast<std::int64_t>(present.size() * kWarpSize)});
  }
  if (reduction) drawn.set("vote", thread_mask(dice, roles.size()));
  drawn.model = [exchange = *this](State& state) { exchange.apply(state); };
}

void Exchange::apply(State& state) const {
  State before = state;
  const auto word = [&](const char* array, unsigned thread) {
    return before.of(array, thread).get(ref::kU32);
  };
  std::vector<bool> votes;
  for (unsigned thread = 0; reduction && thread < warps * kWarpSize; ++thread) {
    if (word("role", thread) != kAbsent) votes.push_back((state["vote"][thread] != 0) != negates);
  }
  for (unsigned thread = 0; thread < warps * kWarpSize; ++thread) {
    if (word("role", thread) != kWaits) continue;
    state.of("v", thread).set(ref::kU32, 0, word("v", word("sender", thread)));
    if (!reduction) continue;
    const ref::Type type = reduction == ref::BarrierReduction::kPopc ? ref::kU32 : ref::kU8;
    state.of("d", thread).set(type, 0, reduce_predicates(*reduction, votes));
  }
}

Probe barrier(Dice& dice, const Mnemonic& op) {
  using enum ref::BarrierReduction;
  Exchange exchange{.warps = static_cast<unsigned>(dice.between(2, 6)),
                    .whole_block = !dice.one_in(2) && !op.has("arrive"),
                    .some_arrive = op.has("arrive"),
                    .negates = dice.one_in(2)};
  if (op.has("red")) exchange.reduction = op.has("popc") ? kPopc : op.has("and") ? kAnd : kOr;
  Probe probe(exchange.warps * kWarpSize);
  exchange.emit_before(probe);
  std::string operands = std::to_string(dice.between(0, 15));
  if (!exchange.whole_block) {
    const Registers drawn = probe.per_case({"barrier", DType::kU32, 2});
    operands = drawn[0] + ", " + drawn[1];
  }
  if (exchange.reduction) {
    const std::string vote = probe.predicate("vote");
    const Registers result =
        probe.per_thread({"d", op.has("popc") ? DType::kU32 : DType::kU8, 1, kZeros, kExact});
    operands = fmt::format("{}, {}, {}{}", result[0], operands, exchange.negates ? "!" : "", vote);
  }
  if (exchange.some_arrive) probe.emit("@%arrives {} {};", op.text(), operands);
  probe.emit("@%waits {} {};", exchange.some_arrive ? "barrier.sync" : op.text(), operands);
  exchange.emit_after(probe);
  return probe;
}

/// A fence has no value to compare, and must only leave the exchange as it is. What fences order is
/// the subject of the litmus runs.
Probe fence(Dice& /*dice*/, const Mnemonic& op) {
  const Exchange exchange;
  Probe probe;
  exchange.emit_before(probe);
  if (op.has("warp")) {
    probe.emit("{} 0xFFFFFFFF;", op.text());
  } else {
    probe.emit("{0}; bar.sync 0; {0};", op.text());
  }
  exchange.emit_after(probe);
  return probe;
}

bool has_no_operand(const Mnemonic& op) { return !op.has("tensormap::generic"); }

}  // namespace

Family barrier_family() {
  return {
      "barrier",
      {{{{"bar", "barrier"}}, barrier},
       {{{"bar.warp", "fence", "fence.proxy", "membar", "membar.proxy"}, has_no_operand}, fence}}};
}

}  // namespace gpusim::hwcheck
