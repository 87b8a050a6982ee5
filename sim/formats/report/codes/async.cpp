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
};

}  // namespace

std::span<const CodeEntry> async_codes() { return kAsyncCodes; }

}  // namespace gpusim
