// tcgen05.commit, the waits and the fences. The machine has done each operation at its issue, so
// they only tell the checks what a GPU would have finished.
#include <fmt/core.h>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"
#include "sim/isa/ptx/instructions/bulk_copy.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/tcgen05/operands.h"

namespace gpusim::ptx {
namespace {

struct Commit {
  AddressOperand barrier;
  bool multicast = false;
};

void commit_pipeline(Warp& warp, const Op& op, LaneMask lanes) {
  constexpr unsigned kMask = 1;  // In Op::slots.
  const auto& commit = op.detail<Commit>();
  for (const unsigned lane : EachLane(lanes)) {
    // The machine code takes the low word, so Triton passes a shared address for a generic one.
    const auto address = static_cast<std::uint32_t>(commit.barrier.of(warp, op)[lane]);
    const std::uint64_t barrier = locate_mbarrier(warp, op, lane, address, Space::kClusterShared);
    const LaneMask ranks = commit.multicast ? operand<std::uint16_t>(warp, op, kMask, lane)
                                            : lane_bit(shared_rank(barrier));
    require_multicast_blocks(warp, op, lane, ranks);
    announce(warp, op, {.action = TensorAction::kCommit, .lanes = lane_bit(lane)});
    for (const unsigned rank : EachLane(ranks)) {
      apply(warp, op,
            {.address = kSharedWindow + shared_address(rank, shared_offset(barrier)),
             .lanes = lane_bit(lane),
             .ordering = {Semantics::kRelaxed, Scope::kCluster},
             .arrivals = 1,
             .is_commit = true});
    }
  }
}

template <TensorAction kAction>
void wait_for(Warp& warp, const Op& op, LaneMask lanes) {
  if (!warp.converge(op, lanes)) return;
  for (Observer* observer : warp.observers()) observer->waited_for_tensor_memory(warp, op, kAction);
}

template <bool kBefore>
void fence_threads(Warp& warp, const Op& op, LaneMask lanes) {
  for (Observer* observer : warp.observers())
    observer->fenced_tensor_memory(warp, op, lanes, kBefore);
}

void decode_commit(Decoder& in) {
  decode_cta_group(in);
  const Commit commit{in.address(0, in.space()), in.has("multicast::cluster")};
  if (commit.multicast) in.read(1, Type::kB16);
  in.emit(commit_pipeline, commit);
}

template <Handler kHandler>
void decode_bare(Decoder& in) {
  in.emit(kHandler);
}

}  // namespace

Forms tcgen05_sync_forms() {
  return {
      {"tcgen05.commit" + kCtaGroup +
           " mbarrier::arrive::one {shared::cluster} {multicast::cluster} b64",
       kWithTensorMemory,
       decode_commit,
       {.effect = Effect::kActs, .tensor = TensorAction::kCommit}},
      {"tcgen05.wait::ld sync aligned", kWithTensorMemory,
       decode_bare<wait_for<TensorAction::kLoad>>, kActs},
      {"tcgen05.wait::st sync aligned", kWithTensorMemory,
       decode_bare<wait_for<TensorAction::kStore>>, kActs},
      {"tcgen05.fence::before_thread_sync", kWithTensorMemory, decode_bare<fence_threads<true>>,
       kActs},
      {"tcgen05.fence::after_thread_sync", kWithTensorMemory, decode_bare<fence_threads<false>>,
       kActs},
  };
}

}  // namespace gpusim::ptx
