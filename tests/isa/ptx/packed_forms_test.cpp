// Blackwell's forms outside the tensor core: what the fuzzer's kernels cannot show.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <string>

#include "gpusim/error.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

Report run_on_blackwell(const std::string& body, const std::string& arch = "sm_100a") {
  return run_snippet({.body = body,
                      .buffers = {zeros<std::uint32_t>("out", 64)},
                      .declarations = ".shared .align 16 .b8 tile[64];",
                      .arch = arch,
                      .block = {1}});
}

std::uint32_t r0_after(const std::string& code) {
  const Report report = run_on_blackwell(".reg .b8 byte;" + code + "st.global.b32 [%out], %r0;");
  EXPECT_EQ(error_kinds(report), "") << code;
  return report.buffer("out").as<std::uint32_t>()[0];
}

std::string refusal_of(const std::string& code, const std::string& arch = "sm_100a") {
  try {
    run_on_blackwell(code, arch);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(PackedConversions, HaveTheirOwnLimits) {
  // A NaN becomes the largest positive e2m1, and -2.5 ties to -2.
  EXPECT_EQ(r0_after("cvt.rn.satfinite.e2m1x2.f32 byte, 0fFFC00000, -2.5; cvt.u32.u8 %r0, byte;"),
            0x7C);
  EXPECT_EQ(r0_after("cvt.rp.ue8m0x2.f32 %h0, -1.5, 0f7F7FFFFF; cvt.u32.u16 %r0, %h0;"), 0x80FF);
  EXPECT_EQ(r0_after("mov.b16 %h0, 0x00FF; cvt.rn.bf16x2.ue8m0x2 %r0, %h0;"), 0x00407FFF);
}

TEST(PackedConversions, ShareRandomBitsBetweenTwoElements) {
  // 1.0625 is halfway between two e4m3. Bit 16 is the highest for a, and the lowest for b.
  EXPECT_EQ(r0_after("mov.f32 %f0, 1.0625; mov.b32 %r1, 0x00018000;"
                     "cvt.rs.satfinite.e4m3x4.f32 %r0, {%f0, %f0, %f0, %f0}, %r1;"),
            0x39383839);
}

TEST(PackedConversions, TakeHalvesAsPtx91Does) {
  EXPECT_EQ(r0_after("mov.b32 %r1, 0x4040C2C8; cvt.rn.satfinite.e2m3x2.bf16x2 %h0, %r1;"
                     "cvt.u32.u16 %r0, %h0;"),
            0x143F);
  EXPECT_EQ(r0_after("mov.b32 %r1, 0x4200BC00; cvt.rn.satfinite.relu.e3m2x2.f16x2 %h0, %r1;"
                     "cvt.u32.u16 %r0, %h0;"),
            0x1200);
}

TEST(PackedConversions, KeepATf32Finite) {
  EXPECT_EQ(r0_after("cvt.rn.tf32.f32 %r0, 0f7F7FFFFF;"), 0x7F800000);
  EXPECT_EQ(r0_after("cvt.rn.satfinite.tf32.f32 %r0, 0f7F7FFFFF;"), 0x7F7FE000);
}

TEST(BlackwellForms, AreRefusedWherePtxasRefusesThem) {
  const std::string four = "{%rd0, %rd1, %rd2, %rd3}";
  for (const auto& [code, arch, cause] : std::to_array<std::array<std::string, 3>>({
           {"min.f32 %f0, %f1, %f2, %f3;", "sm_90a", "a third input needs sm_100"},
           {"min.abs.f32 %f0, %f1, %f2;", "sm_100a", "needs more than 3 operands"},
           {"min.xorsign.abs.f32 %f0, %f1, %f2, %f3;", "sm_100a", "takes 3 operands"},
           {"redux.sync.min.f32 %f0, %f1, -1;", "sm_120a", "needs sm_100f"},
           {"cvt.rs.f16x2.f32 %r0, %f0, %f1, %r1;", "sm_100f", "needs sm_100a or sm_103a"},
           {"cvt.rn.f16x2.e2m3x2 %r0, %h0;", "sm_100", "needs sm_100f"},
           {"cvt.rn.f16x2.e2m1x2 %r0, %h0;", "sm_100a", "needs 8 bits"},
           {"multimem.st.e4m3x4 [%out], %r0;", "sm_120f", "sm_120a"},
           {"ld.global.v4.b64 " + four + ", [%out];", "sm_90a", "256 bits needs sm_100"},
           {"ld.shared.v4.b64 " + four + ", [tile];", "sm_100", "must be in global memory"},
           {"ldu.v4.b64 " + four + ", [%out];", "sm_100", "no vector of more than 128"},
           {"ld.L2::evict_last.v4.b32 {%r0, %r1, %r2, %r3}, [%out];", "sm_100", "needs a vector"},
           {"st.bulk.shared::cta [tile], 12, 0;", "sm_100", "multiple of 8"},
           {"st.bulk.shared::cta [tile], 8, 1;", "sm_100", "can only store 0"},
       })) {
    EXPECT_THAT(refusal_of(code, arch), testing::HasSubstr(cause)) << code;
  }
}

TEST(WideAccesses, NeedAnAlignedGlobalAddress) {
  for (const std::string data : {"{1, 2, 3, 4}", "{_, 2, 3, _}"}) {
    EXPECT_EQ(error_kinds(run_on_blackwell("st.v4.b64 [%out+224], " + data + ";")), "");
    EXPECT_EQ(error_kinds(run_on_blackwell("st.v4.b64 [%out+16], " + data + ";")), "misaligned");
    EXPECT_EQ(error_kinds(run_on_blackwell("st.v4.b64 [%out+256], " + data + ";")),
              "out-of-bounds");
    EXPECT_EQ(error_kinds(
                  run_on_blackwell("cvta.shared.u64 %rd0, tile; st.v4.b64 [%rd0], " + data + ";")),
              "out-of-bounds");
  }
}

TEST(WideAccesses, MayLoadOverTheirOwnAddress) {
  EXPECT_EQ(r0_after("st.v4.b64 [%out], {1, 2, 3, 4}; mov.b64 %rd0, %out;"
                     "ld.v4.b64 {%rd0, _, %rd1, _}, [%rd0]; mad.lo.u64 %rd0, %rd0, 10, %rd1;"
                     "cvt.u32.u64 %r0, %rd0;"),
            13);
}

TEST(BulkStores, FaultOnABadRange) {
  const auto fault_of = [](const std::string& address, const std::string& size) {
    return error_kinds(run_on_blackwell("cvta.shared.u64 %rd0, tile; mov.u32 %r0, " + size +
                                        "; st.bulk [" + address + "], %r0, 0;"));
  };
  EXPECT_EQ(fault_of("%rd0", "64"), "");
  EXPECT_EQ(fault_of("%rd0", "60"), "misaligned");
  EXPECT_EQ(fault_of("%rd0+4", "8"), "misaligned");
  EXPECT_EQ(fault_of("%rd0", "4096"), "out-of-bounds");
  EXPECT_EQ(fault_of("%out", "8"), "out-of-bounds");
}

TEST(AsyncStores, ToGlobalMemoryTakeBytes) {
  EXPECT_EQ(r0_after("cvt.u8.u32 byte, 0x5A; st.async.release.gpu.u8 [%out+5], byte;"
                     "ld.global.b32 %r0, [%out+4];"),
            0x5A00);
}

}  // namespace
}  // namespace gpusim::test
