// Codes for memory and registers that an asynchronous operation still uses.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kAsyncCodes{
    CodeEntry{
        .code = "unwaited-copy",
        .kind = FindingKind::kAsyncHazard,
        .summary = "Memory is touched while a copy or wgmma that uses it may still run",
        .meaning =
            "A cp.async, a bulk or tensor (TMA) copy or a wgmma runs on after its instruction, and "
            "only its own kind of wait ends it; a barrier does not. Here there is no such wait, or "
            "its count leaves the group pending, or the operation was never committed, or the wait "
            "was .read and the destination is touched, or the copy's mbarrier was not waited on.",
        .on_hardware =
            "The operation usually finishes within the time that the thread takes to get there. It "
            "stops doing so when memory is busy or the code between them gets shorter.",
        .repair = "Wait first. After cp.async, a bulk store or wgmma: commit_group, then "
                  "wait_group N, where N is at most the number of groups committed since. After a "
                  "bulk or tensor load: wait for the phase of its mbarrier.",
        .example = {.diff = R"(
  .shared .align 16 .b8 tile[32];
  cp.async.cg.shared.global [tile], [%data], 16;
  cp.async.commit_group;
  cp.async.cg.shared.global [tile+16], [%data+16], 16;
  cp.async.commit_group;
- cp.async.wait_group 1;
+ cp.async.wait_group 0;
  ld.shared.u32 %r0, [tile+16];
  cp.async.wait_all;
)"}},

    CodeEntry{
        .code = "relaxed-wait",
        .kind = FindingKind::kAsyncHazard,
        .severity = Severity::kWarning,
        .summary = "A copy's bytes are read after a wait that does not acquire them",
        .meaning = "The reader knows that the copy is over, but only through a relaxed wait or "
                   "arrival. By the manual those make nothing visible.",
        .on_hardware = "Shared memory has no cache, and ptxas makes the same instruction of a "
                       "relaxed wait as of one that acquires at .cta scope. On an H100 the litmus "
                       "tests `receive` never fail with it, and mostly do with no wait.",
        .repair = "Drop .relaxed from the wait, or put a fence after it.",
        .example = {.diff = R"(
  .shared .align 16 .b8 tile[32];
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 32;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%data], 32, [full];
wait:
- mbarrier.try_wait.parity.relaxed.cta.shared.b64 %p0, [full], 0;
+ mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
  ld.shared.u32 %r0, [tile];
)"}},

    CodeEntry{
        .code = "unshared-wait",
        .kind = FindingKind::kAsyncHazard,
        .summary = "One thread waited for a copy, but another uses the memory",
        .meaning =
            "A wait tells only the thread that executes it that an asynchronous operation is over. "
            "This thread did not wait, and nothing orders it after the thread that did.",
        .on_hardware = "All threads issue and wait at about the same time, so when one's own copy "
                       "has landed its neighbour's mostly has too.",
        .repair = "Put a barrier between that wait and this access: bar.sync (__syncthreads), or "
                  "bar.warp.sync (__syncwarp) within a warp. Or let every thread wait on the "
                  "copy's mbarrier.",
        .example = {.threads = 64, .diff = R"(
  .shared .align 16 .b8 tile[16];
  setp.eq.u32 %p0, %thread, 0;
  setp.eq.u32 %p1, %thread, 32;
  @%p0 cp.async.cg.shared.global [tile], [%data], 16;
  cp.async.wait_all;
+ bar.sync 0;
  @%p1 ld.shared.u32 %r0, [tile];
)"}},

    CodeEntry{
        .code = "early-copy",
        .kind = FindingKind::kAsyncHazard,
        .summary = "A copy or wgmma starts while another thread may still use the memory",
        .meaning = "An asynchronous operation may touch its memory as soon as it is issued. "
                   "Another thread's ordinary access to that memory is not ordered before the "
                   "issue: typically a stage is refilled while it is still being read, or stored "
                   "while it is still being written.",
        .on_hardware =
            "A copy takes hundreds of cycles to arrive, which is nearly always enough for the "
            "other threads to finish. One warp that falls behind reads the next tile.",
        .repair = "Before the issue, wait for the other threads: with bar.sync (__syncthreads), or "
                  "on an mbarrier at which each arrives when it is done with the memory.",
        .example = {.threads = 64, .diff = R"(
  .shared .align 16 .b8 tile[16];
  setp.eq.u32 %p0, %thread, 0;
  setp.eq.u32 %p1, %thread, 32;
  @%p0 st.shared.u32 [tile], 7;
+ bar.sync 0;
  @%p1 cp.async.cg.shared.global [tile], [%data], 16;
  cp.async.wait_all;
)"}},

    CodeEntry{
        .code = "wgmma-registers-reused",
        .kind = FindingKind::kAsyncHazard,
        .summary = "A loop refills a wgmma's A registers while it may still read them",
        .meaning = "A wgmma reads its A registers at some time before the wait that covers it."
                   " Each trip of a loop uses the same registers, so that wait must come "
                   "before the next A is loaded or computed.",
        .on_hardware = "ptxas 13.0 adds no wait. On an H100, such loops gave wrong products in up "
                       "to four fifths of their threads, and in none when the timing was "
                       "different.",
        .repair = "Wait for the wgmma before making the next A, or unroll the loop over two "
                  "sets of registers and wait for each set.",
        .example = {.threads = 128, .diff = R"(
  .shared .align 128 .b8 tile[128];
  mov.u32 %r0, tile;
  add.u32 %r0, %r0, %thread;
  st.shared.u8 [%r0], 0;
  fence.proxy.async;
  bar.sync 0;
  mov.u64 %rd0, tile;
  shr.u64 %rd0, %rd0, 4;  // the descriptor
  mov.u32 %r1, 0;
again:
  add.u32 %r2, %r1, %thread;
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r4, %r5},
      {%r2, %r2, %r2, %r2}, %rd0, 0, 1, 1, 0;
  wgmma.commit_group.sync.aligned;
+ wgmma.wait_group.sync.aligned 0;
  add.u32 %r1, %r1, 1;
  setp.lt.u32 %p0, %r1, 2;
  @%p0 bra again;
  wgmma.wait_group.sync.aligned 0;
)"}},

    CodeEntry{
        .code = "accumulator-before-wait",
        .kind = FindingKind::kAsyncHazard,
        .severity = Severity::kWarning,
        .summary = "The registers of a wgmma are used before the wait for it",
        .meaning =
            "The accumulators of a wgmma are undefined until a wgmma.wait_group has covered it.",
        .on_hardware = "The assembler notices, and inserts a wait after each wgmma. The result is "
                       "right, but the pipeline is serialised and the kernel slower.",
        .repair = "Use the registers only after wgmma.commit_group and a wgmma.wait_group that "
                  "covers the group.",
        .example = {.threads = 128, .diff = R"(
  .shared .align 128 .b8 tile[128];
  mov.u32 %r0, tile;
  add.u32 %r0, %r0, %thread;
  st.shared.u8 [%r0], 0;
  fence.proxy.async;
  bar.sync 0;
  mov.u64 %rd0, tile;
  shr.u64 %rd0, %rd0, 4;  // the descriptor of both operands
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %rd0, %rd0, 0, 1, 1, 0, 0;
  wgmma.commit_group.sync.aligned;
- add.f32 %f4, %f0, %f1;
  wgmma.wait_group.sync.aligned 0;
+ add.f32 %f4, %f0, %f1;
)"}},

    CodeEntry{.code = "operand-before-wait",
              .kind = FindingKind::kAsyncHazard,
              .severity = Severity::kWarning,
              .summary = "A wgmma's A registers are written before the wait for it",
              .meaning = "The manual forbids writing the A registers of a wgmma until a "
                         "wgmma.wait_group has covered it.",
              .on_hardware =
                  "Where the write follows the wgmma in the code, ptxas 13.0 gives the new "
                  "value other registers, or waits after each wgmma and says so (C7513). "
                  "Triton's pipelines refill A at the top of their loop instead; three of "
                  "them gave no wrong value in 140 million on an H100.",
              .repair = "Write the registers only after a wgmma.wait_group that covers the wgmma.",
              .example = {.threads = 128, .diff = R"(
  .shared .align 128 .b8 tile[128];
  mov.u32 %r0, tile;
  add.u32 %r0, %r0, %thread;
  st.shared.u8 [%r0], 0;
  fence.proxy.async;
  bar.sync 0;
  mov.u64 %rd0, tile;
  shr.u64 %rd0, %rd0, 4;  // the descriptor
  add.u32 %r2, %thread, 1;
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r4, %r5},
      {%r2, %r2, %r2, %r2}, %rd0, 0, 1, 1, 0;
  wgmma.commit_group.sync.aligned;
- add.u32 %r2, %thread, 2;
  wgmma.wait_group.sync.aligned 0;
+ add.u32 %r2, %thread, 2;
)"}},

    CodeEntry{.code = "missing-wgmma-fence",
              .kind = FindingKind::kAsyncHazard,
              .severity = Severity::kWarning,
              .summary = "No wgmma.fence stands before a wgmma that needs one",
              .meaning = "The manual asks for wgmma.fence before a warp's first wgmma, and between "
                         "any other access to a wgmma's registers and the wgmma.",
              .on_hardware = "ptxas 13.0 adds the fence, a WARPGROUP.ARRIVE, where it is missing.",
              .repair = "Put wgmma.fence.sync.aligned before each group of wgmma instructions.",
              .example = {.threads = 128, .diff = R"(
  .shared .align 128 .b8 tile[128];
  mov.u32 %r0, tile;
  add.u32 %r0, %r0, %thread;
  st.shared.u8 [%r0], 0;
  fence.proxy.async;
  bar.sync 0;
  mov.u64 %rd0, tile;
  shr.u64 %rd0, %rd0, 4;  // the descriptor
  add.u32 %r2, %thread, 1;
+ wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r4, %r5},
      {%r2, %r2, %r2, %r2}, %rd0, 0, 1, 1, 0;
  wgmma.commit_group.sync.aligned;
  wgmma.wait_group.sync.aligned 0;
)"}},
};

}  // namespace

std::span<const CodeEntry> async_codes() { return kAsyncCodes; }

}  // namespace gpusim
