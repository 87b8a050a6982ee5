#include "sim/analysis/check/rules/lifetime_check.h"

#include <fmt/core.h>

#include "sim/core/machine/cluster.h"

namespace gpusim::check {
namespace {

constexpr Rule kUnorderedPair{"unordered-pair", FindingKind::kTensorMemory};
constexpr Rule kLateAllocation{"late-allocation", FindingKind::kTensorMemory};

unsigned peer_of(const Warp& warp) { return warp.block().rank() ^ 1; }

std::string describe_peer(const Warp& warp) {
  return describe(warp.cluster().block(peer_of(warp)).position());
}

}  // namespace

bool LifetimeCheck::Step::follows(const Step& earlier, ClusterOrder& order) const {
  return warp == earlier.warp || order.of(*warp).views().front().known[kExecuted].known_lanes(
                                     earlier.warp->index_in_cluster(), earlier.epoch) != 0;
}

// The machine reports the wrong order when it happens. This finds where only luck avoided it.
void LifetimeCheck::check_unordered_allocations(Findings& findings, ClusterOrder& order,
                                                const Step& own) const {
  for (const auto& entry : allocations_) {
    const Step& earlier = entry.second;
    if (entry.first.first != own.warp->block().rank() || earlier.columns <= own.columns ||
        own.follows(earlier, order))
      continue;
    findings.add(kLateAllocation, own.warp->kernel(), *earlier.op, *own.op, [&](Finding& finding) {
      finding.message = fmt::format(
          "an allocation of {} columns may come after another warp has {}", earlier.columns,
          own.columns == 0 ? "given up the right to allocate"
                           : fmt::format("allocated {}", own.columns));
      finding.sites = {earlier.site("this allocation"), own.site("may come after this")};
      finding.help = "let one warp execute both, or put a barrier between them";
    });
  }
}

void LifetimeCheck::check_peer_has_started(Findings& findings, ClusterOrder& order,
                                           const Step& own) {
  if (order.knows_of_block(order.of(*own.warp), kAllLanes, peer_of(*own.warp))) return;
  findings.add(kUnorderedPair, own.warp->kernel(), *own.op, *own.op, [&](Finding& finding) {
    finding.message =
        fmt::format("the pair allocates tensor memory, but nothing shows that block {} has started",
                    describe_peer(*own.warp));
    finding.sites = {own.site("this allocation")};
    finding.help = "execute a cluster barrier (cluster.sync()) before tcgen05.alloc.cta_group::2";
  });
}

void LifetimeCheck::check_peer_has_allocated(Findings& findings, ClusterOrder& order,
                                             const Step& own, unsigned column) const {
  const auto allocation = allocations_.find({peer_of(*own.warp), column});
  if (allocation == allocations_.end() || own.follows(allocation->second, order)) return;
  const Step& theirs = allocation->second;
  findings.add(kUnorderedPair, own.warp->kernel(), *own.op, *theirs.op, [&](Finding& finding) {
    finding.message = fmt::format(
        "the pair frees tensor memory, but block {} may not have finished allocating it",
        describe_peer(*own.warp));
    finding.sites = {own.site("this deallocation"), theirs.site("the other block's allocation")};
    finding.help =
        "before tcgen05.dealloc.cta_group::2, put a cluster barrier (cluster.sync()), or an "
        "mbarrier arrival and wait in each direction";
  });
}

void LifetimeCheck::check(Findings& findings, ClusterOrder& order, const Warp& warp, const Op& op,
                          const TensorOperation& operation) {
  if (operation.action == TensorAction::kRelinquish)
    return check_unordered_allocations(findings, order, {&warp, &op});
  const bool is_pair = operation.partner != nullptr;
  const unsigned column = cell_at(operation.writes.front().start.address).column;
  for (Step own : {Step{&warp, &op}, Step{operation.partner, operation.partner_op}}) {
    if (own.warp == nullptr) continue;
    if (operation.action == TensorAction::kFree) {
      if (is_pair) check_peer_has_allocated(findings, order, own, column);
      continue;
    }
    own.epoch = order.of(*own.warp).epoch();
    own.columns = operation.columns;
    check_unordered_allocations(findings, order, own);
    allocations_.insert_or_assign({own.warp->block().rank(), column}, own);
    if (is_pair) check_peer_has_started(findings, order, own);
  }
}

}  // namespace gpusim::check
