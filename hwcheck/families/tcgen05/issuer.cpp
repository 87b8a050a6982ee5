#include "hwcheck/families/tcgen05/issuer.h"

#include "hwcheck/families/sync.h"
#include "ref/mbarrier.h"

namespace gpusim::hwcheck::tcgen05 {

Issuer::Issuer(Probe& probe, Dice& dice, const Allocation& allocation,
               const std::vector<std::string>& instructions)
    : commit_(allocation.spelling(dice, "tcgen05.commit")),
      group_(allocation.group()),
      blocks_(allocation.blocks()) {
  watch_for_timeouts(probe);
  probe.shared({"done", DType::kU64, 1, Input::kZeros});
  probe.emit("@$(tid == 0) mbarrier.init.shared.b64 [done], 1;\nfence.proxy.async;");
  Allocation::hand_over(probe);

  const std::string receivers = probe.per_case({"receivers"})[0];
  std::string operands = "[done]";
  if (commit_.has("multicast::cluster")) {
    probe.emit("cvt.u16.u32 %block_mask, {};", receivers);
    operands += ", %block_mask";
  } else if (blocks_ > 1) {
    probe.emit("bfind.u32 %receiver, {};", receivers);
    probe.emit("{}", commit_.has("shared::cluster")
                         ? "mov.u32 %to, done; mapa.shared::cluster.u32 %to, %to, %receiver;"
                         : "mapa.u64 %to, done, %receiver;");
    operands = "[%to]";
  }
  probe.emit("setp.ne.u32 %idles, {}, $({} * {} + tid); @%idles bra ISSUED;",
             probe.per_case({"issuer"})[0], probe.rank(), kThreads);
  for (const std::string& instruction : instructions) probe.emit("{};", instruction);
  probe.emit("{} {};", commit_.text(), operands);

  probe.emit("ISSUED: and.b32 %own, {}, $(1 << {});", receivers, probe.rank());
  probe.emit("setp.eq.u32 %idles, %own, 0; @%idles bra WAITED;\n{}", wait_code("done", 0));
  probe.emit("WAITED:");
  Allocation::hand_over(probe);
  const Registers arrived =
      probe.per_thread({"arrived", DType::kU8, 1, Input::kZeros, Output::kExact});
  probe.emit("mbarrier.test_wait.parity.shared.b64 {}, [done], 0;", arrived[0]);
}

unsigned Issuer::draw(Dice& dice, Case& drawn) const {
  const unsigned block = group_ * dice.below(blocks_ / group_);
  drawn.set("issuer", {block * kThreads + dice.between(0, kThreads - 1)});
  drawn.set("receivers", {commit_.has("multicast::cluster") ? dice.between(1, (1 << blocks_) - 1)
                                                            : 1 << dice.below(blocks_)});
  return block;
}

void Issuer::model(State& state) const {
  const ref::Word receivers = state.of("receivers", 0).get(ref::kU32);
  for (unsigned block = 0; block < blocks_; ++block) {
    ref::Mbarrier done(1);
    if ((receivers >> block & 1) != 0) done.arrive(1);
    std::fill_n(&state["arrived"][std::size_t{block} * kThreads], kThreads,
                done.test_wait_parity(0));
  }
}

}  // namespace gpusim::hwcheck::tcgen05
