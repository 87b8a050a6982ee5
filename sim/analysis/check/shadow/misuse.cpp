#include "sim/analysis/check/shadow/misuse.h"

#include "sim/core/machine/code_graph.h"

namespace gpusim::check {

std::optional<Misuse> misuse_of(const Probe& probe, const Record& earlier, std::uint64_t word,
                                ByteMask bytes) {
  using Problem = Conflict::Problem;
  const Record& later = probe.record;
  // A product may read rows of padding, whatever they hold.
  if (!may_be_misuse(probe, earlier) || (later.role == Role::kData && later.is_by_tensor_core()))
    return std::nullopt;
  Pairing meeting;
  for (const unsigned byte : EachLane(bytes)) {
    const auto mask = static_cast<ByteMask>(1 << byte);
    const LaneMask mine = later.lanes_touching(word, mask) & probe.view.lanes;
    LaneMask theirs = earlier.lanes_touching(word, mask);
    // In-place kernels with __restrict__ pointers have each thread overwrite what it has read.
    if (earlier.noncoherent && earlier.cluster == later.cluster && earlier.warp == later.warp)
      theirs &= ~mine;
    if (mine == 0 || theirs == 0) continue;
    meeting = {meeting.earlier | theirs, meeting.later | mine,
               static_cast<ByteMask>(meeting.bytes | mask)};
  }
  if (meeting.earlier == 0) return std::nullopt;
  if (!earlier.noncoherent)
    return Misuse{later.noncoherent ? Problem::kNoncoherent : Problem::kOnMbarrier, meeting};
  const Kernel& kernel = probe.warp.kernel();
  const CodeGraph& graph = CodeGraph::of(kernel);
  const Pc load = kernel.pc_of(*earlier.op);
  // All threads of the toolkit's in-place algorithms take one path, so there it is enough that the
  // value is used before the last barrier on the way to any store.
  const bool may_move = graph.outlasts_synchronisation(load) &&
                        !(kernel.origin_of(*earlier.op).author == Author::kToolkit &&
                          graph.is_used_before_flags(load));
  return Misuse{may_move ? Problem::kNoncoherent : Problem::kConsumedFirst, meeting};
}

}  // namespace gpusim::check
