// Codes for Blackwell's tensor memory and the tcgen05 instructions.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kTensorMemoryCodes{
    CodeEntry{
        .code = "unwaited-mma",
        .kind = FindingKind::kAsyncHazard,
        .summary = "Memory is used while a tcgen05.mma, cp or shift may still be using it",
        .meaning = "These are over only for a thread that has seen an mbarrier phase on which a "
                   "later tcgen05.commit of the issuing thread arrived. Until then their result "
                   "cannot be read, and their operands cannot be overwritten or freed. Barriers, "
                   "plain arrivals and tcgen05.fence do not wait for them.",
        .on_hardware = "A small product is often done before anyone looks. With larger tiles, or "
                       "more of them queued, a reader gets a part of the sum.",
        .repair =
            "Let the issuing thread execute tcgen05.commit, also to free a stage, and wait on "
            "that mbarrier.",
        .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  .shared .u64 done;
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  ld.shared.u32 %r0, [slot];
  elect.sync _|%p0, -1;
  @%p0 mbarrier.init.shared.b64 [done], 1;
  bar.warp.sync -1;
  @%p0 tcgen05.shift.cta_group::1.down [%r0];
+ @%p0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [done];
+wait:
+ mbarrier.try_wait.parity.shared.b64 %p1, [done], 0;
+ @!%p1 bra wait;
  tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{
        .code = "unwaited-tensor-access",
        .kind = FindingKind::kAsyncHazard,
        .summary = "Tensor memory is handed over with a tcgen05.ld or st still in flight",
        .meaning = "A warp's loads and stores of tensor memory are asynchronous. The warp has gone "
                   "on, or told others to, without waiting for them. Barriers, arrivals and "
                   "tcgen05.fence do not wait.",
        .on_hardware = "The access is over within tens of cycles, so it seldom loses the race. "
                       "ptxas does put an arrival ahead of the first use of a load's registers.",
        .repair = "Execute tcgen05.wait::ld or tcgen05.wait::st before the hand-over.",
        .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  ld.shared.u32 %r0, [slot];
  tcgen05.st.sync.aligned.32x32b.x1.b32 [%r0], {%r0};
+ tcgen05.wait::st.sync.aligned;
  tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{.code = "missing-wait-ld",
              .kind = FindingKind::kAsyncHazard,
              .severity = Severity::kWarning,
              .summary = "Only the use of its registers shows a tcgen05.ld to be over",
              .meaning =
                  "A warp hands tensor memory over with no tcgen05.wait::ld, which the manual asks "
                  "for. But it has used the loaded registers by then.",
              .on_hardware =
                  "In the machine code of ptxas 13.0, the wait is a NOP that waits for those "
                  "registers, as their use does. It holds while ptxas leaves the use there.",
              .repair = "Execute tcgen05.wait::ld before the hand-over. It costs nothing.",
              .example = {.threads = 64, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  mov.u32 %r1, %tid.x;
  setp.lt.u32 %p0, %r1, 32;
  @%p0 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  bar.sync 0;
  ld.shared.u32 %r0, [slot];
  tcgen05.st.sync.aligned.32x32b.x1.b32 [%r0], {%r1};
  tcgen05.wait::st.sync.aligned;
  tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r0];
+ tcgen05.wait::ld.sync.aligned;
  red.global.add.u32 [%data], %r2;
  bar.sync 0;
  @%p0 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{
        .code = "inval-before-commit",
        .kind = FindingKind::kAsyncHazard,
        .severity = Severity::kWarning,
        .summary = "An mbarrier is invalidated while a tcgen05.commit may yet arrive on it",
        .meaning = "The manual leaves an arrival on an invalid mbarrier undefined. Reusing its "
                   "bytes before the arrival is the error unwaited-mma.",
        .on_hardware = "Triton 3.6 does this in its warp-specialised products, to mbarriers that "
                       "nobody waits on any more.",
        .repair = "Invalidate it after a wait for this commit, or for a later one of its thread.",
        .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  .shared .u64 stage, done;
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  ld.shared.u32 %r0, [slot];
  elect.sync _|%p0, -1;
  @%p0 mbarrier.init.shared.b64 [stage], 1;
  @%p0 mbarrier.init.shared.b64 [done], 1;
  bar.warp.sync -1;
  @%p0 tcgen05.shift.cta_group::1.down [%r0];
  @%p0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [stage];
  @%p0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [done];
- @%p0 mbarrier.inval.shared.b64 [stage];
 wait:
  mbarrier.try_wait.parity.shared.b64 %p1, [done], 0;
  @!%p1 bra wait;
+ @%p0 mbarrier.inval.shared.b64 [stage];
  tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{
        .code = "tensor-memory-race",
        .kind = FindingKind::kRace,
        .summary = "Nothing orders two warps' uses of tensor memory",
        .meaning =
            "One warp loads or stores cells that another overwrites, reads or frees, and no "
            "barrier stands between them. A pair's tcgen05.dealloc frees the columns of both "
            "blocks, so it must follow the accesses of both.",
        .on_hardware = "Warps with different roles tend to keep their distance, until a tile takes "
                       "longer than usual.",
        .repair = "After the warp's tcgen05.wait, put a barrier, or an mbarrier arrival and wait.",
        .example = {.threads = 160, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  mov.u32 %r1, %tid.x;
  setp.ge.u32 %p0, %r1, 128;
  @%p0 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  bar.sync 0;
  ld.shared.u32 %r0, [slot];
  @!%p0 tcgen05.st.sync.aligned.32x32b.x1.b32 [%r0], {%r1};
  tcgen05.wait::st.sync.aligned;
+ bar.sync 0;
  @%p0 tcgen05.st.sync.aligned.32x32b.x1.b32 [%r0], {%r1};
  tcgen05.wait::st.sync.aligned;
  bar.sync 0;
  @%p0 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{.code = "tensor-memory",
              .kind = FindingKind::kTensorMemory,
              .summary = "An instruction names tensor memory that its block does not have",
              .meaning =
                  "The columns were never allocated, or have been freed; a count or a lane is not "
                  "one that the instruction takes; a product's operand lies in its own "
                  "accumulator; or cta_group::2 finds no running peer.",
              .on_hardware =
                  "Nothing checks the columns unless ptxas is given -g-tmem-access-check. They "
                  "may be those of another block on the same multiprocessor.",
              .repair = "Allocate enough columns, and free them after their last use.",
              .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
- mov.u32 %r1, 32;
+ mov.u32 %r1, 64;
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], %r1;
  ld.shared.u32 %r0, [slot];
  tcgen05.st.sync.aligned.32x32b.x1.b32 [%r0+32], {%r0};
  tcgen05.wait::st.sync.aligned;
  tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, %r1;
)"}},

    CodeEntry{
        .code = "unfreed-columns",
        .kind = FindingKind::kTensorMemory,
        .summary = "A block exits with tensor memory still allocated",
        .meaning = "The manual has every block free all that it has allocated. An early return, as "
                   "for a tile past the edge, often skips that.",
        .on_hardware = "No measurement is public. If the columns stay taken, a later block on that "
                       "multiprocessor waits for them for ever.",
        .repair = "Execute tcgen05.dealloc on every path to the exit.",
        .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
+ ld.shared.u32 %r0, [slot];
+ tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{
        .code = "late-allocation",
        .kind = FindingKind::kTensorMemory,
        .summary = "A block allocates tensor memory when it no longer may",
        .meaning = "It has executed tcgen05.relinquish_alloc_permit, or asks for more columns than "
                   "it did the time before. The manual forbids both.",
        .on_hardware = "A block that has a multiprocessor to itself finds the columns free. Beside "
                       "another, it may wait for ever.",
        .repair = "Allocate the largest part first, and give up the permit after the last.",
        .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
- tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
+ tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;
  ld.shared.u32 %r0, [slot];
  tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{
        .code = "foreign-lanes",
        .kind = FindingKind::kTensorMemory,
        .summary = "A warp names another warp's lanes of tensor memory",
        .meaning =
            "Warp w of a block reaches only the 32 lanes from 32 * (w % 4) on. Its address "
            "may name those, or lanes 0 to 31, as libraries do. Any other quarter shows that "
            "the warp expects rows which it does not get.",
        .on_hardware = "Others report that a GPU ignores those bits and silently uses the warp's "
                       "own quarter, so the rows end up in the wrong place.",
        .repair = "Compute the lane and the rows from the warp's number in the block, modulo 4, "
                  "and not from its number within its role.",
        .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  ld.shared.u32 %r0, [slot];
- tcgen05.st.sync.aligned.32x32b.x1.b32 [%r0+0x200000], {%r0};
+ tcgen05.st.sync.aligned.32x32b.x1.b32 [%r0], {%r0};
  tcgen05.wait::st.sync.aligned;
  tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{
        .code = "unordered-pair",
        .kind = FindingKind::kTensorMemory,
        .summary = "A pair allocates or frees tensor memory before both blocks are ready",
        .meaning = "With cta_group::2, the other block must have started before tcgen05.alloc, and "
                   "must have finished that before tcgen05.dealloc. Neither instruction is sure to "
                   "wait for it.",
        .on_hardware = "The blocks of a cluster mostly start together. Others report that the "
                       "launch fails when one frees before the other has allocated.",
        .repair = "Put a cluster barrier (cluster.sync) before each of the two.",
        .example = {.threads = 32, .blocks = 2, .is_cluster = true, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
+ barrier.cluster.arrive;
+ barrier.cluster.wait;
  tcgen05.alloc.cta_group::2.sync.aligned.shared::cta.b32 [slot], 32;
  ld.shared.u32 %r0, [slot];
  barrier.cluster.arrive;
  barrier.cluster.wait;
  tcgen05.dealloc.cta_group::2.sync.aligned.b32 %r0, 32;
)"}},

    CodeEntry{
        .code = "invalid-descriptor",
        .kind = FindingKind::kInvalidDescriptor,
        .summary = "A descriptor of a tcgen05.mma or cp has a value that the manual rules out",
        .meaning =
            "The message names the field, in the instruction descriptor or in that of an "
            "operand. Hopper's descriptors are a common cause: the swizzle has moved to bits "
            "61 to 63. `gpusim descriptor` decodes both kinds.",
        .on_hardware = "ptxas cannot see a descriptor, which is a value in a register. The kernel "
                       "may fail with an illegal instruction, or compute something else.",
        .repair = "Set the field as the message says.",
        .example = {.threads = 32, .arch = "sm_100a", .diff = R"(
  .shared .u32 slot;
  .shared .u64 done;
  .shared .align 16 .b8 tile[128];
  tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
  ld.shared.u32 %r0, [slot];
  elect.sync _|%p0, -1;
  @%p0 mbarrier.init.shared.b64 [done], 1;
  bar.warp.sync -1;
  mov.u64 %rd0, tile;
  bfe.u64 %rd0, %rd0, 4, 14;
- or.b64 %rd0, %rd0, 0xE000400000000000;
+ or.b64 %rd0, %rd0, 0x0000400000000000;
  @%p0 tcgen05.cp.cta_group::1.32x128b.warpx4 [%r0], %rd0;
  @%p0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [done];
wait:
  mbarrier.try_wait.parity.shared.b64 %p1, [done], 0;
  @!%p1 bra wait;
  tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 32;
)"}},
};

}  // namespace

std::span<const CodeEntry> tensor_memory_codes() { return kTensorMemoryCodes; }

}  // namespace gpusim
