// Volatile and relaxed accesses do not race, but data that passes through them needs an order.
#include <gtest/gtest.h>

#include <string>

#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

std::string rotating(const std::string& kind, const std::string& after_write,
                     const std::string& after_read) {
  return marked_lines({.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1; xor.b32 %r2, %r1, 128;
  st.shared.u32 [%r1], 0; bar.sync 0;
  st.)" + kind + R"(.shared.u32 [%r1], %thread;  // first
  )" + after_write + "ld." + kind +
                               R"(.shared.u32 %r3, [%r2];  // load
  )" + after_read + "st." + kind +
                               R"(.shared.u32 [%r1], 99;  // second
  mad.wide.u32 %rd1, %thread, 4, %out; st.global.u32 [%rd1], %r3;  // use)",
                       .block = {64}});
}

TEST(StaleReads, ComeOfAMissingBarrier) {
  for (const char* kind : {"volatile", "relaxed.cta"}) {
    EXPECT_EQ(rotating(kind, "bar.sync 0;", "bar.sync 0;"), "");
    EXPECT_EQ(rotating(kind, "", "bar.sync 0;"), "stale-read: first load use");
    EXPECT_EQ(rotating(kind, "bar.sync 0;", ""), "stale-read: load second use");
  }
}

TEST(StaleReads, WithinAConvergedWarpAreAWarning) {
  const auto reducing = [](const std::string& barrier) {
    return marked_lines({.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1; xor.b32 %r2, %r1, 4;
  st.volatile.shared.u32 [%r1], %thread;  // store
  )" + barrier + R"(ld.volatile.shared.u32 %r3, [%r2];  // load
  @%first st.global.u32 [%out], %r3;  // use)"});
  };
  EXPECT_EQ(reducing("bar.warp.sync -1;"), "");
  EXPECT_EQ(reducing(""), "warning:warp-synchronous: load store use");
}

// The block that takes the last ticket adds up what the first threads of the others have stored.
std::string last_block(const std::string& kind, const std::string& after_store,
                       const std::string& ticket_taker) {
  return marked_lines({.body = R"(
  mov.u32 %r1, %ctaid.x; mad.wide.u32 %rd1, %r1, 4, %in;
  @%first st.)" + kind + R"(.global.u32 [%rd1], %r1;  // store
  )" + after_store + "bar.sync 0; setp.eq.u32 %p1, %thread, " +
                               ticket_taker + R"(;
  @%p1 atom.global.add.u32 %r2, [%flags], 1; @%p1 st.shared.u32 [tile], %r2; bar.sync 0;
  ld.shared.u32 %r2, [tile]; setp.ne.u32 %p0, %r2, 3; setp.ge.or.u32 %p0, %thread, 4, %p0; @%p0 ret;
  mad.wide.u32 %rd1, %thread, 4, %in; ld.)" +
                               kind + R"(.global.u32 %r3, [%rd1];  // load
  red.global.add.u32 [%out], %r3;  // use)",
                       .grid = {4},
                       .block = {64}});
}

TEST(StaleReads, NeedOnlyTheWritersFence) {
  for (const char* kind : {"volatile", "relaxed.gpu"}) {
    EXPECT_EQ(last_block(kind, "fence.sc.gpu;", "0"), "");
    EXPECT_EQ(last_block(kind, "fence.sc.gpu;", "32"), "");
    EXPECT_EQ(last_block(kind, "fence.sc.cta;", "0"), "stale-read: load store use");
    EXPECT_EQ(last_block(kind, "", "0"), "stale-read: load store use");
  }
}

std::string reading_a_word_that_another_warp_sets(const std::string& write,
                                                  const std::string& code) {
  return marked_lines({.body = R"(
  @!%leader ret; @%first bra writer;
again:
  ld.volatile.global.u32 %r1, [%flags];  // load
  )" + code + "st.global.u32 [%out], %r1; ret;  // use\nwriter: " +
                               write + "  // store",
                       .block = {64}});
}

TEST(StaleReads, AreNoProblemForPollsFlagsAndCounters) {
  const std::string store = "st.volatile.global.u32 [%flags], 0x105;";
  EXPECT_EQ(
      reading_a_word_that_another_warp_sets(store, "setp.lt.u32 %p0, %r1, 1; @%p0 bra again;"), "");
  EXPECT_EQ(reading_a_word_that_another_warp_sets(
                store, "shr.u32 %r2, %r1, 8; setp.eq.u32 %p0, %r2, 0; @%p0 ret;"),
            "");
  EXPECT_EQ(reading_a_word_that_another_warp_sets("red.global.add.u32 [%flags], 1;", ""), "");
  EXPECT_EQ(reading_a_word_that_another_warp_sets(store, ""), "stale-read: load store use");
}

// The second warp raises a flag, and the first tests it once.
std::string testing_once(const std::string& test, const std::string& barrier) {
  return marked_lines({.body = R"(
  @%first st.shared.u32 [tile], 0; bar.sync 0; setp.eq.u32 %p1, %thread, 32;
  @%p1 st.volatile.shared.u32 [tile], 5;  // store
  )" + barrier + R"(@!%first ret; ld.volatile.shared.u32 %r1, [tile];  // load
  mov.u32 %r2, %thread; )" + test +
                               " @%p0 st.global.u32 [%out], 1;  // use",
                       .block = {64}});
}

TEST(StaleReads, MayStopWorkButNotStartIt) {
  EXPECT_EQ(testing_once("setp.eq.u32 %p0, %r1, 0;", ""), "");
  EXPECT_EQ(testing_once("setp.lt.u32 %p0, %r1, 1;", ""), "");
  for (const char* test : {"setp.ne.u32 %p0, %r1, 0;", "setp.le.u32 %p0, %r1, %r2;"}) {
    EXPECT_EQ(testing_once(test, ""), "stale-read: load store use") << test;
    EXPECT_EQ(testing_once(test, "bar.sync 0;"), "") << test;
  }
}

// One warp resets a word, and the other then writes it.
std::string resetting(const std::string& reset, const std::string& between,
                      const std::string& write) {
  return marked_lines({.body = R"(
  setp.eq.u32 %p1, %thread, 32;
  @%first )" + reset + R"(;  // reset
  )" + between + "@%p1 " + write +
                               ";  // write",
                       .block = {64}});
}

TEST(LostWrites, ComeOfAResetWithNoBarrier) {
  for (const auto& [reset, write] :
       {std::pair("st.volatile.shared.u32 [tile], 0", "red.shared.add.u32 [tile], 1"),
        std::pair("st.volatile.shared.u32 [tile], 99", "st.volatile.shared.u32 [tile], 1"),
        std::pair("st.relaxed.gpu.u32 [%out], 0", "atom.add.u32 %r1, [%out], 1"),
        std::pair("st.volatile.u32 [%in+4], 0", "st.volatile.u32 [%in+4], 7")}) {
    EXPECT_EQ(resetting(reset, "", write), "lost-write: reset write") << write;
    EXPECT_EQ(resetting(reset, "bar.sync 0;", write), "") << write;
  }
}

TEST(LostWrites, DoNotComeOfLocksOrOfStoresThatAgree) {
  const std::string clear = "st.volatile.u32 [%out], 0";
  EXPECT_EQ(resetting(clear, "", "atom.cas.b32 %r1, [%out], 0, 1"), "");
  EXPECT_EQ(resetting(clear, "", "atom.exch.b32 %r1, [%out], 1"), "");
  EXPECT_EQ(resetting(clear, "", clear), "");
  EXPECT_EQ(resetting("st.volatile.u32 [%out], 2", "", "st.volatile.u32 [%out], 3"), "");
}

TEST(LostWrites, DoNotComeOfTheLastBlockClearingACounter) {
  const auto clearing = [](const std::string& fence) {
    return marked_lines({.body = R"(
  red.global.add.u32 [%out], 5;  // write
  )" + fence + R"(atom.global.add.u32 %r1, [%flags], 1; setp.eq.u32 %p1, %r1, 3;
  @%p1 st.volatile.u32 [%flags], 0;
  @%p1 st.volatile.u32 [%out], 0;  // reset)",
                         .grid = {4},
                         .block = {1}});
  };
  EXPECT_EQ(clearing("fence.sc.gpu;"), "");
  EXPECT_EQ(clearing(""), "lost-write: reset write");
}

}  // namespace
}  // namespace gpusim::test
