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
              .summary = "The warps of a block meet at different bar.sync instructions",
              .meaning = "All threads of a block must execute the same bar.sync (__syncthreads). "
                         "Here one is under a condition that differs between warps, so it pairs up "
                         "with another, and from then on the warps are a barrier apart.",
              .on_hardware = "The hardware counts arrivals without asking where they come from, "
                             "and stops waiting for warps that exit. Nothing hangs, but the "
                             "barriers no longer separate what they were meant to.",
              .repair = "Move the barrier out of the condition. Warps with different roles should "
                        "use barrier.sync, or a barrier of their own with a thread count.",
              .example = {.threads = 64, .diff = R"(
  setp.ge.u32 %p0, %thread, 32;
  @%p0 bra skip;
- bar.sync 0;
skip:
+ bar.sync 0;
  bar.sync 0;
)"}},
};

}  // namespace

std::span<const CodeEntry> barrier_codes() { return kBarrierCodes; }

}  // namespace gpusim
