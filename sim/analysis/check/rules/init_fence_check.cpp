#include "sim/analysis/check/rules/init_fence_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/machine/describe.h"
#include "sim/core/machine/warp.h"

namespace gpusim::check {

void InitFenceCheck::initialised(const Warp& warp, const WarpOrder& order, const Op& op,
                                 LaneMask lanes, std::uint64_t address) {
  inits_[&warp.cluster()][address] = {&warp, &op, {{order.actor(), order.epoch()}, lanes}};
}

void InitFenceCheck::fenced(const Warp& warp, const WarpOrder& order, LaneMask lanes) {
  for (auto& entry : inits_[&warp.cluster()]) {
    Init& init = entry.second;
    const auto follows_it = [&](const View& view) {
      return (view.lanes & lanes) != 0 &&
             (init.warp == &warp || init.event.is_known(view, kExecuted));
    };
    if (!init.fence && std::any_of(order.views().begin(), order.views().end(), follows_it))
      init.fence = {{order.actor(), order.epoch()}, lanes};
  }
}

void InitFenceCheck::used(const Warp& warp, const WarpOrder& order, const Op& op, LaneMask lanes,
                          std::uint64_t address) {
  constexpr Rule kMissingInitFence{"missing-mbarrier-init-fence", FindingKind::kMbarrier,
                                   Severity::kWarning};
  const auto& inits = inits_[&warp.cluster()];
  const auto found = inits.find(address);
  if (found == inits.end() || found->second.warp == &warp) return;
  const Init& init = found->second;
  for (const View& view : order.views()) {
    if ((view.lanes & lanes) == 0 || init.event.is_known(view, kVisible) ||
        !init.event.is_known(view, kExecuted) ||
        (init.fence &&
         (init.fence->moment.actor == order.actor() || init.fence->is_known(view, kExecuted)))) {
      continue;
    }
    return findings_.add(
        kMissingInitFence, warp.kernel(), *init.op, *init.op, [&](Finding& finding) {
          finding.message = fmt::format(
              "only relaxed synchronisation stands between the init of the mbarrier at {} and its "
              "use",
              describe_address(warp, address));
          finding.sites = {init.warp->site(*init.op, init.event.lanes, "nothing releases this"),
                           warp.site(op, view.lanes & lanes, "to this use")};
          finding.help = "after the mbarrier.init, put fence.mbarrier_init.release.cluster";
        });
  }
}

}  // namespace gpusim::check
