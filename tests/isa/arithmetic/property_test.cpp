// Laws that hold over the whole table of operands.
#include <gtest/gtest.h>

#include <cmath>

#include "sim/core/numeric/exact.h"
#include "sim/core/numeric/half.h"
#include "tests/isa/arithmetic/probe.h"
#include "tests/isa/arithmetic/run_probes.h"

namespace gpusim::probe {
namespace {

using namespace numeric;

void expect_same(const std::string& probe, const std::string& other) {
  EXPECT_TRUE(run_one(probe) == run_one(other)) << probe << " differs from " << other;
}

TEST(Shortcuts, AConstantLastOperandActsAsARegisterDoes) {
  for (const std::string start :
       {"shl.b32 %r32, %a_i32, ", "shr.u32 %r32, %a_i32, ", "shr.s32 %r32, %a_i32, ",
        "shl.b64 %r64, %a_i64, ", "shr.u64 %r64, %a_i64, ", "shr.s64 %r64, %a_i64, ",
        "shf.l.clamp.b32 %r32, %a_i32, %b_i32, ", "shf.r.wrap.b32 %r32, %a_i32, %b_i32, ",
        "bfe.u32 %r32, %a_i32, %b_n32, ", "bfe.s32 %r32, %a_i32, %b_n32, ",
        "prmt.b32 %r32, %a_i32, %b_i32, ", "mul.wide.u32 %r64, %a_i32, ",
        "mul.wide.s32 %r64, %a_i32, "}) {
    for (const std::string constant :
         {"0", "1", "2", "31", "32", "33", "64", "0x7A94", "0x40000000", "0x80000000"}) {
      expect_same(start + constant + ";",
                  ("mov.b32 %t, " + constant).append("; ").append(start) + "%t;");
    }
  }
}

TEST(Shortcuts, AScaledIndexIsAddedAsAnyProductIs) {
  expect_same("mad.wide.s32 %r64, %a_i32, 16, %c_i64;",
              "mov.b32 %t, 16; mad.wide.s32 %r64, %a_i32, %t, %c_i64;");
  expect_same("mad.wide.u32 %r64, %a_i32, 16, %c_i64;",
              "mov.b32 %t, 16; mad.wide.u32 %r64, %a_i32, %t, %c_i64;");
}

TEST(Approximation, PackedHalvesAreTwoSingleOnes) {
  const std::string split = "{ .reg .b16 l, h; mov.b32 {l, h}, ";
  expect_same(
      "ex2.approx.f16x2 %r32, %a_f16x2;",
      split + "%a_f16x2; ex2.approx.f16 l, l; ex2.approx.f16 h, h; mov.b32 %r32, {l, h}; }");
  expect_same(
      "tanh.approx.bf16x2 %r32, %a_bf16x2;",
      split + "%a_bf16x2; tanh.approx.bf16 l, l; tanh.approx.bf16 h, h; mov.b32 %r32, {l, h}; }");
}

TEST(Approximation, StaysWithinTheManualsBounds) {
  struct Bound {
    std::string opcode;
    double (*truth)(double);
    double relative;
    double absolute = 0x1p-149;
    double largest_operand = HUGE_VAL;
  };
  for (const Bound& bound : {Bound{"ex2", std::exp2, 0x1p-23}, Bound{"lg2", std::log2, 0x1p-23},
                             Bound{"tanh", std::tanh, 0x1p-11},
                             Bound{"rsqrt", [](double x) { return 1 / std::sqrt(x); }, 0x1p-23},
                             Bound{"sin", std::sin, 0, std::exp2(-20.5), 2 * M_PI},
                             Bound{"cos", std::cos, 0, std::exp2(-20.5), 2 * M_PI},
                             Bound{"sin", std::sin, 0, std::exp2(-14.7), 100 * M_PI}}) {
    const Results results = run_one(bound.opcode + ".approx.f32 %r32, %a_f32;");
    for (unsigned row = 0; row < kRows; ++row) {
      const double x = widen(kF32, operand("%a_f32", row));
      const double want = bound.truth(x);
      if (std::abs(x) > bound.largest_operand || !kF32.is_finite(narrow(kF32, want))) continue;
      ASSERT_NEAR(widen(kF32, results[row]), want, bound.absolute + bound.relative * std::abs(want))
          << bound.opcode << " of " << x;
    }
  }
}

TEST(Formats, NarrowingUndoesWidening) {
  for (const FloatFormat format : {kE4m3, kE5m2, kF16, kBf16}) {
    for (std::uint64_t bits = 0; bits < 2 * format.sign_bit(); ++bits) {
      ASSERT_EQ(narrow(format, widen(format, bits)), format.is_nan(bits) ? format.nan() : bits);
    }
  }
}

TEST(Formats, TheFastConversionsAgreeWithTheGeneralOnesAroundTies) {
  for (std::uint32_t upper = 0; upper < 1U << 20; upper += 7) {
    for (const std::uint32_t lower : {0x000, 0x001, 0xFFF}) {
      const auto value = std::bit_cast<float>(upper << 12 | lower);
      if (f16_from_float(value) != narrow(kF16, value) ||
          bf16_from_float(value) != narrow(kBf16, value)) {
        FAIL() << value;
      }
    }
  }
}

TEST(Formats, SoftwareArithmeticRoundsToNearestAsTheHostDoes) {
  constexpr Rounding kNearest = Rounding::kNearestEven;
  for (unsigned row = 0; row < kRows; ++row) {
    const double a = widen(kF64, operand("%a_f64", row));
    const double b = widen(kF64, operand("%b_f64", row));
    const double c = row % 2 == 0 ? widen(kF64, operand("%c_f64", row)) : -a * b;
    ASSERT_EQ(fused_multiply_add(kF64, kNearest, a, b, c), narrow(kF64, std::fma(a, b, c))) << row;
    ASSERT_EQ(divide(kF64, kNearest, a, b), narrow(kF64, a / b)) << row;
    ASSERT_EQ(square_root(kF64, kNearest, a), narrow(kF64, std::sqrt(a))) << row;
  }
}

}  // namespace
}  // namespace gpusim::probe
