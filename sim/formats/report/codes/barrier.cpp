// Codes for barriers and mbarriers that are misused, and for threads that wait in vain.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kBarrierCodes{
    CodeEntry{.code = "mbarrier",
              .kind = FindingKind::kMbarrier,
              .summary = "An mbarrier is not initialised, or one of its counts is out of range",
              .meaning = "An instruction uses an mbarrier that was never initialised or has been "
                         "invalidated, brings more arrivals than its phase is waiting for, or "
                         "takes a count beyond what an mbarrier can hold.",
              .on_hardware =
                  "An mbarrier is just eight bytes of shared memory. Whatever they hold is taken "
                  "for its state, so the kernel may hang, fault, or run on a phase early.",
              .repair = "Initialise the mbarrier before any use, with the number of arrivals that "
                        "each phase gets, and synchronise before other threads use it.",
              .example = {.diff = R"(
  .shared .u64 full;
+ mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.shared.b64 _, [full];
)"}},

    CodeEntry{
        .code = "mbarrier-init-race",
        .kind = FindingKind::kMbarrier,
        .summary = "An mbarrier is used by a thread that is not ordered after its init",
        .meaning =
            "One thread initialises an mbarrier and another arrives or waits on it, with "
            "nothing between them to show that the initialisation has happened. The same goes for "
            "an mbarrier.inval while another warp may still be using the mbarrier.",
        .on_hardware =
            "The first warp tends to start first, and the init is among its first instructions. "
            "Shared memory may also still hold a plausible mbarrier from the previous block.",
        .repair = "Put bar.sync (__syncthreads) after mbarrier.init. If other blocks use the "
                  "mbarrier, put fence.mbarrier_init and a cluster barrier there.",
        .example = {.threads = 64, .diff = R"(
  .shared .u64 full;
  setp.eq.u32 %p0, %thread, 0;
  setp.eq.u32 %p1, %thread, 32;
  @%p0 mbarrier.init.shared.b64 [full], 1;
+ bar.sync 0;
  @%p1 mbarrier.arrive.shared.b64 _, [full];
)"}},

    CodeEntry{
        .code = "mbarrier-as-data",
        .kind = FindingKind::kMbarrier,
        .summary = "The bytes of a live mbarrier are read or written as data",
        .meaning = "A store or a copy overwrites an mbarrier that is used again, or whose last"
                   " arrival no wait has followed. Or a load or a copy takes an mbarrier's "
                   "opaque bits for data.",
        .on_hardware = "The barrier's counts are in those bytes, so it completes early or never. "
                       "On an H100, a store that followed an arrival and a block barrier, but no "
                       "wait, was spoilt in 987 of 2 million words.",
        .repair = "Keep data and mbarriers apart. To reuse the bytes, execute mbarrier.inval "
                  "first, and mbarrier.init before they serve as a barrier again.",
        .example = {.diff = R"(
  .shared .u64 full;
+ st.shared.u64 [full], 0;
  mbarrier.init.shared.b64 [full], 1;
- st.shared.u64 [full], 0;
  mbarrier.arrive.shared.b64 _, [full];
)"}},

    CodeEntry{.code = "missing-mbarrier-init-fence",
              .kind = FindingKind::kMbarrier,
              .severity = Severity::kWarning,
              .summary = "Only relaxed synchronisation publishes an mbarrier's init",
              .meaning = "A relaxed barrier shows that the mbarrier.init has been executed, but "
                         "releases it only after a fence.mbarrier_init.",
              .on_hardware = "For sm_90a, ptxas 13.0 emits only a NOP for that fence.",
              .repair = "Put fence.mbarrier_init.release.cluster between the init and the relaxed "
                        "arrival.",
              .example = {.blocks = 2, .is_cluster = true, .diff = R"(
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 2;
+ fence.mbarrier_init.release.cluster;
  barrier.cluster.arrive.relaxed;
  barrier.cluster.wait;
  mapa.shared::cluster.u32 %r0, full, 0;
  mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r0];
  barrier.cluster.arrive;
  barrier.cluster.wait;
)"}},

    CodeEntry{
        .code = "mbarrier-byte-count",
        .kind = FindingKind::kMbarrier,
        .summary = "Copies deliver more bytes to an mbarrier than it was told to expect",
        .meaning = "A phase ends when its arrivals are in and the bytes of its expect_tx have been "
                   "delivered. These copies deliver more, so the phase can end before all their "
                   "data is there, and the rest counts against the next one. A tensor copy counts "
                   "its whole box, including the part outside the tensor.",
        .on_hardware = "The remaining bytes are close behind, so the data is mostly complete when "
                       "it is read. If the count skips past zero the kernel hangs instead.",
        .repair = "Expect the sum of the sizes of all copies that signal this phase, counting "
                  "whole boxes.",
        .example = {.diff = R"(
  .shared .align 16 .b8 tile[32];
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
- mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
+ mbarrier.arrive.expect_tx.shared.b64 _, [full], 32;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%data], 32, [full];
wait:
  mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
)"}},

    CodeEntry{.code = "overtaking-arrival",
              .kind = FindingKind::kMbarrier,
              .summary = "An arrival may take the place of one that waits for copies or products",
              .meaning =
                  "tcgen05.commit and cp.async.mbarrier.arrive.noinc arrive once their work is "
                  "over. This mbarrier gets more arrivals than its count, and nothing keeps the "
                  "last one behind them. So the phase can end while that work is under way.",
              .on_hardware = "The work is often over by the time that the last thread arrives.",
              .repair = "Count each asynchronous arrival in mbarrier.init.",
              .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  .shared .u64 free, done;
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  ld.shared.u32 %r0, [slot];
  elect.sync _|%p0, -1;
- @%p0 mbarrier.init.shared.b64 [free], 1;
+ @%p0 mbarrier.init.shared.b64 [free], 2;
  @%p0 mbarrier.init.shared.b64 [done], 1;
  bar.warp.sync -1;
  @%p0 tcgen05.shift.cta_group::1.down [%r0];
  @%p0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [free];
  @%p0 mbarrier.arrive.shared.b64 _, [free];
  @%p0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [done];
 wait:
  mbarrier.try_wait.parity.shared.b64 %p1, [done], 0;
  @!%p1 bra wait;
  tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{.code = "deadlock",
              .kind = FindingKind::kDeadlock,
              .summary = "No thread can go on",
              .meaning = "Every thread that has not exited waits at a barrier, on an mbarrier or "
                         "in a polling loop, and no copy is under way that could release one. The "
                         "report says what each waits for.",
              .on_hardware = "The kernel hangs, without saying where. One whose blocks wait for "
                             "each other may hang only on a grid too large to be resident at once.",
              .repair = "Compare what each wait needs with what it gets: an mbarrier's count with "
                        "the arrivals in a phase, its expected bytes with those copied, the parity "
                        "with the phase, a barrier's count with the threads that reach it.",
              .example = {.diff = R"(
  .shared .u64 full;
- mbarrier.init.shared.b64 [full], 32;
+ mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.shared.b64 _, [full];
wait:
  mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
)"}},

    CodeEntry{
        .code = "divergence",
        .kind = FindingKind::kDivergence,
        .summary = "Only some of the threads that must execute an instruction together do",
        .meaning =
            "Instructions such as ldmatrix, mma, wgmma and those with a member mask need all their "
            "threads. Here some have exited, skip the instruction or wait at another one.",
        .on_hardware = "The result is undefined: the kernel may hang, or compute with whatever the "
                       "absent lanes' registers hold.",
        .repair =
            "Let all the lanes execute the instruction, and put the condition on its addresses or "
            "results instead; where it has a member mask, name exactly the lanes that take part.",
        .example = {.threads = 32, .diff = R"(
  .shared .align 16 .b8 tile[16];
  setp.ge.u32 %p0, %thread, 8;
- @%p0 ret;
  ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile];
+ @%p0 ret;
)"}},

    CodeEntry{.code = "barrier-mismatch",
              .kind = FindingKind::kDivergence,
              .summary = "The lanes of a warp meet at different bar.sync instructions",
              .meaning = "All lanes of a warp must execute the same bar.sync (__syncthreads). Here "
                         "one is under a condition that differs between lanes, so it pairs up with "
                         "another.",
              .on_hardware =
                  "The assembler takes the warp to be converged at a bar.sync. One part of it"
                  " can then arrive for the whole warp, or the kernel hangs.",
              .repair = "Move the barrier out of the condition, or use barrier.sync.",
              .example = {.threads = 32, .diff = R"(
  setp.ge.u32 %p0, %thread, 16;
  @%p0 bra skip;
- bar.sync 0;
skip:
+ bar.sync 0;
  bar.sync 0;
)"}},

    CodeEntry{.code = "barrier-in-each-role",
              .kind = FindingKind::kDivergence,
              .severity = Severity::kWarning,
              .summary = "The warps of a block meet at different bar.sync instructions",
              .meaning = "The manual wants all threads of a block to execute the same bar.sync "
                         "(__syncthreads). Here whole warps are at different ones, as in a "
                         "warp-specialised kernel, or because one is under a condition.",
              .on_hardware =
                  "The hardware counts warps without asking where they come from, and such "
                  "kernels give right results on an H100. If the barriers pair up otherwise "
                  "than was meant, that shows as a race.",
              .repair = "Move the barrier out of the condition. Warps with different roles should "
                        "use barrier.sync, or a barrier of their own with a thread count.",
              .example = {.threads = 64, .diff = R"(
  setp.ge.u32 %p0, %thread, 32;
- @%p0 bar.sync 0;
- @!%p0 bar.sync 0;
+ @%p0 barrier.sync 0;
+ @!%p0 barrier.sync 0;
)"}},
};

}  // namespace

std::span<const CodeEntry> barrier_codes() { return kBarrierCodes; }

}  // namespace gpusim
