// Cluster launch control.
#include "ref/launch_control.h"

#include "hwcheck/families/families.h"
#include "hwcheck/families/sync.h"

namespace gpusim::hwcheck {
namespace {

/// Counts, for each thread, that the tile of the cluster whose first block is %first has been done.
void emit_tile(Probe& probe) {
  probe.emit("mov.u64 %at, visits; add.u32 %word, %first, $({});", probe.rank());
  probe.emit("mad.lo.u32 %word, %word, {}, $(tid); mad.wide.u32 %at, %word, 4, %at;",
             probe.block_threads());
  probe.emit("mad.lo.u32 %visit, %late, 256, 1; red.global.add.u32 [%at], %visit;");
}

/// Each case is a tile, and each cluster asks for a few more. Whichever requests succeed, every
/// tile must be done once.
Probe cancelling(Dice& dice, const Mnemonic& op) {
  const bool is_generic = !op.has("shared::cta");
  Probe probe(ref::kWarpSize, op.has("multicast::cluster::all") ? dice.pick({2U, 1U, 4U}) : 1);
  probe.declare({"visits", DType::kU32, probe.threads(), Input::kZeros, Output::kExact});
  probe.shared({"answer", DType::kU32, 4, Input::kZeros});
  probe.shared({"answered", DType::kU64, 1, Input::kZeros});
  probe.emit(".reg .b128 %answer; mov.u32 %late, 0; mov.u32 %first, $(block - {});", probe.rank());
  probe.emit("@$(tid == 0) mbarrier.init.shared.b64 [answered], 1;");
  if (is_generic) probe.emit("cvta.shared.u64 %to, answer; cvta.shared.u64 %signal, answered;");
  const std::int64_t asker = dice.between(0, probe.blocks() - 1);
  const std::int64_t requests = dice.between(1, 6);
  for (unsigned request = 0; request < requests; ++request) {
    probe.emit("@$(tid == 0) mbarrier.arrive.expect_tx.shared.b64 _, [answered], 16;");
    probe.emit("fence.proxy.async;");
    synchronize(probe);
    probe.emit("@$(tid == 0 && {} == {}) {} {};", probe.rank(), asker, op.text(),
               is_generic ? "[%to], [%signal]" : "[answer], [answered]");
    probe.emit("{}", wait_code("answered", request % 2));
    emit_tile(probe);
    probe.emit("ld.shared.b128 %answer, [answer];");
    probe.emit("clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %more, %answer;");
    probe.emit("@!%more bra DONE;");
    probe.emit("clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %first, %answer;");
    probe.emit("bar.sync 0;");
  }
  emit_tile(probe);
  probe.emit("DONE:");
  synchronize(probe);
  // Only a grid that outnumbers the resident blocks has any to cancel.
  probe.capacity = 8192 / probe.blocks();
  probe.draw = [threads = probe.threads()](Dice&, Case& drawn) {
    drawn.model = [=](State& state) { state.set("visits", std::vector<unsigned>(threads, 1)); };
  };
  return probe;
}

Probe query(Dice& /*dice*/, const Mnemonic& op) {
  const bool tests = op.has("is_canceled");
  const unsigned first_axis = op.has("get_first_ctaid::z")   ? 2
                              : op.has("get_first_ctaid::y") ? 1
                                                             : 0;
  const unsigned count = op.has("v4") ? 3 : 1;
  Probe probe;
  const Registers halves = probe.per_thread({"half", DType::kU64, 2, Input::kNoise});
  Registers result = probe.per_thread(
      {"d", tests ? DType::kU8 : DType::kU32, count, Input::kZeros, Output::kExact});
  if (op.has("v4")) result.names.emplace_back("_");
  probe.emit(".reg .b128 %answer; mov.b128 %answer, {};", halves.braced());
  probe.emit("{} {}, %answer;", op.text(), result.operand());
  probe.draw = [=](Dice&, Case& drawn) {
    drawn.model = [=](State& state) {
      for (unsigned thread = 0; thread < ref::kWarpSize; ++thread) {
        const ref::Place answer = state.of("half", thread);
        if (tests) state["d"][thread] = ref::is_canceled(answer) ? 1 : 0;
        for (unsigned i = 0; !tests && i < count; ++i)
          state.of("d", thread).set(ref::kU32, i, ref::first_ctaid(answer, first_axis + i));
      }
    };
  };
  return probe;
}

}  // namespace

Family launch_control_family() {
  return {"launch-control",
          {{{{"clusterlaunchcontrol.try_cancel"}}, cancelling},
           {{{"clusterlaunchcontrol.query_cancel"}}, query}}};
}

}  // namespace gpusim::hwcheck
