#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::Each;
using testing::ElementsAre;

struct BadAccess {
  std::string body;
  std::string kind;
  std::string message;
};

TEST(Memory, AWildAddressIsAFindingThatSaysWhere) {
  const std::vector<BadAccess> cases{
      {"ld.global.u32 %r0, [%out+128];", "out-of-bounds",
       "read of 4 bytes at byte 128 of buffer 'out': it holds 128 bytes"},
      {"st.u8 [%out+-1], 0;", "out-of-bounds",
       "write of 1 bytes at byte -1 of buffer 'out': it holds 128 bytes"},
      {"red.add.u32 [0], 1;", "out-of-bounds",
       "atomic update of 4 bytes at address 0x0: no buffer lies there"},
      {"ld.global.v4.u32 {%r0,%r1,%r2,%r3}, [%out+8];", "misaligned",
       "read of 16 bytes at byte 8 of buffer 'out': the address must be a multiple of 16"},
      {"ld.shared.u32 %r0, [1024];", "out-of-bounds",
       "read of 4 bytes at shared address 0x400: the block has no shared memory; see shared_bytes"},
      {".shared .b32 s; mapa.shared::cluster.u32 %r0, s, 1; ld.shared::cluster.u32 %r0, [%r0];",
       "out-of-bounds",
       "read of 4 bytes at byte 0 of shared variable 's' in block 1 of the cluster: the cluster "
       "has "
       "no block 1"},
      {".shared .b32 s; cvta.shared.u64 %rd0, s; ld.global.u32 %r0, [%rd0];", "out-of-bounds",
       "read of 4 bytes at byte 0 of shared variable 's': the instruction needs a global address"},
      {"ld.local.u32 %r0, [4096];", "out-of-bounds",
       "read of 4 bytes at byte 4096 of local memory: it lies outside the thread's stack"},
      {"cvta.param.u64 %rd0, param_out; st.u32 [%rd0], 1;", "out-of-bounds",
       "write of 4 bytes at byte 0 of the kernel's parameters: kernels may only read it"},
  };
  for (const BadAccess& bad : cases) {
    const Report report = run_with_out({.body = bad.body});
    ASSERT_EQ(error_kinds(report), bad.kind) << bad.body;
    EXPECT_EQ(report.findings[0].message, bad.message);
  }
}

TEST(Memory, OneStrayLaneIsEnough) {
  // Lane 9 is 4 GiB off, which only the upper word of its address shows.
  const Report report = run_with_out({.body = R"(setp.eq.u32 %p0, %thread, 9;
                                                 selp.u64 %rd0, 0x100000000, 0, %p0;
                                                 add.u64 %rd0, %rd0, %out;
                                                 ld.global.u32 %r0, [%rd0];)"});
  ASSERT_EQ(error_kinds(report), "out-of-bounds");
  EXPECT_EQ(report.findings[0].sites[0].lanes, 1 << 9);
}

TEST(Memory, ASharedLoadIsCheckedInEveryLaneWhateverItsPattern) {
  // Lanes read one word, consecutive words, and every other word; the last lane gets `last`.
  for (const unsigned stride : {0, 4, 8}) {
    const auto kinds_with = [&](unsigned last) {
      return error_kinds(
          run_with_out({.body = ".shared .b32 s[64]; mov.u32 %r1, s; mad.lo.u32 %r1, %thread, " +
                                std::to_string(stride) + ", %r1; ld.shared.u32 %r0, [%r1+" +
                                std::to_string(last - 31 * stride) + "];"}));
    };
    EXPECT_EQ(kinds_with(252), "") << stride;
    EXPECT_EQ(kinds_with(256), "out-of-bounds") << stride;
    EXPECT_EQ(kinds_with(250), "misaligned") << stride;
  }
}

TEST(Memory, InactiveLanesMayHoldAnyAddress) {
  EXPECT_THAT(r0_of(R"(.shared .b32 s;
                       st.shared.u32 [s], 5;
                       mov.u32 %r1, s;
                       mad.lo.u32 %r1, %thread, 0x10001, %r1;
                       setp.eq.u32 %p0, %thread, 0;
                       mov.u32 %r0, 5;
                       @%p0 ld.shared.u32 %r0, [%r1];)"),
              Each(5));
}

TEST(Memory, OneGenericLoadMayReachEverySpace) {
  EXPECT_EQ(r0_of(R"(.shared .b32 s; .local .b32 l;
                     st.shared.u32 [s], 1000;
                     st.local.u32 [l], %thread;
                     cvta.shared.u64 %rd0, s; cvta.local.u64 %rd1, l;
                     cvta.const.u64 %rd2, c; cvta.global.u64 %rd3, g;
                     and.b32 %r1, %thread, 3;
                     setp.eq.u32 %p0, %r1, 1; @%p0 mov.b64 %rd0, %rd1;
                     setp.eq.u32 %p0, %r1, 2; @%p0 mov.b64 %rd0, %rd2;
                     setp.eq.u32 %p0, %r1, 3; @%p0 mov.b64 %rd0, %rd3;
                     ld.u32 %r0, [%rd0];)",
                  32, ".const .u32 c = 2000; .global .u32 g = 3000;"),
            tabulate(32, [](unsigned lane) {
              return Words{1000, lane, 2000, 3000}[lane % 4];
            }));
}

// The values in this test and the next two are an H200's.
TEST(Memory, OfStoresToOneAddressTheLowestLaneOfTheLastPassWins) {
  EXPECT_THAT(out_of({.body = R"(rem.u32 %r1, %thread, 3;
                                 mad.wide.u32 %rd0, %r1, 4, %out;
                                 st.global.u32 [%rd0], %thread;
                                 mad.wide.u32 %rd0, %r1, 8, %out;
                                 st.global.v2.u32 [%rd0+16], {%thread, 0};)"},
                     10),
              ElementsAre(0, 1, 2, 0, 18, 0, 16, 0, 17, 0));
}

TEST(Memory, SharedVariablesLieInTheOrderOfTheirDeclarations) {
  EXPECT_THAT(out_of({.body = R"(.shared .b8 a[3]; .shared .align 16 .b8 b[400];
                                 .shared .align 8 .b8 c[16]; .shared .align 128 .b8 d[130];
                                 mov.u32 %r3, d; mov.u32 %r2, c; mov.u32 %r1, b; mov.u32 %r0, a;
                                 mov.u32 %r4, first;
                                 st.global.v4.u32 [%out], {%r0, %r1, %r2, %r3};
                                 st.global.u32 [%out+16], %r4;)",
                      .declarations = ".shared .align 4 .b8 first[12];"},
                     5),
              ElementsAre(0x40C, 0x410, 0x5A0, 0x600, 0x400));
}

TEST(Memory, AnInvalidatedMbarrierLeavesItsCounts) {
  EXPECT_THAT(out_of({.body = R"(.shared .b64 b;
                                 mbarrier.init.shared.b64 [b], 3;
                                 mbarrier.arrive.shared.b64 _, [b];
                                 mbarrier.inval.shared.b64 [b];
                                 ld.shared.u64 %rd0, [b];
                                 st.global.u64 [%out], %rd0;)",
                      .block = {1}},
                     2),
              ElementsAre(0x001FFFFA, 0x7FFFF000));
}

TEST(Memory, ACopyLandsOnlyWhenItIsWaitedFor) {
  EXPECT_THAT(out_of({.body = R"(.shared .align 16 .b32 s[2];
                                 st.global.v2.u32 [%out], {1, 2};
                                 cp.async.ca.shared.global [s], [%out], 4;
                                 cp.async.commit_group;
                                 cp.async.ca.shared.global [s+4], [%out+4], 4;
                                 cp.async.commit_group;
                                 cp.async.wait_group 1;
                                 ld.shared.u64 %rd0, [s];
                                 st.global.u64 [%out+8], %rd0;)",
                      .block = {1}},
                     4),
              ElementsAre(1, 2, 1, 0xCDCDCDCD));
}

TEST(Memory, MisuseOfAnMbarrierStopsTheRun) {
  for (const char* misuse :
       {"mbarrier.arrive.shared.b64 _, [b];", "mbarrier.init.shared.b64 [b], 0;",
        "mbarrier.init.shared.b64 [b], 2; mbarrier.arrive.shared.b64 _, [b], 3;",
        "mbarrier.init.shared.b64 [b], 1;"
        "mbarrier.arrive.noComplete.shared.b64 %rd0, [b], 1;"}) {
    const Snippet snippet{.body = std::string(".shared .b64 b;") + misuse, .block = {1}};
    EXPECT_EQ(error_kinds(run_with_out(snippet)), "mbarrier") << misuse;
  }
}

TEST(Memory, ReservedSharedMemoryTakesNothingFromTheKernels) {
  EXPECT_THAT(out_of({.body = R"(.shared .b32 own[256];
                                 mov.u32 %r1, %reserved_smem_offset_1;
                                 st.shared.u32 [own], 5;
                                 st.shared.u32 [%r1], 6;
                                 st.shared.u32 [%r1+284], 7;
                                 mov.u32 %r0, own;
                                 ld.shared.u32 %r2, [%r1];
                                 ld.shared.u32 %r3, [%r1+284];
                                 ld.shared.u32 %r1, [own];
                                 st.global.v4.u32 [%out], {%r0, %r1, %r2, %r3};)",
                      .shared_bytes = 226 << 10},
                     4),
              testing::ElementsAre(1024, 5, 6, 7));
}

TEST(Memory, ReservedSharedMemoryCountsAsWritten) {
  const Report report =
      run_snippet({.body = "mov.u32 %r1, %reserved_smem_offset_1; red.shared.and.b32 [%r1], -2;"});
  EXPECT_EQ(error_kinds(report), "");
}

}  // namespace
}  // namespace gpusim::test
