// One example of each rule in docs/execution.md. The recordings hold the rules to the GPU.
#include <gtest/gtest.h>

#include "gpusim/error.h"
#include "tests/isa/arithmetic/run_probes.h"

namespace gpusim::probe {
namespace {

std::uint64_t result_of(const std::string& probe) { return run_one(probe).at(0); }

TEST(Integers, DivisionNeverTraps) {
  EXPECT_EQ(result_of("div.s32 %r32, 7, 0;"), 0xFFFFFFFF);
  EXPECT_EQ(result_of("rem.u64 %r64, 7, 0;"), 0xFFFFFFFFFFFFFFFF);
  EXPECT_EQ(result_of("div.s32 %r32, 0x80000000, -1;"), 0x80000000);
  EXPECT_EQ(result_of("rem.s64 %r64, 0x8000000000000000, -1;"), 0);
}

TEST(Integers, OnlyNarrowBitFieldsWrapTheirPosition) {
  EXPECT_EQ(result_of("bfe.u32 %r32, 0xAB, 260, 4;"), 0xA);
  EXPECT_EQ(result_of("bfe.u64 %r64, 0xAB, 260, 4;"), 0);
}

TEST(Integers, ASubtractionSetsTheCarryWhenItDoesNotBorrow) {
  EXPECT_EQ(result_of("sub.cc.u32 %t, 2, 1; addc.u32 %r32, 0, 0;"), 1);
  EXPECT_EQ(result_of("sub.cc.u32 %t, 1, 2; subc.u32 %r32, 5, 0;"), 4);
}

TEST(Floats, NarrowNansLoseTheirPayloadAndDoublesKeepIt) {
  EXPECT_EQ(result_of("neg.f32 %r32, 0f7FC00001;"), 0x7FFFFFFF);
  EXPECT_EQ(result_of("add.f64 %r64, 0dFFF0000000000001, 1.0;"), 0xFFF8000000000001);
  EXPECT_EQ(result_of("div.rn.f64 %r64, 0.0, 0.0;"), 0xFFF8000000000000);
}

TEST(Floats, FlushingLooksAtTheResultBeforeItIsMadeSubnormal) {
  EXPECT_EQ(result_of("mul.f32 %r32, 0f00800000, 0f3F7FFFFF;"), 0x00800000);
  EXPECT_EQ(result_of("mul.ftz.f32 %r32, 0f00800000, 0f3F7FFFFF;"), 0);
  EXPECT_EQ(result_of("mul.ftz.f32 %r32, 0f00800001, 0f3F7FFFFE;"), 0x00800000);
}

TEST(Floats, AProductIsRoundedBeforeASeparateSum) {
  EXPECT_EQ(result_of("mul.f32 %t, 0f3F800001, 0f3F7FFFFE; add.f32 %r32, %t, -1.0;"), 0);
  EXPECT_EQ(result_of("fma.rn.f32 %r32, 0f3F800001, 0f3F7FFFFE, -1.0;"), 0xA8800000);
}

TEST(Floats, AHalfFmaRoundsOnce) {
  // 1.5 * (1 + 2^-7) lies halfway between two bf16, and the smallest subnormal breaks the tie.
  EXPECT_EQ(
      result_of("{ .reg .b16 a, b, c; mov.b16 a, 0x3FC0; mov.b16 b, 0x3F81; mov.b16 c, 0x8001;"
                "fma.rn.bf16 %r16, a, b, c; }"),
      0x3FC1);
}

TEST(Conversions, SaturateAndExtendToTheRegister) {
  EXPECT_EQ(result_of("cvt.rzi.s32.f32 %r32, 1e30;"), 0x7FFFFFFF);
  EXPECT_EQ(result_of("cvt.rzi.s32.f32 %r32, 0f7FC00000;"), 0);
  EXPECT_EQ(result_of("cvt.rzi.s8.f32 %r64, -1e30;"), 0xFFFFFFFFFFFFFF80);
  EXPECT_EQ(result_of("cvt.rn.satfinite.e4m3x2.f32 %r16, 1e30, -19.0;"), 0x7EDA);
}

TEST(Conversions, HaveTheGpusOddities) {
  EXPECT_EQ(result_of("cvt.rp.ftz.f16.f32 %r16, 0f00000001;"), 1);
  EXPECT_EQ(result_of("cvt.rna.tf32.f32 %r32, 0f7F800001;"), 0x7F800000);
}

TEST(Video, ScalarFormsFollowTheAssemblerAndNotTheManual) {
  EXPECT_EQ(result_of("mov.b32 %t, -1; vadd.u32.u32.u32.sat %r32, %t, %t;"), 0xFFFFFFFE);
  EXPECT_EQ(result_of("mov.b32 %t, 0x10002; vadd.u32.u32.u32 %r32.h1, %t, %t, %t;"), 0x20002);
}

TEST(Decoding, RejectsBadOperands) {
  for (const char* probe :
       {"add.s32 %r32, %a_i32;", "add.s32 %r32, %a_i32, %b_i64;", "mul.wide.s32 %r32, %a_i32, 4;",
        "lop3.b32 %r32, %a_i32, %b_i32, %c_i32, %t;", "set.eq.u32.u32 %r32|%p, %t, %t;",
        "vadd.u32.u32.u32 %r32, %t.b4, %t;", "vadd.u32.u32.u32.add %r32.b0, %t, %t, %t;",
        "vadd4.u32.u32.u32 %r32, %t.b8210, %t, %t;", "vmad.s32.s32.s32.po %r32, -%t, %t, %t;"}) {
    EXPECT_THROW(run_one(probe), InputError) << probe;
  }
}

TEST(Decoding, LaterGpusFormsAreRefused) {
  EXPECT_THROW(run_one("max.f32 %r32, %a_f32, %b_f32, %c_f32;"), InputError);
  EXPECT_THROW(run_one("add.f32x2 %r64, %a_i64, %b_i64;"), InputError);
}

}  // namespace
}  // namespace gpusim::probe
