// Codes for ordinary accesses and atomics that conflict.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kRaceCodes{
    CodeEntry{
        .code = "data-race",
        .kind = FindingKind::kRace,
        .summary = "Two warps touch the same bytes, and nothing orders them",
        .meaning = "Threads of different warps access the same bytes, at least one of them writes, "
                   "and they are not both atomic. No barrier, and no release and acquire, lies "
                   "between the two, so either may come first.",
        .on_hardware = "Warps that start together tend to stay a few instructions apart, and small "
                       "grids run in much the same order each time. A cache miss, a busier GPU or "
                       "another compiler changes that.",
        .repair = "Within a block, put bar.sync (__syncthreads) between the accesses; within a "
                  "cluster, barrier.cluster. Between blocks, give each its own memory, make both "
                  "accesses atomic, or hand the data over with a release and an acquire.",
        .example = {.threads = 64, .diff = R"(
  .shared .u32 total;
  setp.eq.u32 %p0, %thread, 0;
  setp.eq.u32 %p1, %thread, 32;
  @%p0 st.shared.u32 [total], 7;
+ bar.sync 0;
  @%p1 ld.shared.u32 %r0, [total];
)"}},

    CodeEntry{
        .code = "warp-race",
        .kind = FindingKind::kRace,
        .summary = "Two lanes of a warp touch the same bytes, and nothing orders them",
        .meaning = "Lanes of one warp exchange data through memory with no barrier between the "
                   "write and the other access. Being in the same warp orders nothing, and neither "
                   "does a shuffle or a vote.",
        .on_hardware =
            "A converged warp executes in step, so the code works until the compiler reorders the "
            "two accesses, which it may, or the lanes drift apart after a branch.",
        .repair = "Put bar.warp.sync (__syncwarp) between the accesses, or pass the value with "
                  "shfl.sync.",
        .example = {.threads = 32, .diff = R"(
  .shared .u32 total;
  setp.eq.u32 %p0, %thread, 0;
  setp.eq.u32 %p1, %thread, 1;
  @%p0 st.shared.u32 [total], 7;
+ bar.warp.sync 0xffffffff;
  @%p1 ld.shared.u32 %r0, [total];
)"}},

    CodeEntry{
        .code = "weak-flag",
        .kind = FindingKind::kRace,
        .summary = "A flag or barrier lacks the release, acquire or scope to order the data",
        .meaning = "One thread signals another through a flag, a lock, an mbarrier or the cluster "
                   "barrier, but the signal does not carry the data with it: the writer does not "
                   "release, the reader does not acquire, or the scope of one leaves out the "
                   "other. CUDA's atomicAdd, atomicExch and atomicCAS are relaxed, as is volatile.",
        .on_hardware =
            "Stores usually become visible in the order of their issue, and the reader's cache "
            "seldom holds an old copy. Under load the flag overtakes the data. Three forms are "
            "only a warning, as the litmus tests `post` and `in place` never fail with them: ld.cg "
            "after a relaxed poll of a fenced flag; a fence in each writer before the barrier, in "
            "place of one after it; and a store that overwrites what was loaded, and used, before "
            "a barrier and a relaxed flag. So is a poll of st.cg, of which ptxas makes "
            "st.relaxed.gpu.",
        .repair =
            "Signal with .release and observe with .acquire, both at a scope that holds the two "
            "threads. Or fence (__threadfence) before the signal and again after observing it.",
        .example = {.blocks = 2, .diff = R"(
  mov.u32 %r0, %ctaid.x;
  setp.eq.u32 %p0, %r0, 1;
  @%p0 bra consumer;
  st.global.u32 [%data+4], 7;
- st.relaxed.gpu.global.u32 [%data], 1;
+ st.release.gpu.global.u32 [%data], 1;
  ret;
consumer:
  ld.acquire.gpu.global.u32 %r1, [%data];
  setp.eq.u32 %p1, %r1, 0;
  @%p1 bra consumer;
  ld.global.u32 %r2, [%data+4];
)"}},

    CodeEntry{.code = "narrow-scope",
              .kind = FindingKind::kRace,
              .summary = "Two atomics meet, but the scope of one leaves out the other's thread",
              .meaning = "Atomics are atomic with respect to each other only if the scope of each "
                         "includes the thread of the other. Here it does not, as when several "
                         "blocks use atomicAdd_block on one counter.",
              .on_hardware = "Present GPUs perform global atomics in the L2 cache whatever their "
                             "scope, so the sum comes out right. The ISA does not promise that.",
              .repair = "Widen the scope of both: .cluster within a cluster, .gpu (plain "
                        "atomicAdd) between any blocks.",
              .example = {.blocks = 2, .diff = R"(
- red.relaxed.cta.global.add.u32 [%data], 1;
+ red.relaxed.gpu.global.add.u32 [%data], 1;
)"}},

    CodeEntry{.code = "noncoherent-load",
              .kind = FindingKind::kRace,
              .summary = "A non-coherent load reads bytes that the same launch writes",
              .meaning = "ld.global.nc (__ldg, or a load through a const __restrict__ pointer) and "
                         "ldu are for bytes that stay unchanged during the launch. No barrier or "
                         "fence orders them with a write.",
              .on_hardware =
                  "ptxas 13.0 treats the bytes as constant: in a loop with barriers, one load"
                  " serves several rounds. The cache that serves such loads may also keep old"
                  " bytes.",
              .repair = "Use a plain load, or write the results to another buffer.",
              .example = {.diff = R"(
  st.global.u32 [%data], 7;
- ld.global.nc.u32 %r0, [%data];
+ ld.global.u32 %r0, [%data];
  st.global.u32 [%data + 4], %r0;
)"}},

    CodeEntry{.code = "same-value-stores",
              .kind = FindingKind::kRace,
              .severity = Severity::kWarning,
              .summary = "Several threads store the same value to one address",
              .meaning = "Unordered plain stores to the same bytes are a race by the letter of the "
                         "memory model, even though they all write the same value. Compilers emit "
                         "this for values that every thread holds.",
              .on_hardware = "Whichever store wins, memory ends up the same. It goes wrong only if "
                             "other inputs make the values differ.",
              .repair = "Let one thread store, or make the stores relaxed atomics. If the values "
                        "cannot differ, allow the warning.",
              .example = {.threads = 64, .diff = R"(
- st.global.u32 [%data], 1;
+ setp.eq.u32 %p0, %thread, 0;
+ @%p0 st.global.u32 [%data], 1;
)"}},

    CodeEntry{
        .code = "stale-read",
        .kind = FindingKind::kRace,
        .summary = "Volatile or relaxed data is read with no barrier or fence to order it",
        .meaning = "Volatile and relaxed accesses do not race, but nor do they synchronise. This "
                   "load may see the old value or the new one, and a result depends on which. A "
                   "value that is polled, or that only lets a thread stop early, is not reported.",
        .on_hardware = "The threads usually keep the order that the author had in mind, until one "
                       "of them is held up.",
        .repair = "Put a barrier between the two accesses. If a flag is to publish the data, put a "
                  "fence before the flag's write.",
        .example = {.threads = 64, .diff = R"(
  .shared .u32 slot;
  setp.eq.u32 %p0, %thread, 0;
  @%p0 st.volatile.shared.u32 [slot], 7;
+ bar.sync 0;
  setp.eq.u32 %p1, %thread, 32;
  @%p1 ld.volatile.shared.u32 %r0, [slot];
  @%p1 st.global.u32 [%data], %r0;
)"}},

    CodeEntry{
        .code = "lost-write",
        .kind = FindingKind::kRace,
        .summary = "A volatile or relaxed reset is not ordered with the writes that build on it",
        .meaning =
            "One thread clears a word, or gives it its first value, while another adds to it "
            "or stores something else. They do not race, but if the reset comes second, the "
            "other write is lost. So are all updates but one when several lanes read a word and "
            "store to it.",
        .on_hardware = "The first warp usually runs first, and so its reset does.",
        .repair = "Put a barrier between the reset and the other writes. Let lanes that share a "
                  "word update it with an atomic.",
        .example = {.threads = 64, .diff = R"(
  .shared .u32 total;
  setp.eq.u32 %p0, %thread, 0;
  @%p0 st.volatile.shared.u32 [total], 0;
+ bar.sync 0;
  setp.eq.u32 %p1, %thread, 32;
  @%p1 red.shared.add.u32 [total], 5;
)"}},

    CodeEntry{
        .code = "warp-synchronous",
        .kind = FindingKind::kRace,
        .severity = Severity::kWarning,
        .summary = "Lanes of a warp exchange values, and count on running in step",
        .meaning = "Lanes that execute the same instructions pass values through volatile memory, "
                   "as in the classic warp reduction, or one overwrites what they all have just "
                   "loaded, or one signals for all after a shuffle, a vote or an aligned "
                   "instruction. Since Volta, PTX does not promise that they run in step.",
        .on_hardware = "In the machine code, each access is one instruction for all the lanes that "
                       "are converged. A warp issues its volatile accesses in order, and a store "
                       "waits for the load that it depends on. A shuffle, a vote or an aligned "
                       "instruction makes the lanes converge: on an H100 the litmus tests `one "
                       "lane frees` and `one lane posts` never fail after one.",
        .repair = "Put __syncwarp between the two accesses.",
        .example = {.threads = 32, .diff = R"(
  ld.global.u32 %r0, [%data];
+ bar.warp.sync 0xffffffff;
  add.u32 %r1, %r0, 3;
  setp.eq.u32 %p0, %thread, 0;
  @%p0 st.global.u32 [%data], %r1;
  setp.eq.u32 %p1, %thread, 1;
  @%p1 st.global.u32 [%data + 4], %r1;
)"}},

    CodeEntry{
        .code = "unstarted-peer",
        .kind = FindingKind::kRace,
        .severity = Severity::kWarning,
        .summary = "Another block's shared memory is used before that block is known to run",
        .meaning =
            "A block's shared memory exists only once the block has started. This thread touches "
            "that of another block in its cluster, and nothing has shown it that the block has.",
        .on_hardware = "The blocks of a cluster start at almost the same moment, so the peer is "
                       "nearly always there.",
        .repair = "Pass a cluster barrier (cluster.sync) before the first remote access.",
        .example = {.blocks = 2, .is_cluster = true, .diff = R"(
  .shared .u32 inbox;
  mov.u32 %r0, %cluster_ctarank;
  xor.b32 %r0, %r0, 1;
  mapa.shared::cluster.u32 %r1, inbox, %r0;
+ barrier.cluster.arrive;
+ barrier.cluster.wait;
  st.shared::cluster.u32 [%r1], 7;
  barrier.cluster.arrive;
  barrier.cluster.wait;
)"}},

    CodeEntry{
        .code = "write-after-noncoherent-load",
        .kind = FindingKind::kRace,
        .severity = Severity::kWarning,
        .summary = "A launch overwrites what another thread has read with a non-coherent load",
        .meaning = "A thread reads with ld.global.nc and stores or tests the value before it "
                   "synchronises. Another thread then overwrites the bytes. The manual wants "
                   "them unchanged for the whole launch.",
        .on_hardware = "The instruction that takes the value has to wait for the load, so the load"
                       " is over before the barrier.",
        .repair = "Use a plain load.",
        .example = {.threads = 64, .diff = R"(
  .shared .u32 staged;
  setp.eq.u32 %p0, %thread, 0;
  setp.eq.u32 %p1, %thread, 32;
- @%p0 ld.global.nc.u32 %r0, [%data];
+ @%p0 ld.global.u32 %r0, [%data];
  @%p0 st.shared.u32 [staged], %r0;
  bar.sync 0;
  @%p1 st.global.u32 [%data], 7;
)"}},

    CodeEntry{
        .code = "remote-atomic",
        .kind = FindingKind::kRace,
        .summary = "An atomic that CUDA gets wrong there goes to another block's shared memory",
        .meaning = "The instruction is valid PTX, and gpusim computes what the manual says. CUDA "
                   "13.0 assembles it wrongly for an address in another block of the cluster.",
        .on_hardware =
            "An f16x2 or bf16x2 add becomes an integer add that is not atomic. A 64-bit and, or, "
            "xor, min or max becomes a load and a store, and loses updates. The same instruction "
            "is "
            "right on the block's own shared memory, so a test with one block passes.",
        .repair = "Use a 32-bit type, or let the block that owns the memory do the update.",
        .example = {.blocks = 2, .is_cluster = true, .diff = R"(
  .shared .b32 sum;
  st.shared.b32 [sum], 0;
  barrier.cluster.arrive;
  barrier.cluster.wait;
  mapa.shared::cluster.u32 %r0, sum, 0;
- mov.b32 %r1, 0x3c003c00;
- red.shared::cluster.add.noftz.f16x2 [%r0], %r1;
+ red.shared::cluster.add.f32 [%r0], 1.0;
  barrier.cluster.arrive;
  barrier.cluster.wait;
)"}},
};

}  // namespace

std::span<const CodeEntry> race_codes() { return kRaceCodes; }

}  // namespace gpusim
