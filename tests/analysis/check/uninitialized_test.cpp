#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

// %r1 holds one written byte, the lowest, and three unwritten ones.
std::string verdict_on(const std::string& code) {
  const Snippet snippet{
      .body = ".shared .align 16 .b32 s[4]; st.shared.u8 [s], 5; ld.shared.u32 %r1, [s];" + code,
      .block = {1}};
  const Report report = run_with_out(snippet, 4, {.threads = 1});
  return report.findings.empty()
             ? ""
             : report.findings[0].message.substr(0, report.findings[0].message.find(" depends"));
}

TEST(Uninitialized, BytesMayBeMovedAndMaskedAway) {
  for (const char* code :
       {"st.global.u32 [%out], %r1;", "and.b32 %r2, %r1, 255; add.u32 %r2, %r2, 1;",
        "shl.b32 %r2, %r1, 24; add.u32 %r2, %r2, 1;",
        "prmt.b32 %r2, %r1, 0, 0x4440; add.u32 %r2, %r2, 1;",
        "mov.pred %p0, 0; selp.u32 %r2, %r1, 7, %p0; add.u32 %r2, %r2, 1;",
        "mov.u32 %r1, 1; add.u32 %r2, %r1, 1;",
        "st.shared.u32 [s+4], %r1; ld.shared.u8 %r2, [s+4]; add.u32 %r2, %r2, 1;",
        "setp.eq.u32 %p0, %r1, 0; mov.pred %p1, 0; and.pred %p2, %p0, %p1; @%p2 trap;"}) {
    EXPECT_EQ(verdict_on(code), "") << code;
  }
}

TEST(Uninitialized, ButNothingMayDependOnThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"add.u32 %r2, %r1, 1;", "a calculation"},
      {"shr.u32 %r2, %r1, 8; add.u32 %r2, %r2, 1;", "a calculation"},
      {"st.global.u32 [%out], %r1; ld.global.u8 %r2, [%out+1]; add.u32 %r2, %r2, 1;",
       "a calculation"},
      {"and.b32 %r2, %r1, 0x200; or.b32 %r2, %r2, 0x400; ld.shared.u8 %r2, [%r2];",
       "a calculation"},
      {"and.b32 %r2, %r1, 0x20000; or.b32 %r2, %r2, 0x400; ld.shared.u8 %r3, [%r2];"
       "st.shared.u8 [s], %r3;",
       "an address"},
      {"setp.eq.u32 %p0, %r1, 0; @%p0 trap;", "a branch"},
      {"setp.eq.u32 %p0, %r1, 0; not.pred %p1, %p0; selp.u32 %r2, 1, 2, %p1;", "a calculation"},
      {"red.shared.add.u32 [s+4], 1; ld.shared.u32 %r2, [s+4];", "a calculation"},
      {".local .b32 l; ld.local.u32 %r2, [l]; add.u32 %r2, %r2, 1;", "a calculation"},
  };
  for (const auto& one : cases) {
    EXPECT_EQ(verdict_on(one.first), one.second) << one.first;
  }
}

TEST(Uninitialized, AStackThatGrowsIsUnwritten) {
  const auto after_growing = [](const std::string& load) {
    return verdict_on(R"(alloca.u64 %rd0, 16, 16; st.local.u32 [%rd0], 1;
                         alloca.u64 %rd1, 800, 16; st.local.u32 [%rd1+600], 1;)" +
                      load + "add.u32 %r2, %r2, 1;");
  };
  EXPECT_EQ(after_growing("ld.local.u32 %r2, [%rd0];"), "");
  EXPECT_EQ(after_growing("ld.local.u32 %r2, [%rd1+600];"), "");
  EXPECT_EQ(after_growing("ld.local.u32 %r2, [%rd1+780];"), "a calculation");
}

TEST(Uninitialized, ACopyCarriesThemAlong) {
  EXPECT_EQ(verdict_on(R"(fence.proxy.async;
                          cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 16;
                          cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
                          ld.global.u32 %r2, [%out+8]; add.u32 %r2, %r2, 1;)"),
            "a calculation");
}

}  // namespace
}  // namespace gpusim::test
