// mma on floats of 8 bits or fewer, on Blackwell. The fuzzer's family has every form's values.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "gpusim/error.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Every register of A is %r0, of B %r1 and of C %f4. `out` gets each lane's D.
Report run_narrow(const std::string& arch, const std::string& setup, const std::string& modifiers,
                  const std::string& scales = "") {
  return run_snippet({.body = fmt::format(R"(mov.f32 %f4, 0f00000000; {}
        mma.sync.aligned.row.col.{} {{%f0, %f1, %f2, %f3}}, {{%r0, %r0, %r0, %r0}}, {{%r1, %r1}},
            {{%f4, %f4, %f4, %f4}}{};
        mad.wide.u32 %rd0, %thread, 16, %out;
        st.global.v4.f32 [%rd0], {{%f0, %f1, %f2, %f3}};)",
                                          setup, modifiers, scales),
                      .buffers = {zeros<float>("out", 128)},
                      .arch = arch});
}

std::vector<float> sums_of(const Report& report) {
  const auto out = report.buffer("out").as<float>();
  return {out.begin(), out.end()};
}

constexpr const char* kMxf4 = "m16n8k64.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0";
constexpr const char* kFourBitOnes =
    "mov.b32 %r0, 0x22222222; mov.b32 %r1, 0x22222222; mov.b32 %r2, 0x7F7F7F7F;";

TEST(NarrowMma, AddsCLastBeforeSm120AndInTheStepOnIt) {
  // 1 + 32 * 2^-13 * 2^-13.
  const std::string setup = "mov.b32 %r0, 0x08080808; mov.b32 %r1, %r0; mov.f32 %f4, 1.0;";
  for (const std::string kind : {"", ".kind::f8f6f4"}) {
    const std::string modifiers = "m16n8k32" + kind + ".f32.e5m2.e5m2.f32";
    EXPECT_THAT(sums_of(run_narrow("sm_100a", setup, modifiers)), Each(1 + 0x1p-21F));
    EXPECT_THAT(sums_of(run_narrow("sm_103a", setup, modifiers)), Each(1 + 0x1p-21F));
    EXPECT_THAT(sums_of(run_narrow("sm_120a", setup, modifiers)), Each(1));
  }
}

TEST(NarrowMma, TakesAnE2m1FromTheMiddleOfItsByteAndWarnsOfOtherBits) {
  const std::string modifiers = "m16n8k32.kind::f8f6f4.f32.e2m1.e3m2.f32";
  const std::string b_is_28 = "mov.b32 %r1, 0x1F1F1F1F;";
  const Report padded = run_narrow("sm_120a", b_is_28 + "mov.b32 %r0, 0x3C3C3C3C;", modifiers);
  EXPECT_THAT(sums_of(padded), Each(32 * -6 * 28));
  EXPECT_TRUE(padded.findings.empty()) << to_text(padded);
  const Report unshifted = run_narrow("sm_120a", b_is_28 + "mov.b32 %r0, 0x0F0F0F0F;", modifiers);
  EXPECT_THAT(to_text(unshifted), HasSubstr("padding bits that are not zero"));
  EXPECT_EQ(error_kinds(unshifted), "");
}

TEST(NarrowMma, TakesScalesFromTheSelectedLanesAndBytes) {
  // Bytes 2 and 3 of lane l are 2^l and 2^(l + 1), and the others are NaN.
  const Report report = run_narrow(
      "sm_120a", std::string(kFourBitOnes) + "mad.lo.u32 %r2, %thread, 0x01010000, 0x807FFFFF;",
      kMxf4, ", %r2, {2, 1}, %r2, {2, 3}");
  const std::vector<float> sums = sums_of(report);
  for (unsigned i = 0; i < sums.size(); ++i) {
    const unsigned lane_for_a = i / 16 * 4 + 2 + i % 4 / 2;
    const unsigned lane_for_b = (i / 4 % 4 * 2 + i % 2) * 4 + 3;
    ASSERT_EQ(sums[i], std::ldexp(32.0F * (1 + 4), lane_for_a + lane_for_b)) << i;
  }
}

TEST(NarrowMma, RefusesSelectorsThatPtxLeavesUndefined) {
  const auto run = [](const std::string& setup, const std::string& scales) {
    return run_narrow("sm_120a", kFourBitOnes + setup, kMxf4, scales);
  };
  EXPECT_THAT([&] { run("", ", %r2, {1, 0}, %r2, {0, 0}"); },
              ThrowsMessage<InputError>(HasSubstr("A's scales is {1, 0}")));
  EXPECT_THAT([&] { run("", ", 127, {0, 0}, %r2, {0, 0}"); },
              ThrowsMessage<InputError>(HasSubstr("must be in a register")));
  const std::string in_register = ", %r2, {0, 0}, %r2, {0, %h0}";
  EXPECT_THAT(sums_of(run("mov.b16 %h0, 3;", in_register)), Each(64));
  EXPECT_THAT(to_text(run("mov.b16 %h0, 4;", in_register)), HasSubstr("B's scales is {0, 4}"));
  EXPECT_EQ(error_kinds(run("cvt.u16.u32 %h0, %thread; and.b16 %h0, %h0, 1;", in_register)),
            "divergence");
}

TEST(NarrowMma, NeedsSm120ForScalesAndForFewerThanEightBits) {
  EXPECT_THAT([] { run_narrow("sm_100a", kFourBitOnes, kMxf4, ", %r2, {0, 0}, %r2, {0, 0}"); },
              ThrowsMessage<InputError>(HasSubstr("sm_120f")));
  EXPECT_THAT(
      [] { run_narrow("sm_100a", kFourBitOnes, "m16n8k32.kind::f8f6f4.f32.e4m3.e2m1.f32"); },
      ThrowsMessage<InputError>(HasSubstr("sm_120f")));
}

}  // namespace
}  // namespace gpusim::test
