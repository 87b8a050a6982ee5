// A race of a load is an error where the value decides a result, and nowhere else.
#include <gtest/gtest.h>

#include <string>

#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

// Every thread loads a word into %r1, and thread 0 updates it. %p1 is true in thread 40.
std::string after_racing_load(const std::string& code) {
  return marked_lines({.body = R"(
  ld.global.u32 %r1, [%in];  // load
  add.u32 %r2, %r1, 3; mad.wide.u32 %rd1, %thread, 4, %out; setp.eq.u32 %p1, %thread, 40;
  @%first st.global.u32 [%in], %r2;  // store
)" + code,
                       .block = {64}});
}

TEST(RacingValues, MayBeDropped) {
  for (const char* code : {"", "mov.u32 %r2, 1; st.global.u32 [%rd1], %r2;",
                           "@%first st.global.u32 [%out], %r1;", "@%p1 st.shared.u32 [tile], %r1;",
                           "selp.u32 %r3, %r1, 0, %first; st.global.u32 [%rd1], %r3;",
                           R"(setp.eq.u32 %p2, %r1, 77; @%p2 bra on; add.u32 %r2, %r2, 1;
                          on: @%first st.global.u32 [%out], %r2;)"}) {
    EXPECT_EQ(after_racing_load(code), "") << code;
  }
}

// One warpgroup multiplies, while the other overwrites a word in the rows of its second warp.
std::string product_over_racing_rows(const std::string& multiplier, const std::string& guard) {
  return marked_lines({.body = R"(
  mov.u32 %r1, rows; mad.lo.u32 %r2, %thread, 8, %r1; st.shared.v2.u32 [%r2], {0, 0}; fence.proxy.async; bar.sync 0;
  shr.u32 %r3, %thread, 7; setp.eq.u32 %p1, %r3, )" +
                               multiplier + R"(; @%p1 bra multiply;
  and.b32 %r3, %thread, 127; setp.eq.u32 %p2, %r3, 0;
  @%p2 st.shared.u32 [%r1 + 512], 0x3c00; ret;  // write
  multiply: shr.u32 %r1, %r1, 4; cvt.u64.u32 %rd2, %r1; or.b64 %rd2, %rd2, 0x1000080000; wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %rd2, %rd2, 0, 1, 1, 0, 0;  // read
  wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mad.wide.u32 %rd1, %thread, 4, %out;
  and.b32 %r3, %thread, 96; setp.eq.u32 %p3, %r3, 32;
  )" + guard + " st.global.f32 [%rd1], %f0;  // use",
                       .declarations = ".shared .align 128 .b8 rows[2048];",
                       .block = {256}});
}

TEST(RacingValues, StayInTheirRowOfAWarpgroupsProduct) {
  for (const char* multiplier : {"0", "1"}) {
    EXPECT_EQ(product_over_racing_rows(multiplier, "@!%p3"), "");
    EXPECT_NE(product_over_racing_rows(multiplier, "@%p3").find("read write use"),
              std::string::npos);
  }
}

TEST(RacingValues, IncludeRowsThatAWarpOverwritesUnderItsOwnProduct) {
  const auto overwritten = [](const std::string& wait) {
    return marked_lines({.body = R"(
  mov.u32 %r1, rows; mad.lo.u32 %r2, %thread, 16, %r1; st.shared.v4.u32 [%r2], {0, 0, 0, 0}; fence.proxy.async; bar.sync 0;
  shr.u32 %r3, %r1, 4; cvt.u64.u32 %rd2, %r3; or.b64 %rd2, %rd2, 0x1000080000; wgmma.fence.sync.aligned; setp.eq.u32 %p2, %thread, 32;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %rd2, %rd2, 0, 1, 1, 0, 0;  // read
  wgmma.commit_group.sync.aligned; )" +
                                 wait + R"(
  @%p2 st.shared.u32 [%r1 + 512], 0x3c00;  // write
  wgmma.wait_group.sync.aligned 0; mad.wide.u32 %rd1, %thread, 4, %out; st.global.f32 [%rd1], %f0;)",
                         .declarations = ".shared .align 128 .b8 rows[2048];",
                         .block = {128}});
  };
  EXPECT_EQ(overwritten(""), "unwaited-copy: read write");
  EXPECT_EQ(overwritten("wgmma.wait_group.sync.aligned 0;"), "");
}

TEST(RacingValues, AreErrorsWhereTheyDecideAResult) {
  for (const std::string code :
       {"@%p1 st.global.u32 [%rd1], %r2;", "@%first mov.u32 %r2, 1; st.global.u32 [%rd1], %r2;",
        "setp.eq.u32 %p2, %r1, 77; @%p2 st.global.u32 [%rd1], 1;",
        "setp.eq.u32 %p2, %r1, 77; @%p2 bra skip; st.global.u32 [%rd1], 1; skip:",
        "mad.wide.u32 %rd2, %r1, 4, %out; ld.global.u32 %r4, [%rd2];",
        R"(@%p1 st.shared.u32 [tile], %r1; bar.sync 0; ld.shared.u32 %r3, [tile];
           @%first st.global.u32 [%out], %r3;)",
        "shfl.sync.idx.b32 %r4, %r1, 9, 31, -1; @%p1 red.global.add.u32 [%rd1], %r4;"}) {
    EXPECT_EQ(after_racing_load(code + "  // use"), "data-race: load store use") << code;
  }
}

TEST(RacingValues, OfOneConvergedLoadAreAWarningIfTheStoreDependsOnIt) {
  const auto storing =
      [](const std::string& value) {
        return marked_lines({.body = R"(
  ld.global.u32 %r1, [%in];  // load
  @%first st.global.u32 [%in], )" + value +
                                     R"(;  // store
  mad.wide.u32 %rd1, %thread, 4, %out; st.global.u32 [%rd1], %r1;  // use)"});
      };
  EXPECT_EQ(storing("%r1"), "warning:warp-synchronous: load store use");
  EXPECT_EQ(storing("5"), "warp-race: load store use");
}

TEST(RacingValues, AreFoundInALoadThatALaterOneHasReplacedInTheHistory) {
  EXPECT_EQ(marked_lines({.body = R"(
  @!%leader ret;
  @%warp0 ld.global.u32 %r1, [%in];  // used
  @%warp0 st.global.u32 [%out], %r1;  // use
  @%warp0 ld.global.u32 %r2, [%in];
  @!%warp0 st.global.u32 [%in], 9;  // store)",
                          .block = {64}}),
            "data-race: store used use");
}

std::string adding_by_compare_and_swap(const std::string& afterwards) {
  return marked_lines({.body = R"(
  ld.global.u32 %r5, [%flags];  // seed
  mov.u32 %r1, %r5;
retry:
  mov.u32 %r2, %r1; add.u32 %r3, %r2, 3;
  atom.global.cas.b32 %r1, [%flags], %r2, %r3;  // swap
  setp.ne.u32 %p0, %r1, %r2; @%p0 bra retry;
  mov.u32 %r6, %ctaid.x; mad.wide.u32 %rd1, %r6, 4, %out;
)" + afterwards,
                       .grid = {3},
                       .block = {1}});
}

TEST(RacingValues, MayBeTheGuessOfACompareAndSwap) {
  EXPECT_EQ(adding_by_compare_and_swap(""), "");
  EXPECT_EQ(adding_by_compare_and_swap("st.global.u32 [%rd1], %r3;"), "");
  EXPECT_EQ(adding_by_compare_and_swap("st.global.u32 [%rd1], %r5;  // use"),
            "data-race: seed swap use");
}

TEST(RacingValues, AreNoGuessIfTheyComeFromAnotherAddress) {
  const auto comparing = [](const std::string& barrier) {
    return marked_lines({.body = R"(@%first st.shared.u32 [tile], 0; bar.sync 0;
  @%first st.shared.u32 [tile], 7;  // store
  )" + barrier + R"(ld.shared.u32 %r1, [tile];  // load
  mad.wide.u32 %rd1, %thread, 4, %out; atom.global.cas.b32 %r2, [%rd1], %r1, 1;  // use)",
                         .block = {64}});
  };
  EXPECT_EQ(comparing("bar.sync 0;"), "");
  EXPECT_EQ(comparing(""), "data-race: load store use");
}

TEST(RacingValues, AreUsedByBecomingATensorMap) {
  const auto publishing = [](const std::string& barrier) {
    return marked_lines({.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1; st.shared.u32 [%r1], 0;  // clear
  )" + barrier + R"(@%first st.shared.u32 [tile+32], 7;  // field
  bar.warp.sync -1;
  tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%out], [tile], 128;  // use)"});
  };
  EXPECT_EQ(publishing("bar.warp.sync -1;"), "");
  EXPECT_EQ(publishing(""), "warp-race: clear field use");
}

TEST(RacingValues, DoNotHideACopyThatAnEarlierStoreHasReplacedInTheHistory) {
  const auto overwriting = [](const std::string& fence) {
    return marked_lines({.body = R"(
  @%first st.shared.v4.u32 [tile], {1, 1, 1, 1}; fence.proxy.async; bar.sync 0;
  @!%leader ret;
  @!%first bra wait;
  cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 16;  // copy
  cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
  st.shared.u32 [tile], 2; )" + fence +
                                 R"(st.relaxed.cta.u32 [%flags], 1; ret;
wait:
  ld.relaxed.cta.u32 %r1, [%flags]; setp.eq.u32 %p1, %r1, 0; @%p1 bra wait;
  fence.cta; st.shared.u32 [tile], 3;  // store)",
                         .block = {64}});
  };
  EXPECT_EQ(overwriting("fence.cta;"), "");
  EXPECT_EQ(overwriting(""), "unshared-wait: copy store");
}

TEST(RacingValues, MayNotEndALoopThatLoadsThem) {
  EXPECT_EQ(marked_lines({.body = R"(
  @!%leader ret;
  @%first st.global.u32 [%flags], 1;  // store
  @%first ret;
again:
  ld.global.u32 %r1, [%flags];  // load
  setp.eq.u32 %p0, %r1, 2; @%p0 bra again;  // test)",
                          .block = {64}}),
            "data-race: load store test");
}

TEST(RacingValues, MayBeAPrefetchThatIsDropped) {
  const auto storing = [](const std::string& value) {
    return marked_lines({.body = R"(
  st.shared.u32 [tile], 1; st.shared.u32 [tile+4], 2;
  cp.async.ca.shared.global [tile+4], [%in], 4;  // copy
  ld.shared.v2.u32 {%r1, %r2}, [tile];  // load
  cp.async.wait_all; st.global.u32 [%out], )" +
                                 value + ";  // use",
                         .block = {1}});
  };
  EXPECT_EQ(storing("%r1"), "");
  EXPECT_EQ(storing("%r2"), "unwaited-copy: copy load use");
}

// Each warp loads its part of A from `tile`. After its own wait, thread 0 overwrites all of that.
TEST(RacingValues, DoNotComeOfLoadsThatFedAProductWhichIsOver) {
  const auto multiplying = [](const std::string& a) {
    return marked_lines({.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r2, %thread, 8, %r1; st.shared.u64 [%r2], 0; fence.proxy.async; bar.sync 0;
  shr.u32 %r1, %r1, 4; cvt.u64.u32 %rd2, %r1;
  ld.shared.u32 %r3, [tile+512];  // load
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, )" +
                                 a + R"(;
  wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; bar.warp.sync -1;
  @%first st.shared.u32 [tile+512], 1;  // store
  mad.wide.u32 %rd1, %thread, 8, %out; st.global.v2.b32 [%rd1], {%f0, %r3};  // use)",
                         .block = {128}});
  };
  EXPECT_EQ(multiplying("{%r3, %r3, %r3, %r3}, %rd2, 0, 1, 1, 0"), "");
  EXPECT_EQ(multiplying("%rd2, %rd2, 0, 1, 1, 0, 0"), "data-race: load store use");
}

TEST(RacingValues, ComeOfALoadThatItsOwnStoreHides) {
  const auto claiming = [](const std::string& word, const std::string& after_load) {
    return marked_lines({.body = "@%first st.u32 [" + word + R"(], 0; bar.sync 0;
  @%first ld.u32 %r1, [)" + word +
                                 R"(];  // load
  )" + after_load + "@%leader st.u32 [" +
                                 word + R"(], 1;  // store
  @%first st.global.u32 [%out], %r1;  // use)",
                         .block = {64}});
  };
  for (const char* word : {"tile", "%flags"}) {
    EXPECT_EQ(claiming(word, "bar.sync 0;"), "warning:same-value-stores: store store");
    EXPECT_EQ(claiming(word, ""),
              "data-race: load store use, warning:same-value-stores: store store");
  }
}

// The fifth warp refills a stage that the others have read, but not yet used.
TEST(RacingValues, OutlastAProductsWaitOnlyBehindBankConflicts) {
  const auto with_stride = [](const std::string& stride) {
    std::string traffic;
    for (int load = 0; load < 9; ++load) traffic += "ld.volatile.shared.u32 %r4, [%r2];";
    return marked_lines({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 1; @%first mbarrier.init.shared.b64 [empty], 128;
  @%first st.shared.u32 [tile+1008], 0; fence.proxy.async; bar.sync 0;
  setp.gt.u32 %p1, %thread, 128; @%p1 ret; setp.eq.u32 %p1, %thread, 128; @%p1 bra refill;
  and.b32 %r1, %thread, 7; mov.u32 %r2, tile; mad.lo.u32 %r2, %r1, )" +
                                 stride + ", %r2;" + traffic + R"(
  ld.shared.u32 %r3, [tile+1008];  // load
  wgmma.fence.sync.aligned; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
  mbarrier.arrive.shared.b64 _, [empty];
  mad.wide.u32 %rd1, %thread, 4, %out; st.global.u32 [%rd1], %r3; ret;
  refill: WAIT(empty, 0) mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile+1008], [%in], 16, [full];  // copy
  WAIT(full, 0))",
                         .block = {160}});
  };
  EXPECT_EQ(with_stride("32"), "warning:refill-without-proxy-fence: copy load");
  EXPECT_EQ(with_stride("64"), "missing-proxy-fence: copy load");
}

TEST(RacingValues, AreLeftByUnorderedStoresToSharedMemory) {
  const auto then = [](const std::string& code) {
    return marked_lines({.body = R"(
  @%leader st.shared.u32 [tile], %thread;  // store
  bar.sync 0;)" + code + R"(bar.sync 0; ld.shared.u32 %r1, [tile];
  @%first st.global.u32 [%out], %r1;  // use)",
                         .block = {64}});
  };
  EXPECT_EQ(then("@%first st.shared.u32 [tile], 5;"), "");
  EXPECT_EQ(then(""), "data-race: store store use");
}

TEST(RacingValues, AreFollowedWithoutRunningTheLaunchTwiceOnItsMemory) {
  const Report report = run_snippet({.body = R"(
  ld.global.u32 %r1, [%data]; add.u32 %r1, %r1, 3;
  setp.eq.u32 %p0, %thread, 0; @%p0 st.global.u32 [%data], %r1;)",
                                     .buffers = {holding<std::uint32_t>("data", {4})},
                                     .block = {64},
                                     .hand_written = false});
  EXPECT_TRUE(report.findings.empty());
  EXPECT_EQ(report.buffer("data").as<std::uint32_t>()[0], 7);
}

// 700 blocks read a word and release a counter, and the last one then overwrites the word. The
// first block releases `first_counter`.
std::string overwriting_after_many_readers(const std::string& read,
                                           const std::string& first_counter) {
  return marked_lines({.body = R"(
  mov.u32 %r9, %ctaid.x; mad.wide.u32 %rd1, %r9, 4, %out;
  )" + read + R"(  // read
  st.global.u32 [%rd1], %r1;  // use
  @%block0 red.release.gpu.global.add.u32 [)" +
                               first_counter + R"(], 1;
  @!%block0 red.release.gpu.global.add.u32 [%flags], 1000;
  setp.ne.u32 %p0, %r9, 699; @%p0 ret;
poll:
  ld.acquire.gpu.u32 %r2, [%flags]; setp.lt.u32 %p0, %r2, 699000; @%p0 bra poll;
  st.global.u32 [%in], 5;  // store)",
                       .grid = {700},
                       .block = {1}});
}

TEST(RacingValues, AreFoundAmongAnyNumberOfReaders) {
  const std::string load = "ld.global.u32 %r1, [%in];";
  EXPECT_EQ(overwriting_after_many_readers(load, "%flags"), "");
  EXPECT_EQ(overwriting_after_many_readers(load, "%flags+4"), "data-race: read store use");
  const std::string copy =
      "cp.async.ca.shared.global [tile], [%in], 4; cp.async.wait_all; mov.u32 %r1, 0;";
  EXPECT_EQ(overwriting_after_many_readers(copy, "%flags"), "");
  EXPECT_EQ(overwriting_after_many_readers(copy, "%flags+4"), "unwaited-copy: read store");
}

}  // namespace
}  // namespace gpusim::test
