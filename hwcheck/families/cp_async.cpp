// Sequences of cp.async, commits and waits. A lane reads a copy as soon as a wait guarantees it.
#include "hwcheck/families/families.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/families/sync.h"
#include "hwcheck/fuzz/edges.h"
#include "ref/async_copy.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::kWarpSize;

constexpr unsigned kSourceBytes = 1024;
constexpr unsigned kStageBytes = 512;

struct Copy {
  enum Source { kWhole, kSourceSize, kIgnoreSource };

  unsigned index = 0;
  unsigned size = 4;
  Source source = kWhole;

  std::string array(std::string_view name) const {
    return fmt::format("{}_{}", name, char('a' + index));
  }
  void emit(Probe& probe, const Mnemonic& op) const;
  void emit_read(Probe& probe) const;
  void draw(Dice& dice, Case& drawn) const;
  void apply(State& state) const;
};

void Copy::emit(Probe& probe, const Mnemonic& op) const {
  probe.shared({array("stage"), DType::kU32, kStageBytes / 4, kNoise, kExact});
  const std::string to = probe.per_thread({array("to")})[0];
  const std::string from = probe.per_thread({array("from")})[0];
  const std::string active = probe.predicate(array("active"));
  std::string extra;
  if (source == kSourceSize) extra = ", " + probe.per_thread({array("kept")})[0];
  if (source == kIgnoreSource) extra = ", " + probe.predicate(array("ignores"));
  extra += cache_policy(probe, op);
  probe.emit("add.u32 {0}, {0}, {1}; mad.wide.u32 %address, {2}, 1, %source;", to, array("stage"),
             from);
  // With a cache hint, ptxas 13.0 emits an illegal instruction if it can fold the stage's address
  // into the copy. This changes no value, and keeps it from that.
  if (op.has("L2::cache_hint")) probe.emit("min.u32 {0}, {0}, 0x7FFFFFFF;", to);
  probe.emit("@{} {} [{}], [%address], {}{};", active, op.text(), to, size, extra);
}

void Copy::emit_read(Probe& probe) const {
  const Registers seen = probe.per_thread({array("seen"), DType::kU32, 1, kZeros, kExact});
  probe.emit("@%{} ld.shared.b32 {}, [%{}+{}];", array("active"), seen[0], array("to"), size - 4);
}

void Copy::draw(Dice& dice, Case& drawn) const {
  std::vector<unsigned> from =
      slot_offsets(dice, kWarpSize, kSourceBytes / size, size, dice.pick({1U, 4U}));
  for (unsigned lane = 0; lane < kWarpSize && source != kWhole; ++lane) {
    const unsigned kept = source == kSourceSize ? dice.between(0, size) : dice.pick({size, 0U});
    if (source == kSourceSize) drawn.of(array("kept"), lane).set(ref::kU32, 0, kept);
    if (source == kIgnoreSource) drawn[array("ignores")][lane] = kept == 0;
    // A source that is not read need not be the case's own.
    if (kept == 0) from[lane] += kSourceBytes;
  }
  drawn.set(array("from"), from);
  drawn.set(array("to"), slot_offsets(dice, kWarpSize, kStageBytes / size, size));
  drawn.set(array("active"), thread_mask(dice, kWarpSize));
}

void Copy::apply(State& state) const {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (state[array("active")][lane] == 0) continue;
    const auto operand = [&](std::string_view name) -> unsigned {
      return state.of(array(name), lane).get(ref::kU32);
    };
    unsigned kept = source == kSourceSize ? operand("kept") : size;
    if (source == kIgnoreSource && state[array("ignores")][lane] != 0) kept = 0;
    const ref::Place to{state[array("stage")], operand("to")};
    ref::cp_async(to, {state["source"], operand("from")}, size, kept);
    ref::load(ref::kB32, 1, to + (size - 4), ref::kB32, state.of(array("seen"), lane));
  }
}

/// Covers all copies, committed or not.
void emit_ending(Probe& probe, const Mnemonic& op) {
  if (!op.has("mbarrier")) return probe.emit("cp.async.wait_all;");
  watch_for_timeouts(probe);
  probe.shared({"full", DType::kU64, 1, kZeros});
  probe.emit("@$(tid == 0) mbarrier.init.shared.b64 [full], {};", kWarpSize);
  synchronize(probe);
  probe.emit("{} [full];", op.text());
  if (!op.has("noinc")) probe.emit("mbarrier.arrive.shared.b64 _, [full];");
  probe.emit("{}", wait_code("full", 0));
}

Probe sequence(Dice& dice, const Mnemonic& op) {
  const bool tests_copy = op.has("global");
  const bool tests_group = op.has_any({"commit_group", "wait_group"});
  Probe probe;
  probe.global({"source", DType::kU32, kSourceBytes / 4, kNoise});
  std::vector<Copy> copies(dice.between(1, 4));
  ref::CommitGroups groups;
  const auto read = [&](unsigned pending) {
    for (const unsigned copy : groups.wait(pending)) copies[copy].emit_read(probe);
  };
  for (unsigned index = 0; index < copies.size(); ++index) {
    const Mnemonic copy_op = tests_copy && index == 0 ? op : spell(dice, {{"cp.async"}});
    copies[index] = {index, copy_op.has("cg") ? 16 : dice.pick({4U, 8U, 16U}),
                     dice.pick({Copy::kWhole, Copy::kSourceSize, Copy::kIgnoreSource})};
    copies[index].emit(probe, copy_op);
    groups.issue(index);
    // A group may be empty.
    for (unsigned commits = dice.between(tests_group ? 1 : 0, 2); commits > 0; --commits) {
      probe.emit("cp.async.commit_group;");
      groups.commit();
    }
    if (!tests_group && !dice.one_in(2)) continue;
    const unsigned pending = dice.below(3);
    probe.emit("cp.async.wait_group {};", pending);
    read(pending);
  }
  emit_ending(probe, op);
  groups.commit();
  read(0);

  probe.capacity = 1024;
  probe.draw = [copies](Dice& dice, Case& drawn) {
    for (const Copy& copy : copies) copy.draw(dice, drawn);
    drawn.model = [copies](State& state) {
      for (const Copy& copy : copies) copy.apply(state);
    };
  };
  return probe;
}

}  // namespace

Family cp_async_family() {
  return {"cp-async",
          {{{{"cp.async", "cp.async.commit_group", "cp.async.wait_group", "cp.async.wait_all",
              "cp.async.mbarrier.arrive"}},
            sequence}}};
}

}  // namespace gpusim::hwcheck
