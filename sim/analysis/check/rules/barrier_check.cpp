#include "sim/analysis/check/rules/barrier_check.h"

#include <fmt/format.h>

#include "sim/core/machine/warp.h"

namespace gpusim::check {

void BarrierCheck::arrived(const Warp& warp, const BarrierArrival& arrival) {
  constexpr Rule kBarrierMismatch{"barrier-mismatch", FindingKind::kDivergence};
  if (!arrival.aligned || !arrival.waits || arrival.warps) return;
  for (const Path& path : warp.paths()) {
    const Op& op = warp.kernel().ops[path.pc];
    const Arrival& first =
        first_arrivals_
            .try_emplace({&warp.block(), arrival.barrier}, Arrival{&warp, &op, path.lanes})
            .first->second;
    if (first.op == &op) continue;
    findings_.add(kBarrierMismatch, warp.kernel(), op, *first.op, [&](Finding& finding) {
      finding.message = fmt::format(
          "the threads of a block meet at barrier {} from different places", arrival.barrier);
      finding.sites = {warp.site(op, path.lanes, "these threads are here"),
                       first.warp->site(*first.op, first.lanes, "while these are here")};
      finding.help =
          "every thread must execute the same __syncthreads(), so move it out of the branch; warps "
          "that run different code on purpose need barrier.sync, or a thread count";
    });
  }
}

}  // namespace gpusim::check
