// Codes for the fences between the generic, async and tensormap proxies.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kProxyCodes{
    CodeEntry{
        .code = "missing-proxy-fence",
        .kind = FindingKind::kProxyFence,
        .summary = "No proxy fence stands between an ordinary access and a bulk copy or wgmma",
        .meaning =
            "Bulk and tensor (TMA) copies and wgmma reach memory by another path than ordinary "
            "loads and stores: the async proxy. Barriers order threads but not these paths, and "
            "wgmma.fence covers only registers, so the operation may miss a write. A copy may also "
            "overwrite what a load has yet to read, if the load's value is first used after the "
            "barrier. A fence in another block does not help such a load.",
        .on_hardware =
            "A store drains within a few cycles, and a barrier usually takes longer. "
            "Stores that queue behind bank conflicts do not make it in time. Nor do loads: on an "
            "H100, most of those in the litmus tests `refill` read the next tile.",
        .repair = "Execute fence.proxy.async between the access and the operation: in each thread "
                  "before the barrier, or in an issuing thread of the same block after it.",
        .example = {.diff = R"(
  .shared .align 16 .b8 tile[16];
  st.shared.v4.u32 [tile], {1, 2, 3, 4};
+ fence.proxy.async;
  cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 16;
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group 0;
)"}},

    CodeEntry{
        .code = "missing-tensormap-fence",
        .kind = FindingKind::kProxyFence,
        .summary = "A tensor map is changed and then used with no tensormap fence",
        .meaning = "Tensor copies read their map through a cache of its own, the tensormap proxy. "
                   "After a kernel has written to a map, a copy may still see the old one, unless "
                   "the writer releases and the user acquires across that proxy.",
        .on_hardware = "The first use of a map misses that cache and so reads the new bytes. The "
                       "old ones appear when a map is used, changed and used again.",
        .repair = "After the change, execute fence.proxy.tensormap::generic.release, or copy the "
                  "map with tensormap.cp_fenceproxy. Before the use, execute "
                  "fence.proxy.tensormap::generic.acquire on the map in the block that uses it.",
        .example = {.diff = R"(
  .shared .align 128 .b8 tile[128];
  add.u64 %rd0, %data, 1024;
  tensormap.replace.tile.global_address.global.b1024.b64 [%map], %rd0;
+ fence.proxy.tensormap::generic.release.gpu;
+ fence.proxy.tensormap::generic.acquire.gpu [%map], 128;
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
  cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {0}], [full];
wait:
  mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
)"}},

    CodeEntry{.code = "narrow-tensormap-fence",
              .kind = FindingKind::kProxyFence,
              .severity = Severity::kWarning,
              .summary = "A tensormap fence's scope leaves out the map's writer or its user",
              .meaning = "One block changes a tensor map and another uses it. The scopes of the "
                         "releasing and the acquiring fence must each hold both.",
              .on_hardware = "For sm_90a, ptxas 13.0 emits the same code for .cta as for .gpu.",
              .repair = "Give both fences the scope .gpu, or .cluster within a cluster.",
              .example = {.blocks = 2, .is_cluster = true, .diff = R"(
  .shared .align 128 .b8 tile[128];
  mov.u32 %r0, %ctaid.x;
  setp.eq.u32 %p1, %r0, 0;
  @%p1 tensormap.replace.tile.global_address.global.b1024.b64 [%map], %data;
- fence.proxy.tensormap::generic.release.cta;
+ fence.proxy.tensormap::generic.release.gpu;
  barrier.cluster.arrive;
  barrier.cluster.wait;
  fence.proxy.tensormap::generic.acquire.gpu [%map], 128;
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
  cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {0}], [full];
wait:
  mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
)"}},

    CodeEntry{.code = "unacquired-tensormap",
              .kind = FindingKind::kProxyFence,
              .severity = Severity::kWarning,
              .summary = "A block uses a tensor map in global memory without acquiring it",
              .meaning = "The host or an earlier launch wrote the map, through the generic proxy. "
                         "CUDA's programming guide asks each block to acquire such a map before it "
                         "uses it.",
              .on_hardware =
                  "On an H100, none of 1.6 million blocks saw an old map after a copy from "
                  "the host or an ordinary launch had changed it. Between two kernels of one "
                  "graph, half of the blocks did.",
              .repair = "Pass the map as a __grid_constant__ parameter, or execute "
                        "fence.proxy.tensormap::generic.acquire.sys on it in each block.",
              .example = {.is_compiled = true, .diff = R"(
  .shared .align 128 .b8 tile[128];
+ fence.proxy.tensormap::generic.acquire.sys [%map], 128;
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
  cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {0}], [full];
wait:
  mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
)"}},

    CodeEntry{
        .code = "refill-without-proxy-fence",
        .kind = FindingKind::kProxyFence,
        .severity = Severity::kWarning,
        .summary = "A bulk load overwrites what was read, with no proxy fence between",
        .meaning =
            "Ordinary loads of a stage are ordered before the bulk or tensor (TMA) load that "
            "refills it, but by a barrier alone. The manual asks for a proxy fence as well. This "
            "is a warning where the loaded values are used before the barrier, or another fence or "
            "a wgmma.wait_group comes between, with no heavy bank conflicts in the block.",
        .on_hardware = "A load is over once its value is used or a fence has followed it: on an "
                       "H100 the litmus tests `refill` never fail then. A wgmma.wait_group only "
                       "gives the load time, which was enough unless bank conflicts made accesses "
                       "take more than two turns.",
        .repair =
            "Execute fence.proxy.async after the last read of the stage and before releasing it.",
        .example = {.diff = R"(
  .shared .align 16 .b8 tile[32];
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
  ld.shared.u32 %r0, [tile];
+ fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 32;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%data], 32, [full];
wait:
  mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
)"}},

    CodeEntry{
        .code = "cp-async-to-wgmma",
        .kind = FindingKind::kProxyFence,
        .severity = Severity::kWarning,
        .summary = "wgmma or tcgen05.mma reads what cp.async wrote, with no proxy fence between",
        .meaning = "cp.async writes through the generic proxy and wgmma reads through the async "
                   "proxy, so the manual asks for a proxy fence between them.",
        .on_hardware = "Once the wait for the copy has returned, its data is in shared memory, "
                       "where wgmma finds it. On an H100 the litmus tests `cp.async+wgmma` never "
                       "fail with the wait, and nearly always do without it.",
        .repair = "Execute fence.proxy.async after the wait for the copy and before the barrier.",
        .example = {.threads = 128, .diff = R"(
  .shared .align 128 .b8 tile[512];
  mov.u32 %r0, tile;
  mad.lo.u32 %r0, %thread, 4, %r0;
  cp.async.ca.shared.global [%r0], [%data], 4;
  cp.async.wait_all;
+ fence.proxy.async;
  bar.sync 0;
  mov.u64 %rd0, tile;
  shr.u64 %rd0, %rd0, 4;  // the descriptor of both operands
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %rd0, %rd0, 0, 1, 1, 0, 0;
  wgmma.commit_group.sync.aligned;
  wgmma.wait_group.sync.aligned 0;
)"}},
};

}  // namespace

std::span<const CodeEntry> proxy_codes() { return kProxyCodes; }

}  // namespace gpusim
