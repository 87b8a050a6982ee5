#include "sim/analysis/check/rules/barrier_check.h"

#include <fmt/format.h>

#include "sim/core/machine/warp.h"

namespace gpusim::check {

void BarrierCheck::arrived(const Warp& warp, const BarrierArrival& arrival) {
  if (!arrival.aligned || !arrival.waits || arrival.warps) return;
  const auto place_of = [&](const Path& path) {
    return Arrival{&warp, &warp.kernel().ops[path.pc], path.lanes};
  };
  const Arrival leader = place_of(warp.paths().front());
  for (const Path& path : warp.paths()) compare(place_of(path), leader, arrival.barrier);
  compare(leader,
          first_arrivals_.try_emplace({&warp.block(), arrival.barrier}, leader).first->second,
          arrival.barrier);
}

void BarrierCheck::compare(const Arrival& one, const Arrival& first, unsigned barrier) {
  constexpr Rule kBarrierMismatch{"barrier-mismatch", FindingKind::kDivergence};
  constexpr Rule kBarrierInEachRole{"barrier-in-each-role", FindingKind::kDivergence,
                                    Severity::kWarning};
  if (one.op == first.op) return;
  // The hardware counts warps, and does not ask where they are.
  const bool one_warp = one.warp == first.warp;
  findings_.add(
      one_warp ? kBarrierMismatch : kBarrierInEachRole, one.warp->kernel(), *one.op, *first.op,
      [&](Finding& finding) {
        finding.message = fmt::format("the {} meet at barrier {} from different places",
                                      one_warp ? "lanes of a warp" : "warps of a block", barrier);
        finding.sites = {one.warp->site(*one.op, one.lanes, "these threads are here"),
                         first.warp->site(*first.op, first.lanes, "while these are here")};
        finding.help =
            "every thread must execute the same __syncthreads(), so move it out of the branch; "
            "warps "
            "that run different code on purpose need barrier.sync, or a thread count";
      });
}

}  // namespace gpusim::check
