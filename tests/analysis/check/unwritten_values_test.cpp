// Values that nothing wrote are an error where they decide a result, and nowhere else.
#include <gtest/gtest.h>

#include <array>
#include <string>

#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

// Five lanes write their slot of `tile`, and every lane loads its own into %r2. %p5 is true in the
// first `users` lanes, and %rd1 is the lane's word of the output.
std::string after_loading_slots(unsigned users, const std::string& code,
                                const std::string& declarations = "") {
  return marked_lines({.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1; mad.wide.u32 %rd1, %thread, 4, %out;
  setp.lt.u32 %p0, %thread, 5; @%p0 st.shared.u32 [%r1], %thread; bar.warp.sync -1;
  ld.shared.u32 %r2, [%r1];  // read
  setp.lt.u32 %p5, %thread, )" +
                               std::to_string(users) + ";\n" + code,
                       .declarations = declarations});
}

void expect_use_only_in_sixth_lane(const std::string& code, const std::string& declarations = "") {
  EXPECT_EQ(after_loading_slots(5, code, declarations), "") << code;
  EXPECT_EQ(after_loading_slots(6, code, declarations), "uninitialized-use: use read") << code;
}

TEST(UnwrittenValues, PassThroughAScan) {
  expect_use_only_in_sixth_lane(R"(
  shfl.sync.up.b32 %r3|%p1, %r2, 1, 0, -1; @%p1 add.u32 %r2, %r2, %r3;
  shfl.sync.up.b32 %r3|%p1, %r2, 2, 0, -1; @%p1 add.u32 %r2, %r2, %r3;
  @%p5 st.global.u32 [%rd1], %r2;  // use)");
}

TEST(UnwrittenValues, AreFoundInArithmeticThatFillerWouldSurvive) {
  for (const std::string operation :
       {"max.f32 %r3, %r2, 0f3F800000;", "max.s32 %r3, %r2, 7;", "min.u32 %r3, %r2, 7;",
        "mul.f32 %r3, %r2, 0f00000000;", "mov.u32 %r4, %r2; add.u32 %r3, %r2, %r4;",
        "popc.b32 %r3, %r2;", "setp.eq.u32 %p1, %r2, 12345; selp.u32 %r3, 1, 2, %p1;"}) {
    expect_use_only_in_sixth_lane(operation + "\n@%p5 st.global.u32 [%rd1], %r3;  // use");
  }
}

TEST(UnwrittenValues, EndWhereTheyCannotChangeTheResult) {
  for (const std::string operation :
       {"mul.lo.u32 %r3, %r2, 0;", "add.u32 %r4, %r2, 1; selp.u32 %r3, %r4, 0, %p0;",
        "add.u32 %r4, %r2, 1; and.b32 %r3, %r4, 0;",
        "mov.f32 %f1, 0f3F800000; cvt.rn.f16x2.f32 %r4, %r2, %f1; and.b32 %r3, %r4, 0xFFFF;"}) {
    EXPECT_EQ(after_loading_slots(32, operation + "st.global.u32 [%rd1], %r3;"), "") << operation;
  }
}

TEST(UnwrittenValues, PassThroughMemoryAndAtomics) {
  expect_use_only_in_sixth_lane(R"(
  .local .u32 spill; add.u32 %r2, %r2, 1; st.local.u32 [spill], %r2; ld.local.u32 %r3, [spill];
  st.shared.u32 [%r1+512], 0; red.shared.add.u32 [%r1+512], %r3; ld.shared.u32 %r4, [%r1+512];
  @%p5 st.global.u32 [%rd1], %r4;  // use)");
}

TEST(UnwrittenValues, PassThroughCallsAndRecursion) {
  expect_use_only_in_sixth_lane(
      R"(
  { .param .b32 a; .param .b32 r; st.param.b32 [a], %r2; call (r), twice, (a); ld.param.b32 %r3, [r]; }
  @%p5 st.global.u32 [%rd1], %r3;  // use)",
      ".func (.param .b32 r) twice(.param .b32 a) { .reg .b32 x; "
      "ld.param.b32 x, [a]; add.u32 x, x, x; st.param.b32 [r], x; ret; }");
  // Only the outermost call has the suspect argument, and adds it after the inner one returns.
  expect_use_only_in_sixth_lane(
      R"(
  call (%r3), sum, (%r2, 2);
  @%p5 st.global.u32 [%rd1], %r3;  // use)",
      ".func (.reg .b32 r) sum(.reg .b32 a, .reg .b32 n) { .reg .pred p; "
      ".reg .b32 m, s; mov.u32 s, 0; setp.eq.u32 p, n, 0; sub.u32 m, n, 1; "
      "@!p call (s), sum, (m, m); add.u32 r, s, a; ret; }");
}

TEST(UnwrittenValues, PassThroughBranchesThatOnlyCompute) {
  expect_use_only_in_sixth_lane(R"(
  mov.u32 %r3, 1; setp.eq.u32 %p1, %r2, 77; @!%p1 bra joined; mov.u32 %r3, 2;
joined:
  @%p5 st.global.u32 [%rd1], %r3;  // use)");
}

TEST(UnwrittenValues, DecideAnEffectOnlyInLanesThatCanReachIt) {
  expect_use_only_in_sixth_lane(R"(
  setp.eq.u32 %p1, %r2, 77;
  @!%p1 bra done;  // use
  not.pred %p2, %p5; @%p2 bra done; st.global.u32 [%rd1], 1;
done:)");
}

TEST(UnwrittenValues, DecideAnAddress) {
  expect_use_only_in_sixth_lane(R"(
  shr.u32 %r3, %r2, 31; shl.b32 %r3, %r3, 10; xor.b32 %r3, %r3, 1024; selp.u32 %r3, 0, %r3, %p0;
  mad.wide.u32 %rd2, %r3, 4, %in;
  @%p5 ld.global.u32 %r4, [%rd2];  // use)");
}

// Each of these makes an index below 16 of %r2, and `table` has just that many words.
constexpr std::array kBoundedIndices{
    "and.b32 %r3, %r2, 15;", "min.u32 %r3, %r2, 15;", "shr.u32 %r3, %r2, 28;",
    "max.s32 %r4, %r2, 0; min.s32 %r3, %r4, 15;", "rem.u32 %r4, %r2, 13; add.u32 %r3, %r4, 3;"};

TEST(UnwrittenValues, PassThroughALookupThatCannotLeaveItsTable) {
  for (const std::string space : {"const", "global"}) {
    for (const std::string index : kBoundedIndices) {
      expect_use_only_in_sixth_lane(
          fmt::format(
              "{} mov.u64 %rd2, table; mad.wide.u32 %rd3, %r3, 4, %rd2; ld.{}.u32 %r5, [%rd3];\n"
              "@%p5 st.global.u32 [%rd1], %r5;  // use",
              index, space),
          "." + space + " .u32 table[16];");
    }
  }
}

TEST(UnwrittenValues, DecideALookupThatCouldLeaveItsTable) {
  // In this run the index is 0, so only its range can show the overrun.
  const auto dropping = [](const std::string& index, unsigned words) {
    return after_loading_slots(
        0,
        "xor.b32 %r2, %r2, 0xCDCDCDCD; selp.u32 %r2, 0, %r2, %p0;" + index +
            "mov.u32 %r6, table; mad.lo.u32 %r7, %r3, 4, %r6;\nld.shared.u32 %r5, [%r7];  // use",
        ".shared .u32 table[" + std::to_string(words) + "];");
  };
  for (const std::string index : kBoundedIndices) {
    EXPECT_EQ(dropping(index, 16), "") << index;
    EXPECT_EQ(dropping(index, 15), "uninitialized-use: use read") << index;
  }
}

TEST(UnwrittenValues, SpoilAllThatAStoreIntoALocalArrayCouldReach) {
  const auto storing_below = [](const std::string& limit) {
    return R"(
  .local .align 16 .u32 counts[4]; st.local.v4.u32 [counts], {0, 0, 0, 0};
  mov.u64 %rd2, counts; and.b32 %r3, %r2, )" +
           limit + R"(; mad.wide.u32 %rd3, %r3, 4, %rd2;
  st.local.u32 [%rd3], 1;  // store
  ld.local.u32 %r4, [counts+8];
  @%p5 st.global.u32 [%rd1], %r4;  // use)";
  };
  expect_use_only_in_sixth_lane(storing_below("3"));
  EXPECT_EQ(after_loading_slots(32, storing_below("1")), "");
  EXPECT_EQ(after_loading_slots(0, storing_below("0x12")), "uninitialized-use: store read");
}

TEST(UnwrittenValues, CancelInASum) {
  // A lane's sum of the slots below it is sound in one lane more than its own slot is.
  for (const std::string own : {"mov.u32 %r6, %r2;", "ld.shared.u32 %r6, [%r1];",
                                "st.shared.u32 [%r1+512], %r2; ld.shared.u32 %r6, [%r1+512];",
                                "call (%r6), same, (%r2);"}) {
    const std::string code = R"(
  shfl.sync.up.b32 %r3, %r2, 1, 0, -1; add.u32 %r4, %r2, %r3; )" +
                             own + R"( sub.u32 %r5, %r4, %r6;
  @%p5 st.global.u32 [%rd1], %r5;  // use)";
    const std::string same = ".func (.reg .b32 r) same(.reg .b32 a) { mov.b32 r, a; ret; }";
    EXPECT_EQ(after_loading_slots(6, code, same), "") << own;
    EXPECT_TRUE(after_loading_slots(7, code, same).ends_with("uninitialized-use: use read")) << own;
  }
}

TEST(UnwrittenValues, DoNotCancelWhereTheyOnlyHappenToBeEqual) {
  for (const std::string other :
       {"shfl.sync.bfly.b32 %r3, %r2, 1, 31, -1;", "max.s32 %r3, %r2, 7;", "abs.s32 %r3, %r2;",
        "and.b32 %r3, %r2, -2;", "xor.b32 %r3, %r2, 1;", "add.f32 %r3, %r2, 0f00000000;",
        "shl.b32 %r3, %r2, 31; add.u32 %r3, %r3, %r2;"}) {
    for (unsigned lane = 8; lane < 16; ++lane) {
      const std::string code = other + "sub.u32 %r4, %r3, %r2; setp.eq.u32 %p1, %thread, " +
                               std::to_string(lane) + ";\n@%p1 st.global.u32 [%rd1], %r4;  // use";
      EXPECT_EQ(after_loading_slots(0, code), "uninitialized-use: use read") << code;
    }
  }
  // An infinity less itself is not 0.
  expect_use_only_in_sixth_lane("sub.f32 %r3, %r2, %r2;\n@%p5 st.global.u32 [%rd1], %r3;  // use");
}

TEST(UnwrittenValues, SpoilWhatEitherWayOfABranchMayStoreInSharedMemory) {
  for (const std::string test : {"eq", "ne"}) {
    for (const std::string store :
         {"@%p1 st.shared.u32 [%r1+512], 1;",
          "@!%p1 bra joined; add.u32 %r3, %r1, 500; st.shared.u32 [%r3+12], 1; joined:"}) {
      expect_use_only_in_sixth_lane(
          fmt::format(R"(st.shared.u32 [%r1+512], 0; setp.{}.u32 %p1, %r2, 77; {}
  bar.sync 0; ld.shared.u32 %r4, [%r1+512];
  @%p5 st.global.u32 [%rd1], %r4;  // use)",
                      test, store));
    }
  }
}

TEST(UnwrittenValues, MayOverwriteAnotherThreadsStoreUntilABarrier) {
  const auto with = [](const std::string& between) {
    return after_loading_slots(1, R"(
  setp.eq.u32 %p1, %r2, 77; @%p1 st.shared.u32 [tile+512], %thread; )" +
                                      between + R"(
  @%first st.shared.u32 [tile+512], 9; bar.sync 0; ld.shared.u32 %r4, [tile+512];
  @%p5 st.global.u32 [%rd1], %r4;  // use)");
  };
  EXPECT_EQ(with(""), "uninitialized-use: use read");
  EXPECT_EQ(with("bar.sync 0;"), "");
}

TEST(UnwrittenValues, EndInTheBitsThatAnAtomicSetsOrClears) {
  const auto keeping = [](const std::string& atomic, const std::string& mask) {
    return marked_lines({.body = "@%first " + atomic + R"(  // update
  bar.sync 0; ld.shared.u32 %r1, [tile]; and.b32 %r2, %r1, )" +
                                 mask + R"(;
  @%first st.global.u32 [%out], %r2;  // use)"});
  };
  for (const std::string atomic :
       {"red.shared.or.b32 [tile], 0x106;", "atom.shared.and.b32 %r0, [tile], 0xFFFFFEF9;"}) {
    EXPECT_EQ(keeping(atomic, "0x106"), "") << atomic;
    EXPECT_EQ(keeping(atomic, "0x107"), "uninitialized-use: use update") << atomic;
  }
  EXPECT_EQ(keeping("red.shared.xor.b32 [tile], 0x106;", "2"), "uninitialized-use: use update");
}

TEST(UnwrittenValues, AreNotReportedAgainIfARaceExplainsThem) {
  for (const std::string operation : {"", "add.u32 %r2, %r2, 1;"}) {
    EXPECT_EQ(verdict({.body = R"(
  mov.u32 %r0, tile; mad.lo.u32 %r1, %thread, 4, %r0; st.shared.u32 [%r1], 1;
  xor.b32 %r1, %thread, 32; mad.lo.u32 %r1, %r1, 4, %r0;
  ld.shared.u32 %r2, [%r1];
  mad.wide.u32 %rd1, %thread, 4, %out; )" +
                               operation + "st.global.u32 [%rd1], %r2;",
                       .block = {64}}),
              "data-race");
  }
}

// Rows 0 to 7 of a 16 x 16 tile are written. %f0 is a result of such a row, and %f2 of another.
std::string product_storing(const std::string& result) {
  return marked_lines(
      {.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r2, %thread, 8, %r1; st.shared.u64 [%r2], 0; bar.warp.sync -1;
  and.b32 %r2, %thread, 15; shr.u32 %r3, %thread, 4; mad.lo.u32 %r1, %r2, 32, %r1; mad.lo.u32 %r1, %r3, 16, %r1;
  ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r4, %r5, %r6, %r7}, [%r1];  // read
  mov.u32 %r8, 0; mov.f32 %f9, 0f00000000; mad.wide.u32 %rd1, %thread, 4, %out;
  mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f0, %f1, %f2, %f3}, {%r4, %r5, %r6, %r7}, {%r8, %r8}, {%f9, %f9, %f9, %f9};
  cvt.rn.f16x2.f32 %r9, )" +
               result +
               R"(, %f1; mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 16, %r1; bar.warp.sync -1;
  stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r1+512], {%r9}; bar.warp.sync -1;
  ld.shared.u32 %r10, [tile+512];
  st.global.u32 [%rd1], %r10;  // use)"});
}

TEST(UnwrittenValues, StayInTheirRowOfAProduct) {
  EXPECT_EQ(product_storing("%f0"), "");
  EXPECT_EQ(product_storing("%f2"), "uninitialized-use: use read");
}

// Of the 64 rows of A, the first 16 are written; those are the first warp's.
std::string warpgroup_product_stored_by(const std::string& guard) {
  return marked_lines({.body = R"(
  mov.u32 %r1, rows; mad.lo.u32 %r2, %thread, 4, %r1; st.shared.u32 [%r2], 0; fence.proxy.async; bar.sync 0;
  shr.u32 %r1, %r1, 4; cvt.u64.u32 %rd2, %r1; or.b64 %rd2, %rd2, 0x1000080000; wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %rd2, %rd2, 0, 1, 1, 0, 0;  // read
  wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mad.wide.u32 %rd1, %thread, 4, %out;
  )" + guard + " st.global.f32 [%rd1], %f2;  // use",
                       .declarations = ".shared .align 128 .b8 rows[2048];",
                       .block = {128}});
}

TEST(UnwrittenValues, StayInTheirRowOfAWarpgroupsProduct) {
  EXPECT_EQ(warpgroup_product_stored_by("@%warp0"), "");
  EXPECT_EQ(warpgroup_product_stored_by("@!%warp0"), "uninitialized-use: use read");
}

TEST(UnwrittenValues, ComeFromRegistersToo) {
  const auto maximum = [](const std::string& start) {
    return marked_lines({.body = start + R"(
  ld.global.f32 %f1, [%in];
  max.f32 %f0, %f0, %f1;  // read
  st.global.f32 [%out], %f0;  // use)",
                         .block = {1}});
  };
  EXPECT_EQ(maximum("mov.f32 %f0, 0fFF800000;"), "");
  EXPECT_EQ(maximum("@%first mov.f32 %f0, 0fFF800000;"), "");
  EXPECT_EQ(maximum("@!%first mov.f32 %f0, 0fFF800000;"), "uninitialized-use: use read");
}

TEST(UnwrittenValues, AreInLocalMemoryAtEveryCall) {
  const std::string function =
      ".func (.reg .b32 r) keep(.reg .b32 writes) { .local .u32 slot; .reg .pred p; "
      "setp.ne.u32 p, writes, 0; @p st.local.u32 [slot], 1; ld.local.u32 r, [slot]; "
      "add.u32 r, r, 1; ret; }";
  const auto calling_again = [&](const std::string& writes) {
    return verdict({.body = "call (%r1), keep, (1); call (%r1), keep, (" + writes +
                            "); st.global.u32 [%out], %r1;",
                    .declarations = function,
                    .block = {1},
                    .hand_written = false});
  };
  EXPECT_EQ(calling_again("1"), "");
  EXPECT_EQ(calling_again("0"), "uninitialized-use");
}

TEST(UnwrittenValues, ComeFromAbsentLanes) {
  const auto stored_by = [](const std::string& lane) {
    return marked_lines({.body = R"(
  shfl.sync.down.b32 %r1, %thread, 16, 31, 0xFFFFF;  // shuffle
  min.u32 %r2, %r1, %thread; setp.eq.u32 %p0, %thread, )" +
                                 lane + R"(;
  @%p0 st.global.u32 [%out], %r2;  // use)",
                         .block = {20}});
  };
  EXPECT_EQ(stored_by("3"), "");
  EXPECT_EQ(stored_by("4"), "absent-lane: use shuffle");
}

TEST(UnwrittenValues, ThatAreOnlyCopiedOutAreAWarning) {
  EXPECT_EQ(after_loading_slots(32, "st.global.u32 [%rd1], %r2;  // store"),
            "warning:unwritten-output: store read");
}

TEST(UnwrittenValues, MayBeAGuessOnlyIfTheSwapIsTriedAgain) {
  const auto swapping = [](const std::string& retry) {
    return marked_lines({.body = R"(
  ld.shared.u32 %r1, [tile];  // load
  again: atom.global.cas.b32 %r2, [%out], %r1, 7;  // swap
  )" + retry,
                         .block = {1}});
  };
  EXPECT_EQ(swapping("setp.ne.u32 %p1, %r1, %r2; mov.u32 %r1, %r2; @%p1 bra again;"), "");
  EXPECT_EQ(swapping(""), "uninitialized-use: swap load");
}

TEST(UnwrittenValues, DecideALocalStoreWhicheverWayTheBranchGoes) {
  for (const std::string comparison : {"eq", "ne"}) {
    EXPECT_EQ(marked_lines({.body = R"(.local .u32 own[2]; st.local.u32 [own], 1;
  ld.shared.u32 %r1, [tile];  // load
  setp.)" + comparison + R"(.u32 %p1, %r1, 0; @%p1 bra past; st.local.u32 [own], 2;
  past: ld.local.u32 %r2, [own];
  st.global.u32 [%out], %r2;  // store)",
                            .block = {1}}),
              "uninitialized-use: store load");
  }
}

}  // namespace
}  // namespace gpusim::test
