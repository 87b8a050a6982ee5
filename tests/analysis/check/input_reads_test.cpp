// Loads from what a launch seems only to read get no stamps, and must be judged all the same.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

// Each thread of 24 blocks loads an element of its own into %r1, from the address in %rd1. The last
// block then does `last`.
std::string loading_then(const std::string& load, unsigned bytes, const std::string& last) {
  return marked_lines({.body = fmt::format(R"(
  mov.u32 %r9, %ctaid.x; mad.lo.u32 %r8, %r9, 32, %thread;
  mad.wide.u32 %rd1, %r8, {}, %in; mad.wide.u32 %rd2, %r8, 4, %out;
  {} %r1, [%rd1];  // load
  st.global.u32 [%rd2], %r1;  // use
  setp.ne.u32 %p0, %r9, 23; @%p0 ret;
  {}  // store)",
                                           bytes, load, last),
                       .grid = {24},
                       .block = {32}});
}

TEST(InputReads, RaceWithALateStore) {
  EXPECT_EQ(loading_then("ld.global.u32", 4, "st.global.u32 [%rd1+-256], 9999;"),
            "data-race: load store use");
  EXPECT_EQ(loading_then("ld.global.u8", 2, "st.global.u8 [%rd1+-128], 255;"),
            "data-race: load store use");
}

TEST(InputReads, DoNotRaceWithOtherBytesOrTheirOwnThread) {
  EXPECT_EQ(loading_then("ld.global.u8", 2, "st.global.u8 [%rd1+-127], 255;"), "");
  EXPECT_EQ(loading_then("ld.global.u32", 4, "st.global.u32 [%rd1], 9999;"), "");
}

TEST(InputReads, KeepTheWarningOfANoncoherentLoad) {
  EXPECT_EQ(loading_then("ld.global.nc.u32", 4,
                         "bar.sync 0; xor.b64 %rd1, %rd1, 4; st.global.u32 [%rd1], 9999;"),
            "warning:write-after-noncoherent-load: load store");
}

}  // namespace
}  // namespace gpusim::test
