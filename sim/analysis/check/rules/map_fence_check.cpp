#include "sim/analysis/check/rules/map_fence_check.h"

#include <fmt/format.h>

#include "sim/analysis/check/explain/conflict.h"
#include "sim/core/machine/describe.h"
#include "sim/isa/tensor_map/limits.h"

namespace gpusim::check {
namespace {

constexpr Rule kNarrowTensormapFence{"narrow-tensormap-fence", FindingKind::kProxyFence,
                                     Severity::kWarning};
constexpr Rule kUnacquiredTensormap{"unacquired-tensormap", FindingKind::kProxyFence,
                                    Severity::kWarning};

constexpr Rule kRewrittenTensormap{"missing-tensormap-fence", FindingKind::kProxyFence};

void report_unacquired(Findings& findings, const InFlight& flight, bool is_rewritten) {
  const Warp& warp = *flight.warp;
  const Rule& rule = is_rewritten ? kRewrittenTensormap : kUnacquiredTensormap;
  findings.add(rule, warp.kernel(), *flight.op, *flight.op, [&](Finding& finding) {
    finding.message = fmt::format("the tensor map at {} {}, and this block has not acquired it",
                                  describe_address(warp, flight.transfer.descriptor),
                                  is_rewritten ? "has changed since an earlier launch used it"
                                               : "was written before the launch");
    finding.sites = {warp.site(*flight.op, flight.lanes, "this copy")};
    finding.help =
        "pass the map as a __grid_constant__ parameter, or execute "
        "fence.proxy.tensormap::generic.acquire.sys on it in each block";
  });
}

}  // namespace

void MapFenceCheck::fenced(const Warp& warp, const Home& home, const Op& op, LaneMask lanes,
                           const Fence& fence) {
  Widest& widest = widest_[{home.cluster, home.rank, fence.address}];
  if (fence.ordering.scope >= widest.scope)
    widest = {fence.ordering.scope, &op, warp.index(), lanes};
}

const MapFenceCheck::Widest* MapFenceCheck::find(const Home& home, std::uint64_t address) const {
  const auto found = widest_.find({home.cluster, home.rank, address});
  return found != widest_.end() ? &found->second : nullptr;
}

void MapFenceCheck::used(const InFlight& flight, const Home& home, const Record* write) {
  const Warp& warp = *flight.warp;
  const LaunchContext& launch = warp.cluster().launch();
  const Widest* acquire = find(home, flight.transfer.descriptor);
  const std::uint64_t address = flight.transfer.descriptor;
  const auto [rewritten, is_new] = rewritten_.try_emplace(address);
  if (is_new || write != nullptr) {
    const Allocation& holder = *launch.memory.find(address);
    rewritten->second |= ledger_.map_has_changed(
        address, holder.bytes.subspan(address - holder.address, tensor_map::kMapBytes));
  }
  // A hand-written launch gets its maps from gpusim, in place of parameters.
  if (write == nullptr && acquire == nullptr && !launch.config.hand_written)
    report_unacquired(findings_, flight, rewritten->second);
  // If the writer's block releases nothing, the fences lie further along the way.
  const Widest* release = write != nullptr ? find(write->home(), 0) : nullptr;
  if (release == nullptr || acquire == nullptr) return;
  const Scope distance = home.distance_to(write->home());
  for (const auto& [fence, block] : {std::pair(release, write->home()), std::pair(acquire, home)}) {
    if (fence->scope >= distance) continue;
    const Op& op = *fence->op;
    const Site site = launch.kernel.site(launch.kernel.pc_of(op),
                                         launch.block_position(block.cluster, block.rank),
                                         fence->warp, fence->lanes, "this fence");
    findings_.add(kNarrowTensormapFence, launch.kernel, op, op, [&](Finding& finding) {
      finding.message = fmt::format(
          "the scope of a tensormap fence does not hold both the writer and the user of the map at "
          "{}",
          describe_address(warp, flight.transfer.descriptor));
      finding.sites = {site, site_of(launch, *write, write->lanes, "the write"),
                       warp.site(*flight.op, flight.lanes, "the use")};
      finding.help = fmt::format("give both fences the scope .{}",
                                 distance == Scope::kCluster ? "cluster" : "gpu");
    });
  }
}

}  // namespace gpusim::check
