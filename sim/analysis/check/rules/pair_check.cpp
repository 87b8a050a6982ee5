#include "sim/analysis/check/rules/pair_check.h"

#include <fmt/core.h>

#include "sim/core/machine/cluster.h"

namespace gpusim::check {
namespace {

constexpr Rule kUnorderedPair{"unordered-pair", FindingKind::kTensorMemory};

}  // namespace

void PairCheck::check(Findings& findings, ClusterOrder& order, const Warp& warp, const Op& op,
                      const TensorOperation& operation) {
  const unsigned column = cell_at(operation.writes.front().start.address).column;
  const std::array<Step, 2> both{{{&warp, &op}, {operation.partner, operation.partner_op}}};
  for (const Step& own : both) {
    WarpOrder& mine = order.of(*own.warp);
    const unsigned peer = own.warp->block().rank() ^ 1;
    const std::string peers_name = describe(warp.cluster().block(peer).position());
    if (operation.action == TensorAction::kAllocate) {
      allocations_[{own.warp->block().rank(), column}] = {own.warp, own.op, mine.epoch()};
      if (order.knows_of_block(mine, kAllLanes, peer)) continue;
      findings.add(kUnorderedPair, warp.kernel(), *own.op, *own.op, [&](Finding& finding) {
        finding.message = fmt::format(
            "the pair allocates tensor memory, but nothing shows that block {} has started",
            peers_name);
        finding.sites = {own.warp->site(*own.op, own.warp->live(), "this allocation")};
        finding.help =
            "execute a cluster barrier (cluster.sync()) before tcgen05.alloc.cta_group::2";
      });
      continue;
    }
    const auto allocation = allocations_.find({peer, column});
    if (allocation == allocations_.end()) continue;
    const Step& theirs = allocation->second;
    const Moment moment{theirs.warp->index_in_cluster(), theirs.epoch};
    if (known_lanes(mine.views().front().known[kExecuted].own, moment) != 0) continue;
    findings.add(kUnorderedPair, warp.kernel(), *own.op, *theirs.op, [&](Finding& finding) {
      finding.message = fmt::format(
          "the pair frees tensor memory, but block {} may not have finished allocating it",
          peers_name);
      finding.sites = {
          own.warp->site(*own.op, own.warp->live(), "this deallocation"),
          theirs.warp->site(*theirs.op, first_lanes(warp.width()), "the other block's allocation")};
      finding.help =
          "before tcgen05.dealloc.cta_group::2, put a cluster barrier (cluster.sync()), or an "
          "mbarrier arrival and wait in each direction";
    });
  }
}

}  // namespace gpusim::check
