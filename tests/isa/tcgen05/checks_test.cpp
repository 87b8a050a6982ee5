// What the checks say about a few tcgen05 instructions. The fuzzer's families test their values.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>
#include <sstream>

#include "gpusim/error.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using testing::HasSubstr;

// Four warps have 64 columns at %r0, and `tile` holds zeros. %rd0 describes rows of it that are all
// the same 32 bytes, and %rd1 others. %p0 is thread 0, %p1 thread 32, and %p2 warp 0.
constexpr const char* kStart = R"(
  .shared .u32 slot; .shared .u64 done, other; .shared .align 128 .b8 tile[512];
  setp.eq.u32 %p0, %thread, 0; setp.eq.u32 %p1, %thread, 32; setp.lt.u32 %p2, %thread, 32;
  @%p2 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 64;
  @%p0 mbarrier.init.shared.b64 [done], 1; @%p0 mbarrier.init.shared.b64 [other], 1;
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1; FILL
  mov.u64 %rd0, tile; bfe.u64 %rd0, %rd0, 4, 14; or.b64 %rd0, %rd0, 0x400000080000;
  add.u64 %rd1, %rd0, 16; mad.wide.u32 %rd2, %thread, 4, %out;
  fence.proxy.async; bar.sync 0; ld.shared.u32 %r0, [slot];
)";
constexpr const char* kEnd =
    "bar.sync 0; @%p2 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r0, 64;";

Snippet with_tensor_memory(const std::string& body, const char* fill = "st.shared.u32 [%r1], 0;") {
  std::string text = kStart + body + kEnd;
  for (const auto& [name, meaning] : std::initializer_list<std::pair<const char*, const char*>>{
           {"FILL", fill},
           {"MMA", "tcgen05.mma.cta_group::1.kind::f16"},
           {"SHAPE", "0x08020010"},  // 128 x 8, into f32.
           {"COPY", "tcgen05.cp.cta_group::1.128x256b"},
           {"COMMIT", "tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64"},
           {"LOADED", "tcgen05.wait::ld.sync.aligned;"},
           {"STORED", "tcgen05.wait::st.sync.aligned;"},
           {"LOAD", "tcgen05.ld.sync.aligned.32x32b.x1.b32"},
           {"STORE", "tcgen05.st.sync.aligned.32x32b.x1.b32"},
           {"AWAIT",
            "{ again: mbarrier.try_wait.parity.shared.b64 %p3, [done], 0; @!%p3 bra again; }"},
           {"SHOW", "st.global.u32 [%rd2], %r2;"}}) {
    boost::replace_all(text, name, meaning);
  }
  return {.body = text,
          .buffers = {zeros<std::uint32_t>("out", 128), zeros<std::uint32_t>("flag", 1)},
          .arch = "sm_100a",
          .block = {128},
          .hand_written = false};
}

/// The codes of the findings, which must be the same under several seeds.
std::string codes_of(Snippet snippet) {
  std::set<std::string> verdicts;
  for (snippet.options.seed = 0; snippet.options.seed < 3; ++snippet.options.seed) {
    std::set<std::string> codes;
    for (const Finding& finding : run_snippet(snippet).findings) codes.insert(finding.code);
    std::string text;
    for (const std::string& code : codes) text += (text.empty() ? "" : ", ") + code;
    verdicts.insert(text);
  }
  return verdicts.size() == 1 ? *verdicts.begin() : testing::PrintToString(verdicts);
}

std::string codes_of(const std::string& body) { return codes_of(with_tensor_memory(body)); }

const std::string kReadResult = " AWAIT LOAD {%r2}, [%r0]; LOADED SHOW ";

TEST(Pipeline, KeepsOneThreadsOperationsInOrder) {
  // The copy overwrites the A of the product before it, and the last product another's result.
  EXPECT_EQ(codes_of(R"(@%p0 COPY [%r0+32], %rd0;
                        @%p0 MMA [%r0], [%r0+32], %rd1, SHAPE, 0;
                        @%p0 COPY [%r0+32], %rd1;
                        @%p0 MMA [%r0+4], [%r0+32], %rd1, SHAPE, 0;
                        @%p0 COMMIT [done];)" +
                     kReadResult),
            "");
}

TEST(Pipeline, ACommitCoversOnlyItsOwnThread) {
  const std::string product = "@%p0 MMA [%r0], %rd0, %rd1, SHAPE, 0; bar.sync 0;";
  EXPECT_EQ(codes_of(product + "@%p0 COMMIT [done];" + kReadResult), "");
  EXPECT_EQ(codes_of(product + "@%p1 COMMIT [done];" + kReadResult), "unwaited-mma");
  EXPECT_EQ(codes_of(product + "setp.eq.u32 %p1, %thread, 1; @%p1 COMMIT [done];" + kReadResult),
            "unwaited-mma");
}

TEST(Pipeline, ACommitCoversOnlyWhatCameBefore) {
  EXPECT_EQ(codes_of("@%p0 COMMIT [done]; @%p0 MMA [%r0], %rd0, %rd1, SHAPE, 0; bar.sync 0;" +
                     kReadResult),
            "unwaited-mma");
}

TEST(Pipeline, SpansThreadsForThePairsThatTheManualNames) {
  const auto then = [](const std::string& first, const std::string& between,
                       const std::string& second) {
    return codes_of("@%p0 " + first + between + "@%p1 " + second + "@%p1 COMMIT [done];" +
                    kReadResult);
  };
  const std::string copy = "COPY [%r0], %rd0;";
  const std::string product = "MMA [%r0], %rd0, %rd1, SHAPE, 0;";
  EXPECT_EQ(then(copy, "bar.sync 0;", product), "");
  EXPECT_EQ(then(product, "bar.sync 0;", product), "");
  EXPECT_EQ(then(product, "", product), "unwaited-mma");
  EXPECT_EQ(then(product, "bar.sync 0;", copy), "unwaited-mma");
}

TEST(Pipeline, FencesLetARelaxedFlagOrderTwoThreads) {
  const auto with = [](const std::string& before, const std::string& after) {
    return codes_of("@%p0 COPY [%r0], %rd0;" + before +
                    R"(@%p0 st.relaxed.gpu.u32 [%flag], 1;
                       @!%p1 bra on;
                       poll: ld.relaxed.gpu.u32 %r3, [%flag]; setp.eq.u32 %p4, %r3, 0; @%p4 bra poll;)" +
                    after + " MMA [%r0], %rd0, %rd1, SHAPE, 1; COMMIT [done]; on:" + kReadResult);
  };
  EXPECT_EQ(with("tcgen05.fence::before_thread_sync;", "tcgen05.fence::after_thread_sync;"), "");
  EXPECT_EQ(with("", ""), "unwaited-mma");
}

TEST(Pipeline, ReadsSharedMemoryThroughTheAsyncProxyUntilItsCommit) {
  const std::string product = "@%p0 MMA [%r0], %rd0, %rd1, SHAPE, 0; @%p0 COMMIT [done];";
  const std::string store = "st.shared.u32 [%r1], 1;";
  EXPECT_EQ(codes_of(store + "bar.sync 0;" + product + kReadResult), "missing-proxy-fence");
  EXPECT_EQ(codes_of(product + "bar.sync 0;" + store + kReadResult), "unwaited-mma");
  EXPECT_EQ(codes_of(product + kReadResult + store), "");
}

TEST(Pipeline, AnUnseenCommitIsOverWithTheWorkBeforeIt) {
  const std::string work = "@%p0 COPY [%r0], %rd0;";
  const std::string inval = "@%p0 mbarrier.inval.shared.b64 [other];";
  const std::string commits = work + "@%p0 COMMIT [done]; @%p0 COMMIT [other]; AWAIT ";
  EXPECT_EQ(codes_of(commits), "");
  EXPECT_EQ(codes_of(commits + inval), "");
}

TEST(Pipeline, AnInvalidatedMbarrierStillAwaitsItsCommit) {
  const std::string early = R"(@%p0 COPY [%r0], %rd0; @%p0 COMMIT [other]; @%p0 COMMIT [done];
                               @%p0 mbarrier.inval.shared.b64 [other];)";
  for (const char* reuse :
       {"@%p0 st.shared.u32 [other], 1;", "@%p0 mbarrier.init.shared.b64 [other], 1;"}) {
    EXPECT_EQ(codes_of(early + " AWAIT " + reuse), "inval-before-commit");
    EXPECT_EQ(codes_of(early + reuse + " AWAIT "), "inval-before-commit, unwaited-mma");
  }
}

TEST(Pipeline, ACommitReleasesItsThreadsStoresToTheBlock) {
  EXPECT_EQ(codes_of(R"(@%p0 st.shared.u32 [tile], 1; @%p0 COMMIT [done]; AWAIT
                        ld.shared.u32 %r2, [tile]; SHOW )"),
            "");
}

TEST(Pipeline, APlainArrivalMayNotTakeACommitsPlace) {
  const std::string product = "@%p0 MMA [%r0], %rd0, %rd1, SHAPE, 0; @%p0 COMMIT [done];";
  const std::string arrive = "@%p0 mbarrier.arrive.shared.b64 _, [done];";
  const std::string drain = R"(@%p0 COMMIT [other];
    again: mbarrier.try_wait.parity.shared.b64 %p3, [other], 0; @!%p3 bra again;)";
  EXPECT_EQ(codes_of(product + arrive + drain), "overtaking-arrival");
  EXPECT_EQ(codes_of(product + drain + arrive), "");
  EXPECT_EQ(codes_of(product + product + drain), "");
}

TEST(Pipeline, RemembersACopyBehindThousandsOfProducts) {
  EXPECT_EQ(codes_of(R"(@%p0 COPY [%r0+32], %rd0; bar.sync 0; @!%p0 bra past; mov.u32 %r3, 0;
    more: MMA [%r0+16], %rd0, %rd1, SHAPE, 0; add.u32 %r3, %r3, 1; setp.lt.u32 %p3, %r3, 2100;
    @%p3 bra more; COMMIT [other];
    past: bar.sync 0; @%p1 MMA [%r0], [%r0+32], %rd1, SHAPE, 0; @%p1 COMMIT [done];
    last: mbarrier.try_wait.parity.shared.b64 %p3, [other], 0; @!%p3 bra last;)" +
                     kReadResult),
            "");
}

TEST(TensorAccess, AUsedLoadIsOverThoughAnEarlierOneIsUnused) {
  EXPECT_EQ(codes_of(R"(STORE [%r0], {%thread}; STORE [%r0+8], {%thread}; STORED
    LOAD {%r3}, [%r0+8]; LOAD {%r2}, [%r0]; add.u32 %r2, %r2, 1; STORE [%r0], {%r2}; STORED LOADED
    add.u32 %r2, %r2, %r3; SHOW )"),
            "missing-wait-ld");
}

TEST(TensorAccess, EachLoadEndsWithItsOwnUse) {
  const auto codes = [](const std::string& before, const std::string& column) {
    return codes_of(
        R"(STORE [%r0], {%thread}; STORE [%r0+8], {%thread}; STORED
      LOAD {%r3}, [%r0+8]; LOAD {%r2}, [%r0]; SHOW bar.sync 0;)" +
        before + "@%p0 MMA [%r0+" + column +
        R"(], %rd0, %rd1, SHAPE, 0; @%p0 COMMIT [done]; AWAIT LOADED st.global.u32 [%rd2], %r3;)");
  };
  EXPECT_EQ(codes("", "0"), "missing-wait-ld");
  EXPECT_EQ(codes("", "8"), "unwaited-tensor-access");
  EXPECT_EQ(codes("st.global.u32 [%rd2], %r3; bar.sync 0;", "8"), "missing-wait-ld");
}

TEST(TensorAccess, TheSecondHalfStaysInItsLanesAndColumns) {
  const auto codes = [](const std::string& split) {
    return codes_of("tcgen05.st.sync.aligned.16x32bx2.x1.b32 [%r0+8], " + split +
                    ", {%r0}; STORED ");
  };
  for (const char* split : {"-8", "55"}) EXPECT_EQ(codes(split), "") << split;
  for (const char* split : {"-9", "56", "65536", "0x100000", "-65536", "0x7FFFFFFF"})
    EXPECT_EQ(codes(split), "tensor-memory") << split;
}

TEST(TensorAccess, AWarpsOwnStoreNeedsItsWait) {
  EXPECT_EQ(codes_of(" STORE [%r0], {%thread}; STORED LOAD {%r2}, [%r0]; LOADED SHOW "), "");
  EXPECT_EQ(codes_of(" STORE [%r0], {%thread}; LOAD {%r2}, [%r0]; LOADED STORED SHOW "),
            "unwaited-tensor-access");
}

TEST(TensorAccess, AWarpMayStoreWhatItHasComputedFromItsLoad) {
  EXPECT_EQ(codes_of(R"( STORE [%r0], {%thread}; STORED LOAD {%r2}, [%r0]; add.u32 %r2, %r2, 1;
                         STORE [%r0], {%r2}; STORED )"),
            "");
}

TEST(TensorAccess, AUseThatIsBranchedOverEndsNoLoad) {
  const auto codes = [](const std::string& branch, const std::string& afterwards) {
    const std::string product = "@%p0 MMA [%r0], %rd0, %rd1, SHAPE, 0;";
    return codes_of(product + "@%p0 COMMIT [done]; AWAIT LOAD {%r2}, [%r0];" + branch +
                    "SHOW past: bar.sync 0;" + product + R"(@%p0 COMMIT [other];
      again: mbarrier.try_wait.parity.shared.b64 %p3, [other], 0; @!%p3 bra again;)" +
                    afterwards);
  };
  EXPECT_EQ(codes("", "SHOW "), "missing-wait-ld");
  EXPECT_EQ(codes("@%p3 bra past;", ""), "missing-wait-ld");
  EXPECT_EQ(codes("@%p3 bra past;", "SHOW "), "unwaited-tensor-access");
}

TEST(TensorValues, UnwrittenCellsAreReportedOnlyAtAUse) {
  EXPECT_EQ(codes_of(" LOAD {%r2}, [%r0]; LOADED "), "");
  EXPECT_EQ(codes_of(" LOAD {%r2}, [%r0]; LOADED add.u32 %r2, %r2, 1; SHOW "), "uninitialized-use");
}

TEST(TensorValues, AProductThatAddsToAFreshAccumulatorIsBlamed) {
  const Report report = run_snippet(with_tensor_memory(
      "@%p0 MMA [%r0], %rd0, %rd1, SHAPE, 1; @%p0 COMMIT [done];" + kReadResult));
  ASSERT_EQ(error_kinds(report), "uninitialized");
  EXPECT_THAT(report.findings[0].message, HasSubstr("of tensor memory"));
  EXPECT_THAT(report.findings[0].sites.back().instruction, HasSubstr("tcgen05.mma"));
}

TEST(TensorValues, AnUnwrittenRowSpoilsOnlyItsOwnRowOrColumn) {
  // Bytes 48 to 63 of the tile are the first half of rows 3, 11, 19 and so on.
  const auto showing = [](const std::string& operands, const std::string& column,
                          const std::string& shows) {
    return codes_of(with_tensor_memory(
        "@%p0 MMA [%r0], " + operands + ", SHAPE, 0; @%p0 COMMIT [done]; AWAIT LOAD {%r2}, [%r0+" +
            column + "]; LOADED and.b32 %r3, %thread, 7; setp." + shows + "; @%p4 SHOW ",
        "shr.u32 %r3, %thread, 2; setp.ne.u32 %p4, %r3, 3; @%p4 st.shared.u32 [%r1], 0;"));
  };
  EXPECT_EQ(showing("%rd0, %rd1", "0", "ne.u32 %p4, %r3, 3"), "");
  EXPECT_EQ(showing("%rd0, %rd1", "0", "eq.u32 %p4, %r3, 3"), "uninitialized-use");
  EXPECT_EQ(showing("%rd1, %rd0", "2", "ne.u32 %p4, %r3, 8"), "");
  EXPECT_EQ(showing("%rd1, %rd0", "3", "eq.u32 %p4, %r3, 0"), "uninitialized-use");
}

TEST(TensorValues, ARaceIsAnErrorOnlyIfItsValueIsUsed) {
  const std::string early_load =
      "@%p0 MMA [%r0], %rd0, %rd1, SHAPE, 0; @%p0 COMMIT [done]; bar.sync 0; LOAD {%r2}, [%r0]; "
      "LOADED AWAIT ";
  EXPECT_EQ(codes_of(early_load), "");
  EXPECT_EQ(codes_of(early_load + " SHOW "), "unwaited-mma");
}

TEST(Lifetime, FreedColumnsNameTheirDeallocation) {
  const Report report =
      run_snippet(with_tensor_memory(std::string(kEnd) + "bar.sync 0; STORE [%r0], {%thread};"));
  ASSERT_EQ(error_kinds(report), "tensor-memory");
  EXPECT_THAT(report.findings[0].message, HasSubstr("column 0 has been freed"));
  EXPECT_THAT(report.findings[0].sites.back().instruction, HasSubstr("dealloc"));
}

TEST(Lifetime, ACopyMayOverwriteTheAddressOnceItIsRead) {
  Snippet snippet = with_tensor_memory(R"(
    @%p2 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tile], 32;
    bar.sync 0; ld.shared.u32 %r2, [tile]; bar.sync 0;
    @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [done], 16;
    @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%out], 16, [done];
    AWAIT @%p2 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r2, 32;)");
  snippet.options.seeds = 20;
  EXPECT_THAT(run_snippet(snippet).findings, testing::IsEmpty());
}

TEST(Lifetime, AnAllocationWaitsForItsColumns) {
  const std::string all = "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 512;";
  const std::string free = "tcgen05.dealloc.cta_group::1.sync.aligned.b32 0, 512;";
  Snippet twice{.body = ".shared .u32 slot;" + all + all + free, .arch = "sm_100a"};
  EXPECT_THAT(to_text(run_snippet(twice)), HasSubstr("waits for 512 columns of tensor memory"));
  twice.body = ".shared .u32 slot;" + all + free + all + free;
  EXPECT_EQ(codes_of(twice), "");
}

TEST(Lifetime, ABlockThatSharesItsMultiprocessorGetsOtherColumns) {
  Snippet assumes_column_0{.body = R"(.shared .u32 slot;
      tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
      tcgen05.dealloc.cta_group::1.sync.aligned.b32 0, 32;)",
                           .arch = "sm_100a",
                           .grid = {132}};
  EXPECT_EQ(codes_of(assumes_column_0), "");
  assumes_column_0.grid = {133};
  EXPECT_EQ(codes_of(assumes_column_0), "tensor-memory");
  assumes_column_0.shared_bytes = std::uint64_t{128} * 1024;
  EXPECT_EQ(codes_of(assumes_column_0), "");
}

TEST(Lifetime, AllocationsMayNotGrow) {
  EXPECT_EQ(codes_of(R"(bar.sync 0;
                        @%p2 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 128;
                        @%p2 tcgen05.dealloc.cta_group::1.sync.aligned.b32 128, 128;)"),
            "late-allocation");
}

TEST(Lifetime, TwoWarpsMustOrderTheirSteps) {
  const std::string allocate =
      "@%p2 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [other], 64;";
  const std::string relinquish = "@%p3 tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;";
  const auto codes = [&](const std::string& between) {
    return codes_of("setp.ge.u32 %p3, %thread, 96; @%p0 mbarrier.inval.shared.b64 [other];" +
                    allocate + between + relinquish +
                    "@%p2 tcgen05.dealloc.cta_group::1.sync.aligned.b32 64, 64;");
  };
  EXPECT_EQ(codes(""), "late-allocation");
  EXPECT_EQ(codes("bar.sync 0;"), "");
}

Snippet pair_doing(const std::string& body) {
  return {.body = R"(.shared .u32 slot; mov.u32 %r1, %cluster_ctarank; setp.eq.u32 %p0, %r1, 0;
                     barrier.cluster.arrive; barrier.cluster.wait;
                     tcgen05.alloc.cta_group::2.sync.aligned.shared::cta.b32 [slot], 32;)" +
                  body,
          .arch = "sm_100a",
          .grid = {2},
          .cluster = Dim3{2}};
}

TEST(Pair, ADeallocationMayWaitForThePeerOrNot) {
  const std::string free = "tcgen05.dealloc.cta_group::2.sync.aligned.b32 0, 32;";
  const std::string meet = "barrier.cluster.arrive; barrier.cluster.wait;";
  EXPECT_EQ(codes_of(pair_doing(meet + free)), "");
  EXPECT_EQ(codes_of(pair_doing(free)), "unordered-pair");
  EXPECT_EQ(codes_of(pair_doing(meet + "@%p0 " + free + meet + "@!%p0 " + free)), "deadlock");
}

TEST(Pair, AProxyFenceForOneBlockLeavesOutThePeersStores) {
  const auto codes = [](const std::string& before, const std::string& after) {
    const std::string meet = "barrier.cluster.arrive; barrier.cluster.wait;";
    return codes_of(pair_doing(R"(
      .shared .u64 done; .shared .align 128 .b8 tile[256];
      mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 8, %r1; st.shared.u64 [%r1], 0;
      mov.u64 %rd0, tile; bfe.u64 %rd0, %rd0, 4, 14; or.b64 %rd0, %rd0, 0x400000080000;
      setp.eq.u32 %p1, %thread, 0; and.pred %p2, %p0, %p1; mov.u32 %r0, 0;
      @%p1 mbarrier.init.shared.b64 [done], 1;)" +
                               before + meet + after + R"(
      @%p2 tcgen05.mma.cta_group::2.kind::f16 [%r0], %rd0, %rd0, 0x10080010, 0;
      @%p2 tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [done], 3;
      again: mbarrier.try_wait.parity.shared.b64 %p3, [done], 0; @!%p3 bra again;)" +
                               meet + "tcgen05.dealloc.cta_group::2.sync.aligned.b32 0, 32;"));
  };
  EXPECT_EQ(codes("fence.proxy.async.shared::cta;", ""), "");
  EXPECT_EQ(codes("", "fence.proxy.async.shared::cluster;"), "");
  EXPECT_EQ(codes("", "fence.proxy.async.shared::cta;"), "missing-proxy-fence");
}

TEST(Pair, NeedsACluster) {
  Snippet alone = pair_doing("");
  alone.cluster = Dim3{1};
  EXPECT_THAT(to_text(run_snippet(alone)), HasSubstr("needs pairs of blocks"));
}

TEST(Pair, AKernelHasOneGroup) {
  EXPECT_THROW(run_snippet(pair_doing("tcgen05.dealloc.cta_group::1.sync.aligned.b32 0, 32;")),
               InputError);
}

TEST(Descriptors, AnInvalidFieldIsNamed) {
  const auto message = [](const std::string& operands) {
    const Report report = run_snippet(with_tensor_memory("@%p0 MMA [%r0], " + operands + ", 0;"));
    EXPECT_EQ(error_kinds(report), "invalid-descriptor");
    return report.findings.at(0).message;
  };
  EXPECT_THAT(message("%rd0, %rd1, 0x06020010"), HasSubstr("'M' is 96"));
  EXPECT_THAT(message("%rd0, %rd1, 0x08020110"), HasSubstr("'atype' is 2"));
  EXPECT_THAT(message("%rd0, 0x6000000000000040, SHAPE"), HasSubstr("descriptor of B"));
}

TEST(Descriptors, AnOperandStaysInItsVariable) {
  EXPECT_THAT(codes_of(R"(.shared .align 128 .b8 next[512]; st.shared.u32 [next], 0;
                          add.u64 %rd1, %rd0, 17; @%p0 MMA [%r0], %rd0, %rd1, SHAPE, 0;
                          @%p0 COMMIT [done]; AWAIT )"),
              HasSubstr("shared-overrun"));
}

TEST(Descriptors, AnOperandStaysOutOfItsAccumulator) {
  const auto codes = [](const std::string& a) {
    return codes_of("@%p0 MMA [%r0+4], " + a + ", %rd1, SHAPE, 0; @%p0 COMMIT [done]; AWAIT ");
  };
  EXPECT_EQ(codes("[%r0]"), "tensor-memory");
  EXPECT_EQ(codes("[%r0+8]"), "tensor-memory");
  EXPECT_EQ(codes("[%r0+12]"), "");
}

TEST(Rounding, WarnsOnlyWhereTheUnknownFloorDecidesAResult) {
  // The f16 sum of 2^-25 and 2^-24 times `last` is a tie only if that product is lost.
  const auto codes = [](const std::string& last) {
    return codes_of("@%p0 st.shared.b32 [tile], 0x00010C00; @%p0 st.shared.b32 [tile+256], 0x" +
                    last + R"(0800; fence.proxy.async;
      @%p0 MMA [%r0], %rd0, %rd1, 0x08020000, 0; @%p0 COMMIT [done];)" +
                    kReadResult);
  };
  EXPECT_EQ(codes("0001"), "unverified-rule");
  EXPECT_EQ(codes("0010"), "");
}

TEST(TensorLog, ShowsTheCellsAndTheirValues) {
  std::ostringstream log;
  Snippet snippet = with_tensor_memory(" STORE [%r0+5], {%thread}; STORED ");
  snippet.options.log = &log;
  run_snippet(snippet);
  EXPECT_THAT(log.str(), HasSubstr(R"("writes":[{"space":"tensor","rank":0,"lane":32,"column":5,)"
                                   R"("bytes":128,"value":"2000000021000000)"));
}

}  // namespace
}  // namespace gpusim::test
