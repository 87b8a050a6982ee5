// Codes for kernels that end too early, abruptly or never.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kEndingCodes{
    CodeEntry{
        .code = "exit-during-copy",
        .kind = FindingKind::kEarlyExit,
        .summary = "A block exits while a bulk copy still uses its shared memory",
        .meaning = "A block's shared memory is given up when its last thread exits. A bulk or "
                   "tensor (TMA) copy that nobody waited for may still be writing it, or "
                   "reading it for another block.",
        .on_hardware = "The memory keeps its contents until another block takes it over, so a grid"
                       " that fits on the GPU at once gives the right result.",
        .repair = "Before exiting, wait on the copy's mbarrier. A block that sends to another"
                  " must stay until that one has waited.",
        .example = {.diff = R"(
  .shared .align 16 .b8 tile[16];
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%data], 16, [full];
+wait:
+ mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
+ @!%p0 bra wait;
)"}},

    CodeEntry{
        .code = "exit-during-remote-access",
        .kind = FindingKind::kEarlyExit,
        .summary = "A block may exit while another still uses its shared memory",
        .meaning = "A thread accesses the shared memory of another block in its cluster, and "
                   "nothing makes that block stay until the access is over.",
        .on_hardware = "The blocks of a cluster run side by side and tend to end together. When "
                       "the owner does get ahead, the kernel faults.",
        .repair =
            "End the kernel with a cluster barrier (cluster.sync), after the last remote access.",
        .example = {.blocks = 2, .is_cluster = true, .diff = R"(
  .shared .u32 base;
  st.shared.u32 [base], 7;
  barrier.cluster.arrive;
  barrier.cluster.wait;
  mapa.shared::cluster.u32 %r0, base, 0;
  ld.shared::cluster.u32 %r1, [%r0];
+ barrier.cluster.arrive;
+ barrier.cluster.wait;
)"}},

    CodeEntry{.code = "exit-during-cp-async",
              .kind = FindingKind::kEarlyExit,
              .severity = Severity::kWarning,
              .summary = "A block exits with a cp.async that nobody waited for",
              .meaning = "A cp.async may still be writing to shared memory when the block gives "
                         "that up. Pipelines that prefetch past their last tile do this.",
              .on_hardware = "Nothing reads the data, and production kernels do this without "
                             "visible harm. The manual does not say that it is safe.",
              .repair = "Execute cp.async.wait_all before exiting.",
              .example = {.diff = R"(
  .shared .align 16 .b8 tile[16];
  cp.async.cg.shared.global [tile], [%data], 16;
  cp.async.commit_group;
+ cp.async.wait_all;
)"}},

    CodeEntry{.code = "exit-during-bulk-store",
              .kind = FindingKind::kEarlyExit,
              .severity = Severity::kWarning,
              .summary = "A block exits with a bulk store to global memory in flight",
              .meaning = "A bulk or tensor store that nobody waited for may still be reading the "
                         "block's shared memory when the block gives that up.",
              .on_hardware =
                  "An H200 gave right values in all of 152,896 such blocks, although the next"
                  " block overwrote the tile at once. Overwriting it from the same block did "
                  "corrupt the output.",
              .repair = "Before exiting, execute cp.async.bulk.commit_group and "
                        "cp.async.bulk.wait_group.read 0.",
              .example = {.diff = R"(
  .shared .align 16 .b8 tile[16];
  st.shared.v4.u32 [tile], {1, 2, 3, 4};
  fence.proxy.async;
  cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 16;
  cp.async.bulk.commit_group;
+ cp.async.bulk.wait_group.read 0;
)"}},

    CodeEntry{
        .code = "trap",
        .kind = FindingKind::kTrap,
        .summary = "The kernel traps, fails an assertion or does something illegal",
        .meaning =
            "A thread executes trap, fails an assert, overflows its stack, calls or branches to "
            "something that is no target, names a barrier that does not exist, or has a setmaxnreg "
            "go the wrong way.",
        .on_hardware = "The launch fails and takes its CUDA context with it. The error surfaces at "
                       "some later call, and only an assertion names its line.",
        .repair = "Follow the condition that leads here back to the kernel's arguments and input.",
        .example = {.threads = 32, .diff = R"(
- setp.ge.u32 %p0, %thread, 31;
+ setp.ge.u32 %p0, %thread, 32;
  @%p0 trap;
)"}},

    CodeEntry{
        .code = "refused-launch",
        .kind = FindingKind::kTrap,
        .summary = "A launch is refused, and the program never reads the error",
        .meaning = "The driver refuses a launch that asks for too many threads or registers, or "
                   "for too much shared memory. The kernel does not run, and so is not checked.",
        .on_hardware = "cudaDeviceSynchronize succeeds, and the kernel's outputs keep what they "
                       "held. Only the launch's own result and cudaGetLastError show the error.",
        .repair = "Change the launch, and check cudaGetLastError after each one.",
        .example = {.diff = R"(
+ cudaFuncSetAttribute(sort, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
  sort<<<1, 256, 65536>>>(data);
+ if (cudaGetLastError() != cudaSuccess) return 1;
)",
                    .is_host_code = true}},

    CodeEntry{
        .code = "schedule-dependent",
        .kind = FindingKind::kRace,
        .summary = "The program fails under one seed, and passes under another",
        .meaning = "With --seeds, the program's own exit status differs between two legal "
                   "schedules. No rule was broken, so its atomics allow more outcomes than it "
                   "expects: a fence is missing or too weak, or it counts on an order of blocks.",
        .on_hardware = "It fails now and then, more often under load or on another GPU.",
        .repair = "Repeat the run with the seed that the report names, and follow the wrong value "
                  "back. Relaxed accesses to two addresses keep no order without a fence.",
        .example = {.diff = R"(
  value.store(42, cuda::memory_order_relaxed);
- ready.store(1, cuda::memory_order_relaxed);
+ ready.store(1, cuda::memory_order_release);
)",
                    .is_host_code = true}},

    CodeEntry{
        .code = "step-limit",
        .kind = FindingKind::kStepLimit,
        .summary = "The kernel has not finished within the step budget",
        .meaning =
            "A block or cluster has executed more warp instructions than --max-steps allows. It "
            "keeps changing its state, so this is no deadlock: the loop is endless, or just long.",
        .on_hardware = "An endless loop hangs the kernel, without saying where.",
        .repair = "Check the exit condition of the loop that the report points into.",
        .example = {.diff = R"(
  mov.u32 %r0, 0;
again:
  add.u32 %r0, %r0, 2;
- setp.ne.u32 %p0, %r0, 7;
+ setp.lt.u32 %p0, %r0, 7;
  @%p0 bra again;
)"}},
};

}  // namespace

std::span<const CodeEntry> ending_codes() { return kEndingCodes; }

}  // namespace gpusim
