// Codes for wrong addresses, undefined bytes and tensor maps.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kMemoryCodes{
    CodeEntry{.code = "out-of-bounds",
              .kind = FindingKind::kOutOfBounds,
              .summary = "An access lies outside any memory that the instruction may use",
              .meaning = "The bytes are not within one buffer or the block's shared memory, or "
                         "they are in a space that the instruction cannot reach or may only read.",
              .on_hardware = "Allocations are rounded up and packed into large pages, so a small "
                             "overrun seldom faults. It reads or overwrites a neighbour instead.",
              .repair = "Check the index and its guard in the lanes named, and that the buffer, or "
                        "the launch's dynamic shared memory, is as large as the kernel assumes.",
              .example = {.threads = 64, .diff = R"(
  mad.wide.u32 %rd0, %thread, 128, %data;
- setp.le.u32 %p0, %thread, 32;
+ setp.lt.u32 %p0, %thread, 32;
  @%p0 st.global.u32 [%rd0], 7;
)"}},

    CodeEntry{
        .code = "shared-overrun",
        .kind = FindingKind::kOutOfBounds,
        .summary = "An access leaves its shared variable",
        .meaning = "The address was derived from one shared variable, but the bytes lie beyond it, "
                   "though still in the block's shared memory.",
        .on_hardware = "Only the end of the block's shared memory is checked. The access lands in "
                       "padding or in the next variable, wherever the assembler put that.",
        .repair = "Check the index and its guard in the lanes named, or enlarge the variable.",
        .example = {.threads = 32, .diff = R"(
- .shared .u32 row[31];
+ .shared .u32 row[32];
  .shared .u32 total;
  mov.u32 %r0, row;
  mad.lo.u32 %r0, %thread, 4, %r0;
  st.shared.u32 [%r0], %thread;
  mov.u32 %r1, total;
)"}},

    CodeEntry{.code = "array-overrun",
              .kind = FindingKind::kOutOfBounds,
              .summary = "An access leaves its local or constant array",
              .meaning = "The address was derived from one array in local or constant memory, but "
                         "the bytes lie beyond it, though still in the thread's stack or the "
                         "module's constants.",
              .on_hardware =
                  "Nothing checks it. The access lands in whichever array the compiler put "
                  "next to this one.",
              .repair = "Check the index in the lanes named, or enlarge the array.",
              .example = {.diff = R"(
- .local .u32 counts[8];
+ .local .u32 counts[9];
  .local .u32 sums[8];
  mov.u64 %rd0, counts;
  st.local.u32 [%rd0 + 32], 1;
)"}},

    CodeEntry{.code = "view-overrun",
              .kind = FindingKind::kOutOfBounds,
              .summary = "An access leaves the view of its tensor argument",
              .meaning = "The address was derived from one argument of a Triton kernel, but the "
                         "bytes lie before that tensor's first element or after its last, in the "
                         "rest of its storage or in another tensor.",
              .on_hardware = "Nothing checks it. The access lands in whatever shares the storage, "
                             "or lies beside it in the allocator's block.",
              .repair = "Mask the access, or pass a view that covers all that the kernel reaches.",
              .example = {.diff = R"(
 q, k, v = torch.zeros(300, device="cuda").chunk(3)
-tl.store(q + tl.arange(0, 128), 1.0)
+tl.store(q + tl.arange(0, 128), 1.0, tl.arange(0, 128) < 100)
)",
                          .is_host_code = true},
              .blames_data = true},

    CodeEntry{.code = "view-hole",
              .kind = FindingKind::kOutOfBounds,
              .severity = Severity::kWarning,
              .summary = "An access falls between the elements of a strided view",
              .meaning =
                  "The bytes lie between a tensor argument's first element and its last, but "
                  "belong to none. The kernel most likely assumes a stride that the tensor "
                  "does not have. It is no error, since a kernel may load a row's padding.",
              .on_hardware = "The access finds the elements that the view has left out.",
              .repair = "Multiply each index by its stride, or make the tensor contiguous.",
              .example = {.diff = R"(
-x = torch.rand(256, device="cuda")[::2]
+x = torch.rand(256, device="cuda")[::2].contiguous()
 tl.load(x + tl.arange(0, 128))
)",
                          .is_host_code = true},
              .blames_data = true},

    CodeEntry{.code = "plain-multicast-write",
              .kind = FindingKind::kOutOfBounds,
              .severity = Severity::kWarning,
              .summary = "An ordinary store or reduction writes to a multicast address",
              .meaning =
                  "A multicast address names a place on each GPU of a team. The manual allows only "
                  "multimem instructions to use one.",
              .on_hardware =
                  "CUDA 13.0's ptxas assembles multimem.st as an ordinary store for sm_90, and "
                  "multimem.red as red. So gpusim lets st and red reach every member too.",
              .repair = "Use multimem.st or multimem.red.",
              .example = {.diff = R"(
- multicast[i] = value;
+ asm volatile("multimem.st.f32 [%0], %1;" ::"l"(multicast + i), "f"(value) : "memory");
)",
                          .is_host_code = true}},

    CodeEntry{
        .code = "ragged-store",
        .kind = FindingKind::kOutOfBounds,
        .severity = Severity::kWarning,
        .summary = "A tensor store writes past the end of a row that is no multiple of 16 bytes",
        .meaning = "A tensor (TMA) store is clipped to the tensor in chunks of 16 bytes along the "
                   "innermost dimension. Where a row ends inside a chunk, the rest of that chunk "
                   "is written too.",
        .on_hardware =
            "The extra bytes usually fall into the padding between rows, which nobody reads. If "
            "the tensor is a slice of a wider one, they overwrite its neighbour.",
        .repair =
            "Make the innermost dimension a multiple of 16 bytes, or store the last columns with "
            "ordinary instructions. If what follows each row is padding, allow the warning.",
        .example = {.threads = 32, .diff = R"(
  .shared .align 128 .b8 tile[128];
  mov.u32 %r0, tile;
  mad.lo.u32 %r0, %thread, 4, %r0;
  st.shared.u32 [%r0], %thread;
  fence.proxy.async;
  bar.sync 0;
  setp.ne.u32 %p0, %thread, 0;
  @%p0 ret;
- cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%ragged_map, {0}], [tile];
+ cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%map, {0}], [tile];
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group 0;
)"},
        .blames_data = true},

    CodeEntry{
        .code = "misaligned",
        .kind = FindingKind::kMisaligned,
        .summary = "An address or size is off the alignment that its instruction needs",
        .meaning = "An access must be aligned to its whole size, vectors included. The rows of "
                   "ldmatrix and stmatrix and the addresses and sizes of bulk copies need 16 "
                   "bytes; the shared address of a tensor copy needs 128.",
        .on_hardware =
            "The kernel usually dies with 'misaligned address' and no line. A variable declared "
            "with too little alignment may be placed well by luck, until another is added.",
        .repair = "Make the base, and every offset and row pitch added to it, a multiple of the "
                  "alignment: declare it with alignas, and pad rows by whole multiples.",
        .example = {.diff = R"(
- ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%data+8];
+ ld.global.v2.u32 {%r0, %r1}, [%data+8];
+ ld.global.v2.u32 {%r2, %r3}, [%data+16];
)"}},

    CodeEntry{.code = "swizzle-off-period",
              .kind = FindingKind::kMisaligned,
              .severity = Severity::kWarning,
              .summary = "A swizzled tile does not start where its pattern does",
              .meaning = "A swizzle is a function of the shared address, not of the offset in the "
                         "tile. It repeats every 256, 512 or 1024 bytes for the 32B, 64B and 128B "
                         "modes, and this tile starts in the middle of a period.",
              .on_hardware = "Tensor copies agree with each other wherever the tile is. Code that "
                             "computes the swizzle from the row number, as most does, gets the "
                             "chunks of each row in the wrong order.",
              .repair = "Align the tile to the period; 1024 bytes suits every mode.",
              .example = {.diff = R"(
  .shared .align 1024 .b8 tile[2048];
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 1024;
  mov.u32 %r0, tile;
- add.u32 %r0, %r0, 128;
+ add.u32 %r0, %r0, 1024;
  cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%r0], [%swizzled_map, {0, 0}], [full];
wait:
  mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
)"}},

    CodeEntry{
        .code = "uninitialized-use",
        .kind = FindingKind::kUninitialized,
        .summary = "A value that nothing wrote decides a result",
        .meaning = "A value came from memory or a register that nothing had written, and an "
                   "address, an output or a branch with an effect depends on it. Computing with "
                   "such values and dropping the results, as with padding rows, is not reported.",
        .on_hardware = "Fresh memory often holds zeros, or what the previous run of the same "
                       "kernel left there. After another kernel it holds something else.",
        .repair =
            "Write the memory first, or guard the load so that it reads only what was written.",
        .example = {.diff = R"(
  .shared .u32 total;
+ st.shared.u32 [total], 0;
  ld.shared.u32 %r0, [total];
  add.u32 %r0, %r0, 1;
  st.global.u32 [%data], %r0;
)"}},

    CodeEntry{
        .code = "absent-lane",
        .kind = FindingKind::kUninitialized,
        .summary = "A value that was shuffled from an absent lane decides a result",
        .meaning =
            "A shuffle read from a lane that is not in its member mask, has exited, or never "
            "existed. PTX calls that value undefined, and an address, an output or a branch "
            "with an effect depends on it.",
        .on_hardware = "An H100 gives 0, which a sum survives and a minimum does not.",
        .repair = "Read only from lanes that take part, or drop the value that comes from others.",
        .example = {.threads = 16, .diff = R"(
- shfl.sync.down.b32 %r0, %thread, 8, 31, 0xffff;
+ shfl.sync.down.b32 %r0, %thread, 8, 15, 0xffff;
  setp.eq.u32 %p0, %thread, 15;
  @%p0 st.global.u32 [%data], %r0;
)"}},

    CodeEntry{
        .code = "unwritten-output",
        .kind = FindingKind::kUninitialized,
        .severity = Severity::kWarning,
        .summary = "Bytes that nothing wrote reach the host",
        .meaning = "The program copies unwritten bytes to the host, or a kernel copies them to "
                   "memory that the host reads. Gaps that look like the padding of a struct are "
                   "not reported.",
        .on_hardware = "The copy itself does no harm. It is a bug if the host goes on to use those "
                       "bytes, which gpusim cannot see.",
        .repair = "See that the launch covers the whole output, or copy only the written part.",
        .example = {.diff = R"(
  .shared .align 16 .u32 tile[4];
+ st.shared.v4.u32 [tile], {1, 2, 3, 4};
  ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [tile];
  st.global.v4.u32 [%data], {%r0, %r1, %r2, %r3};
)"},
        .blames_data = true},

    CodeEntry{
        .code = "tensor-map",
        .kind = FindingKind::kTensorMap,
        .summary = "The driver or the hardware rejects a tensor map, or this use of it",
        .meaning =
            "Either cuTensorMapEncode would refuse the map's arguments, or an instruction uses "
            "bytes that are no valid map, or a map whose rank, mode or type does not suit it.",
        .on_hardware = "The driver answers CUDA_ERROR_INVALID_VALUE and the kernel dies with "
                       "'illegal instruction'. Neither says which rule was broken.",
        .repair =
            "Change the map, or the instruction that uses it, to meet the rule in the message.",
        .example = {.diff = R"(
  .shared .align 128 .b8 tile[128];
  .shared .u64 full;
  mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
- cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {0, 0}], [full];
+ cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {0}], [full];
wait:
  mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
  @!%p0 bra wait;
)"}},
};

}  // namespace

std::span<const CodeEntry> memory_codes() { return kMemoryCodes; }

}  // namespace gpusim
