// What the lanes of a warp do together or apart: shuffles, votes, branches, calls and their stacks.
#include "hwcheck/families/families.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/families/packed_arithmetic.h"
#include "hwcheck/fuzz/case.h"
#include "hwcheck/fuzz/edges.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::kWarpSize;

std::string result(Probe& probe, const std::string& name, DType dtype = DType::kU32) {
  return probe.per_thread({name, dtype, 1, kZeros, kExact})[0];
}

/// Draws the lanes that are "active", and their mask of "members".
void draw_members(Dice& dice, Case& drawn) {
  const std::vector<unsigned> active = thread_mask(dice, kWarpSize);
  std::int64_t members = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    members |= std::int64_t{active[lane]} << lane;
  }
  drawn.set("active", active);
  drawn.set("members", {members});
}

/// What a lane reads from one that takes no part is undefined, so all take part.
Probe shuffle(Dice& /*dice*/, const Mnemonic& op) {
  Probe probe;
  const std::string value = probe.per_thread({"a", DType::kU32, 1, kNoise})[0];
  const std::string lane = probe.per_thread({.name = "b", .input = kNoise, .range = {{-2, 34}}})[0];
  const std::string clamp = probe.per_case({"c"})[0];
  const std::string moved = result(probe, "d");
  probe.emit("{} {}|{}, {}, {}, {}, 0xFFFFFFFF;", op.text(), moved, result(probe, "p", DType::kU8),
             value, lane, clamp);
  probe.draw = [](Dice& dice, Case& drawn) {
    const std::int64_t segments = dice.pick({0, 16, 24, 28, 30, 31, 5});
    drawn.set("c", {segments << 8 | dice.between(0, 31)});
  };
  return probe;
}

void reduce_floats(const Mnemonic& op, State& state) {
  std::vector<float> values;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const double value = to_number(ref::kF32, state.of("a", lane).get(ref::kF32));
    if (state["active"][lane] != 0) values.push_back(static_cast<float>(value));
  }
  const ref::Word found = extreme(float_modifiers(op), operation_of(op).value(), values);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (state["active"][lane] != 0) state.of("d", lane).set(ref::kF32, 0, found);
  }
}

/// vote, match, redux and elect.
Probe collective(Dice& dice, const Mnemonic& op) {
  const bool votes = op.has("vote");
  const ref::Type type = votes || op.has("elect") ? ref::kU8 : type_of(op);
  Probe probe;
  const std::string active = probe.predicate("active");
  const std::string members = probe.per_case({"members"})[0];
  std::string operands = result(probe, "d", op.has("pred") ? DType::kU8 : DType::kU32);
  if (op.has("elect") || (op.has("match") && op.has("all")))
    operands += "|" + result(probe, "p", DType::kU8);
  const std::string value = probe.per_thread({"a", unsigned_dtype(type.bits)})[0];
  if (!op.has("elect")) operands += (votes && dice.one_in(2) ? ", !" : ", ") + value;
  probe.emit("@{} {} {}, {};", active, op.text(), operands, members);
  probe.draw = [=](Dice& dice, Case& drawn) {
    draw_members(dice, drawn);
    if (type == ref::kU8) return drawn.set("a", thread_mask(dice, kWarpSize));
    std::vector<ref::Word> values(dice.pick({1, 2, 5, 32}));
    for (ref::Word& each : values) each = edge_value(dice, type);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      drawn.of("a", lane).set(type, 0, dice.pick_from(values));
    if (type == ref::kF32) drawn.model = [op](State& state) { reduce_floats(op, state); };
  };
  return probe;
}

/// Leaves each lane's "way", from 0 to 3, in a register. It is the same in all if `op` says so.
std::string draw_ways(Probe& probe, const Mnemonic& op) {
  const Array way{.name = "way", .input = kNoise, .range = {{0, 3}}};
  probe.per_thread({"v", DType::kU32, 1, kNoise, kExact});
  return op.has("uni") ? probe.per_case(way)[0] : probe.per_thread(way)[0];
}

Probe branch(Dice& /*dice*/, const Mnemonic& op) {
  Probe probe;
  const std::string way = draw_ways(probe, op);
  if (op.has("brx")) {
    probe.emit("WAYS: .branchtargets ADD, SCALE, ADD, DONE; {} {}, WAYS;", op.text(), way);
    probe.emit("ADD: add.u32 %v, %v, 7;\nSCALE: mul.lo.u32 %v, %v, 3;\nDONE:");
  } else {
    probe.emit("AGAIN: mad.lo.u32 %v, %v, 3, {0}; setp.ne.u32 %more, {0}, 0; sub.u32 {0}, {0}, 1;",
               way);
    probe.emit("@%more {} AGAIN;", op.text());
  }
  probe.emit("shfl.sync.bfly.b32 %v, %v, 1, 31, 0xFFFFFFFF;");
  return probe;
}

/// The lanes that are left vote.
Probe leave(Dice& /*dice*/, const Mnemonic& op) {
  Probe probe;
  const std::string seen = probe.global({"seen", DType::kU32, kWarpSize, kZeros, kExact});
  const std::string way = probe.per_thread({.name = "way", .input = kNoise, .range = {{0, 3}}})[0];
  probe.emit("setp.eq.u32 %leaves, {0}, 0; setp.ne.u32 %votes, {0}, 1; @%leaves {1};", way,
             op.text());
  probe.emit("vote.sync.ballot.b32 %ballot, %votes, 0xFFFFFFFF;");
  probe.emit("st.global.b32 [{} + $(lane * 4)], %ballot;", seen);
  return probe;
}

/// A function that passes its argument through a dynamic allocation on its stack.
Probe call(Dice& /*dice*/, const Mnemonic& op) {
  Probe probe;
  probe.emit(".func (.param .b32 out) visit(.param .b32 value, .param .b32 slot) {{");
  probe.emit(".reg .b32 %x, %k; .reg .b64 %stack, %room;");
  probe.emit("ld.param.b32 %x, [value]; ld.param.b32 %k, [slot];");
  probe.emit("stacksave.u64 %stack; alloca.u64 %room, 32, 16;");
  probe.emit("st.local.v4.b32 [%room], {{%x, 1, %k, 3}}; mad.wide.u32 %room, %k, 4, %room;");
  probe.emit("ld.local.b32 %k, [%room]; stackrestore.u64 %stack; mad.lo.u32 %x, %x, 5, %k;");
  probe.emit("st.param.b32 [out], %x; {}; }}", op.text_if("ret", "ret"));
  const std::string way = draw_ways(probe, op);
  probe.emit("{{ .param .b32 value; .param .b32 slot; .param .b32 out;");
  probe.emit("st.param.b32 [value], %v; st.param.b32 [slot], {};", way);
  probe.emit("{} (out), visit, (value, slot); ld.param.b32 %v, [out]; }}",
             op.text_if("call", "call"));
  return probe;
}

bool has_64_bit_addresses(const Mnemonic& op) { return !op.has("u32"); }

/// These change no value.
Probe pause(Dice& /*dice*/, const Mnemonic& op) {
  Probe probe;
  const std::string way = draw_ways(probe, op);
  probe.emit("{} {};", op.text(), op.has("nanosleep") ? way : op.has("pmevent") ? "1" : "");
  return probe;
}

}  // namespace

Family warp_family() {
  return {"warp",
          {{{{"shfl"}}, shuffle},
           {{{"vote", "match", "redux", "elect"}}, collective},
           {{{"bra", "brx.idx"}}, branch},
           {{{"exit"}}, leave},
           {{{"call", "ret", "alloca", "stacksave", "stackrestore"}, has_64_bit_addresses}, call},
           {{{"nanosleep", "pmevent", "griddepcontrol"}}, pause}}};
}

}  // namespace gpusim::hwcheck
