// The vector ALU, against values that follow from each instruction's definition.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <numbers>

#include "gpusim/error.h"
#include "tests/helpers/repeated.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t kOld = 0xAAAABBBB;

/// Runs `code` with `inputs` in v1, v2 and so on, and kOld in v10. Returns each lane's v10.
Words lanes_after(const std::string& arch, const std::string& code, const Words& inputs = {}) {
  const unsigned width = arch == "gfx1250" ? 32 : 64;
  std::string body = "v_mov_b32 v10, " + std::to_string(kOld) + "\n";
  for (std::size_t i = 0; i < inputs.size(); ++i)
    body += "v_mov_b32 v" + std::to_string(i + 1) + ", " + std::to_string(inputs[i]) + "\n";
  body += code + (width == 32 ? "\ns_mov_b32 exec_lo, -1" : "\ns_mov_b64 exec, -1");
  const Report report =
      run_snippet({.body = body + "\nv_lshlrev_b32 v0, 2, v0\nglobal_store_dword v0, v10, s[0:1]",
                   .buffers = {zeros<std::uint32_t>("out", width)},
                   .arch = arch,
                   .block = {width}});
  EXPECT_TRUE(report.findings.empty()) << to_text(report);
  const auto out = report.buffer("out").as<std::uint32_t>();
  return {out.begin(), out.end()};
}

struct Case {
  std::string code;
  Words inputs;
  std::uint32_t result;
};

void expect_results(const std::string& arch, const std::vector<Case>& cases) {
  for (const Case& each : cases)
    EXPECT_EQ(lanes_after(arch, each.code, each.inputs)[5], each.result) << each.code;
}

std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }

TEST(VectorAlu, IntegersWrapCarryAndSaturate) {
  expect_results(
      "gfx950",
      {{"v_sub_u32 v10, v1, v2", {3, 5}, 0xFFFFFFFE},
       {"v_sub_u32 v10, v1, v2 clamp", {3, 5}, 0},
       {"v_add_i32 v10, v1, v1 clamp", {0x80000001}, 0x80000000},
       {"v_add_co_u32 v3, vcc, v1, v1\nv_addc_co_u32 v10, vcc, 4, v2, vcc", {0x80000000, 2}, 7},
       {"v_sub_co_u32 v3, vcc, 0, v1\nv_subb_co_u32 v10, vcc, 9, v1, vcc", {1}, 7},
       {"v_mul_i32_i24 v10, v1, 3", {0x12FFFFFE}, 0xFFFFFFFA},
       {"v_mad_i64_i32 v[9:10], s[4:5], v1, 2, 1", {0xFFFFFFFF}, 0xFFFFFFFF},
       {"v_med3_i32 v10, v1, 7, -9", {0xFFFFFFFE}, 0xFFFFFFFE},
       {"v_dot4_i32_i8 v10, v1, v2, 10", {0x01FF0203, 0x04050607}, 4 - 5 + 12 + 21 + 10},
       {"v_add_u16 v10, v1, v1", {0x12348001}, 2},
       {"v_mad_u16 v10, v1, 2, 1 op_sel:[1,0,0,1]", {0x00030009}, 0x0007BBBB}});
}

TEST(LaneExchange, SwizzlesHaveNamesForRotationsAndFfts) {
  const auto swizzled = [](const std::string& mode) {
    return "ds_swizzle_b32 v10, v0 offset:swizzle(" + mode + ")\ns_waitcnt lgkmcnt(0)";
  };
  expect_results("gfx942", {{swizzled("ROTATE,0,30"), {}, 3},
                            {swizzled("ROTATE,1,3"), {}, 2},
                            {swizzled("FFT,0"), {}, 20},
                            {swizzled("FFT,16"), {}, 10}});
}

TEST(VectorAlu, BitsMove) {
  expect_results(
      "gfx950",
      {{"v_perm_b32 v10, v1, v2, v3", {0x77665544, 0x33229100, 0x0C080D06}, 0x00FFFF66},
       {"v_alignbit_b32 v10, v1, v2, 36", {0x1234567A, 0xBCDEF012}, 0xABCDEF01},
       {"v_bfe_i32 v10, v1, 4, 8", {0xF80}, 0xFFFFFFF8},
       {"v_bitop3_b32 v10, v1, v2, v3 bitop3:0x78", {0xF0, 0xCC, 0xAA}, 0x78},
       {"v_ffbh_i32 v10, v1", {0xFFF00000}, 12},
       {"v_mbcnt_lo_u32_b32 v10, v1, 10", {0xF6}, 13},
       {"v_accvgpr_write_b32 a3, v1\nv_accvgpr_read_b32 v10, a3", {77}, 77},
       {"v_pk_mov_b32 v[10:11], v[2:3], v[2:3] op_sel:[1,0]", {1, 2, 3}, 3},
       {"s_mov_b32 s4, 2\ns_set_gpr_idx_on s4, gpr_idx(SRC0)\nv_mov_b32 v10, v1\ns_set_gpr_idx_off",
        {4, 5, 6},
        6},
       {"s_set_gpr_idx_on 3, gpr_idx(DST)\nv_mov_b32 v7, 9\ns_set_gpr_idx_off\nv_mov_b32 v7, 1",
        {},
        9}});
}

TEST(VectorAlu, SdwaSelectsBytesAndWords) {
  const std::string add = "v_add_u32_sdwa v10, sext(v1), v2 src0_sel:BYTE_1 src1_sel:WORD_1 ";
  const Words inputs{0x1122F033, 0x00024444};
  expect_results("gfx942",
                 {{add + "dst_sel:DWORD dst_unused:UNUSED_PAD", inputs, 0xFFFFFFF2},
                  {add + "dst_sel:BYTE_1 dst_unused:UNUSED_PAD", inputs, 0x0000F200},
                  {add + "dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", inputs, 0xFFFFF200},
                  {add + "dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", inputs, 0xAAAAF2BB}});
}

TEST(VectorAlu, FloatsRoundOnceAndTakeModifiers) {
  const std::string flush = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 6), 0x1C\n";
  expect_results("gfx942",
                 {// The product is 2^-24 - 2^-70: through a double, the sum would seem to be a tie.
                  {"v_fma_f32 v10, v1, v2, v3", {0x3F800001, 0x337FFFFE, 0x3F800001}, 0x3F800001},
                  {"v_sub_f32 v10, -|v1|, 0.5", {bits(-2)}, bits(-2.5)},
                  {"v_add_f32 v10, v1, v1 clamp", {bits(0.75)}, bits(1)},
                  {"v_add_f32 v10, v1, v1", {3}, 6},
                  {flush + "v_add_f32 v10, v1, v1", {3}, 0},
                  {flush + "v_add_f32 v10, v1, v1 mul:4", {bits(3)}, bits(24)},
                  {"v_max_f32 v10, v1, 1.0", {0x7FC00000}, bits(1)},
                  {"v_max_f32 v10, v1, 1.0", {0x7F800001}, 0x7FC00001},
                  {"v_min_f32 v10, 0, v1", {0x80000000}, 0x80000000},
                  {"v_cos_f32 v10, 0.5", {}, bits(-1)},
                  {"v_mul_f64 v[9:10], 4.0, 0x40590000", {}, 0x40790000},
                  {"v_pk_add_f16 v10, v1, 1.0 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[1,0]",
                   {0x40004400},
                   0xC2004200},
                  {"v_fma_mixhi_f16 v10, v1, v2, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
                   {0x40000000, bits(3)},
                   0x4700BBBB}});
}

TEST(VectorAlu, TheStepsOfADivisionRoundCorrectly) {
  const std::string divide = R"(
    v_div_scale_f32 v3, s[4:5], v2, v2, v1
    v_rcp_f32 v4, v3
    v_div_scale_f32 v5, vcc, v1, v2, v1
    v_fma_f32 v6, -v3, v4, 1.0
    v_fmac_f32 v4, v6, v4
    v_mul_f32 v6, v5, v4
    v_fma_f32 v7, -v3, v6, v5
    v_fmac_f32 v6, v7, v4
    v_fma_f32 v3, -v3, v6, v5
    v_div_fmas_f32 v3, v3, v4, v6
    v_div_fixup_f32 v10, v3, v2, v1)";
  const std::vector<float> values{1, -3, 7e-42F, 1.3e-38F, 5e-33F, 3e38F, 1e30F};
  for (const float numerator : values) {
    for (const float denominator : values)
      expect_results(
          "gfx942",
          {{divide, {bits(numerator), bits(denominator)}, bits(numerator / denominator)}});
  }
}

TEST(VectorAlu, ConversionsFollowTheTargetsFormats) {
  const Case saturates{"v_cvt_i32_f32 v10, v1", {bits(-3e9F)}, 0x80000000};
  const std::string pack = "v_cvt_pk_fp8_f32 v10, v1, v2 op_sel:[0,0,1]";
  expect_results("gfx942",
                 {saturates,
                  {pack, {bits(1), bits(-240)}, 0xFF40BBBB},
                  {pack, {bits(-0.0F), bits(300)}, 0x8000BBBB},
                  {"v_cvt_f32_bf8_sdwa v10, v1 src0_sel:BYTE_2", {0x7C0000}, bits(32768)}});
  expect_results("gfx950",
                 {{pack, {bits(1), bits(-448)}, 0xFE38BBBB},
                  {"v_cvt_pk_f32_fp8_sdwa v[9:10], v1 src0_sel:WORD_1", {0x40380000}, bits(2)},
                  {"v_cvt_scalef32_pk_f16_fp8 v10, v1, 2.0", {0x4038}, 0x44004000},
                  {"v_cvt_pk_bf16_f32 v10, v1, v2", {0x3F808000, 0x3F818000}, 0x3F823F80},
                  {"v_cvt_pkrtz_f16_f32 v10, v1, v2", {bits(1e9F), bits(2051)}, 0x68017BFF}});
}

TEST(VectorAlu, Gfx1250HasHalvesDualsAndScalarFloats) {
  expect_results("gfx1250",
                 {{"v_add_f16 v10.h, v1.l, -v1.h", {0x3C004400}, 0x4200BBBB},
                  {"v_add_nc_u16 v10.l, v1.h, 1", {0x00070000}, 0xAAAA0008},
                  {"v_dual_mov_b32 v1, v2 :: v_dual_add_nc_u32 v10, v1, v2", {3, 4}, 7},
                  {"v_cvt_f32_fp8 v10, v1 byte_sel:3", {0x40000000}, bits(2)},
                  {"v_dot4_i32_iu8 v10, v1, v1, 300 neg_lo:[1,0,0]", {0xFF}, 45},
                  {"v_maximum_f32 v10, v1, 1.0", {0x7FC00000}, 0x7FC00000},
                  {"v_mul_f64 v[10:11], lit64(0x1234), 1.0", {}, 0x1234},
                  {"s_mov_b32 m0, 1\nv_movrels_b32 v10, v1", {4, 5}, 5},
                  {"s_cvt_f32_i32 s4, -3\ns_fmac_f32 s4, s4, 2.0\nv_mov_b32 v10, s4", {}, bits(-9)},
                  {"s_cmp_nge_f32 1.0, 2.0\ns_cselect_b32 s4, 8, 9\nv_mov_b32 v10, s4", {}, 8}});
}

TEST(VectorAlu, ScaledConversionsPickTheirBytes) {
  expect_results(
      "gfx950",
      {{"v_cvt_scalef32_pk_f16_fp4 v10, v1, 2.0 op_sel:[0,1,0]", {0x00F10000}, 0xCA003C00},
       // 2.5 ties to 2, and -50 saturates at -6.
       {"v_cvt_scalef32_pk_fp4_f32 v10, v1, v2, 2.0 op_sel:[0,0,1,0]",
        {bits(5), bits(-100)},
        0xAAAAF4BB},
       {"v_cvt_scalef32_f32_fp8 v10, v1, 0.5 op_sel:[1,1,0]", {0x44000000}, bits(1.5)},
       {"v_cvt_scalef32_f16_bf8 v10, v1, 1.0 op_sel:[1,0,0]", {0x4200}, 0xAAAA4200},
       // Element 5 straddles two registers.
       {"v_cvt_scalef32_pk32_f32_fp6 v[20:51], v[1:6], 1.0\nv_mov_b32 v10, v25",
        {0xC0000000, 7, 0, 0, 0, 0},
        bits(7.5)}});
  const std::string halves = "v_cvt_scalef32_pk8_fp4_f16 v10, v[1:4], 1.0";
  expect_results(
      "gfx1250",
      {{halves, {0x3C003800, 0x40003E00, 0x44004200, 0x80004600}, 0x87654321},
       {"v_cvt_scale_pk8_f32_fp8 v[4:11], v[1:2], v3", {0, 0x00C40000, 129}, bits(-12)}});
}

TEST(VectorAlu, ModeSaturatesAnInfinityToFp8) {
  const std::string saturate = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1\n";
  const std::string convert = "v_cvt_pk_fp8_f32 v10, v1, v2";
  const Words inputs{0xFF800000, bits(1000)};
  expect_results("gfx950",
                 {{convert, inputs, 0xAAAA7FFF}, {saturate + convert, inputs, 0xAAAA7EFE}});
}

TEST(VectorAlu, SegmentsOfTwoOverPiAddUpToIt) {
  const auto segment = [](const std::string& angle, int index) {
    const std::string code = "v_trig_preop_f64 v[2:3], " + angle + ", " + std::to_string(index);
    const std::uint64_t high = lanes_after("gfx942", code + "\nv_mov_b32 v10, v3")[0];
    return std::bit_cast<double>(high << 32 |
                                 lanes_after("gfx942", code + "\nv_mov_b32 v10, v2")[0]);
  };
  EXPECT_EQ(segment("1.0", 0) + segment("1.0", 1), 2 * std::numbers::inv_pi);
  // 2^107 is 53 binades past the first angle for which leading bits are skipped.
  EXPECT_EQ(segment("0x46A00000", 0), segment("1.0", 1));
}

TEST(VectorAlu, Gfx1250MovesWithinGroupsAndKnowsOlderNames) {
  expect_results("gfx1250",
                 {{"v_permlane_bcast_b32 v10, v0, 6, 4", {}, 6},
                  {"v_permlane_up_b32 v10, v0, 1, 4", {}, 4},
                  {"v_permlane_up_b32 v10, v0, 2, 4", {}, 5},
                  {"v_permlane_down_b32 v10, v0, 2, 4", {}, 7},
                  {"v_permlane_xor_b32 v10, v0, 4, 4", {}, 1},
                  {"v_permlane_xor_b32 v10, v0, 8, 4", {}, 5},
                  {"v_permlane_idx_gen_b32 v10, 3, 4", {}, 28},
                  {"v_add_min_i32 v10, v1, 1, 7", {0xFFFFFFF0}, 0xFFFFFFF1},
                  {"v_add_min_i32 v10, v1, 1, 7 clamp", {0xFFFFFFF0}, 0},
                  {"s_bitreplicate_b64_b32 s[4:5], 9\nv_mov_b32 v10, s4", {}, 0xC3},
                  {"s_waitcnt_depctr 0\nv_max_f32 v10, v1, 1.0", {0x7F800001}, bits(1)}});
}

TEST(VectorAlu, ComparisonsClearTheFlagsOfInactiveLanes) {
  const std::string flags = "\ns_mov_b64 exec, -1\nv_mov_b32 v10, vcc_lo";
  expect_results("gfx942",
                 {{"s_mov_b64 exec, 0x3C\nv_cmp_gt_u32 vcc, 5, v0" + flags, {}, 0x1C},
                  {"s_mov_b64 vcc, -1\ns_mov_b64 exec, 0\nv_cmp_eq_u32 vcc, v0, v0" + flags, {}, 0},
                  {"v_cmp_lt_i32 vcc, v1, v0" + flags, {0xFFFFFFFF}, 0xFFFFFFFF},
                  {"v_cmp_lg_f32 vcc, v1, v1" + flags, {0x7FC00000}, 0},
                  {"v_cmp_neq_f32 vcc, v1, v1" + flags, {0x7FC00000}, 0xFFFFFFFF},
                  {"v_lshlrev_b32 v2, v0, 1\nv_cmp_class_f32 vcc, -v1, v2" + flags, {1}, 1 << 4}});
  expect_results("gfx1250", {{"v_cmpx_gt_u32 6, v0\nv_mov_b32 v10, exec_lo", {}, 0x3F}});
}

TEST(VectorAlu, DppScansAWave) {
  std::string scan = "v_mov_b32 v10, v0\n";
  for (const std::string step : {"row_shr:1", "row_shr:2", "row_shr:4", "row_shr:8",
                                 "row_bcast:15 row_mask:0xa", "row_bcast:31 row_mask:0xc"}) {
    scan += "v_add_u32_dpp v10, v10, v10 " + step + "\n";
  }
  const Words sums = lanes_after("gfx942", scan);
  for (unsigned lane = 0; lane < 64; ++lane) EXPECT_EQ(sums[lane], lane * (lane + 1) / 2);
}

TEST(VectorAlu, LanesExchangeValues) {
  const std::string move = "v_mov_b32_dpp v10, v0 ";
  expect_results("gfx950",
                 {{move + "quad_perm:[0,3,1,2]", {}, 7},
                  {move + "row_ror:7", {}, 14},
                  {move + "row_mirror", {}, 10},
                  {move + "row_shr:6", {}, kOld},
                  {move + "row_shr:6 bound_ctrl:1", {}, 0},
                  {move + "row_shl:1 bank_mask:0xd", {}, kOld},
                  {"s_mov_b64 exec, 0x3F\n" + move + "row_shl:1", {}, kOld},
                  {"v_mov_b32 v1, v0\nv_permlane32_swap_b32 v1, v10", {}, 37},
                  {"v_readlane_b32 s4, v0, 40\nv_writelane_b32 v10, s4, 5", {}, 40},
                  {"s_mov_b64 exec, 0x28\nv_readfirstlane_b32 s4, v0\nv_mov_b32 v10, s4", {}, 3}});
  expect_results("gfx1250", {{move + "dpp8:[7,6,5,4,3,2,1,0]", {}, 2},
                             {move + "row_xmask:9", {}, 12},
                             {"v_permlanex16_b32 v10, v0, 0x900000, 0", {}, 25}});
}

TEST(VectorAlu, WhatIsNotModelledIsUnsupported) {
  for (const std::string code :
       {"v_mul_lo_u32 v10, v0, v0 clamp", "v_add_u32 v10, -v0, v0", "v_add_f32 v10, v0, v0 mul:2",
        "v_mov_b32_dpp v10, v0 row_xmask:1", "v_bitop3_b32 v10, v0, v0, v0",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1\nv_add_f32 v10, v0, v0",
        "s_set_gpr_idx_on 1, gpr_idx(SRC0)\nv_not_b32 v10, v0\ns_set_gpr_idx_off",
        "s_set_gpr_idx_on 60, gpr_idx(SRC0)\nv_mov_b32 v10, v0\ns_set_gpr_idx_off"}) {
    EXPECT_THROW(lanes_after("gfx942", code), UnsupportedError) << code;
  }
}

TEST(VectorAlu, MalformedOperandsAreErrors) {
  for (const std::string code :
       {"v_add_u32 s4, v0, v0", "v_add_u32 v10, v0", "v_add_u32 v10, v0, v0, v0",
        "v_mov_b64 v[10:11], v0", "v_mov_b32_dpp v10, v0 row_shr:16",
        "v_mov_b32_dpp v10, v0 quad_perm:[0,1,2,4]", "v_mov_b32_sdwa v10, v0 src0_sel:BYTE_4",
        "v_add_f32 v10, v0, v0 div:0", "v_mov_b32 v10, off"}) {
    EXPECT_THROW(lanes_after("gfx942", code), InputError) << code;
  }
}

TEST(VectorAlu, ADualInstructionCannotSparePartOfAnOperand) {
  for (const std::string first : {"v2", "v3"}) {
    EXPECT_THROW(
        lanes_after("gfx1250",
                    "v_dual_mov_b32 " + first + ", 0 :: v_dual_add_f64 v[10:11], v[2:3], 1.0",
                    {1, 2, 3}),
        UnsupportedError);
  }
}

TEST(AmdSyntax, CommentsMayStandAnywhere) {
  expect_results("gfx1250", {{"v_mov_b32 /* a */ v10, 1 /* ; */ + 2 // + 4 /*", {}, 3},
                             {"/* v_nop\n*/ v_mov_b32 v10, 5 /**/ /* open\n+ 1 */", {}, 5},
                             {"v_mov_b32 v1 /*v257*/, 6\nv_mov_b32 v10, v1 /*v257*/ ; 7", {8}, 6},
                             {"v_mov_b32 v10," + repeated("/**/", 100'000) + "9", {}, 9}});
}

TEST(AmdSyntax, ADirectiveMayHaveSeveralStrings) {
  expect_results(
      "gfx942",
      {{".data\nstart: .asciz \"a;\", \"/*c\"\nend:\n.text\nv_mov_b32 v10, end - start", {}, 7}});
}

TEST(AmdSyntax, WhatWouldExhaustTheHostIsRefused) {
  const auto nested = [](const std::string& inner) {
    return repeated("(", 600) + inner + repeated(")", 600);
  };
  const auto metadata = [](const std::string& yaml) {
    return ".amdgpu_metadata\n" + yaml + "\n.end_amdgpu_metadata";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {".set x, " + nested("1") + "\nv_mov_b32 v10, " + nested("x"), "nested more than 1000 deep"},
      {".set x, x + 1\nv_mov_b32 v10, x", "defined by itself"},
      {".data\n.zero 1 << 32\n.bss\n.zero 1", "the data takes more than 4 GiB"},
      {metadata(repeated("[", 100'000)), "the metadata is nested more than 200 deep"},
      {metadata("a: &b 1"), "the metadata may not have anchors"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { lanes_after("gfx942", bad.first); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(bad.second)));
  }
  expect_results("gfx942", {{"v_mov_b32 v10, " + nested("1"), {}, 1}});
}

std::string codes_of(const std::string& body) {
  const Report report = run_snippet({.body = body,
                                     .buffers = {zeros<std::uint32_t>("data", 64)},
                                     .arch = "gfx942",
                                     .grid = {2},
                                     .block = {1},
                                     .shared_bytes = 64});
  std::string codes;
  for (const Finding& finding : report.findings) codes += finding.code;
  return codes;
}

TEST(VectorAlu, UninitializedBitsMayMoveButNotBeComputedWith) {
  const std::string load = "ds_read_b32 v1, v0\ns_waitcnt lgkmcnt(0)\nv_lshlrev_b32 v2, 16, v1\n";
  EXPECT_EQ(codes_of(load + "v_add_u16 v3, v2, v2"), "");
  EXPECT_EQ(codes_of(load + "v_cmp_eq_u32 vcc, 0, v2"), "");
  EXPECT_EQ(codes_of(load + "v_add_u32 v3, v2, v2"), "uninitialized-use");
}

TEST(Polling, AFlagInLdsOrdersWhatWasStoredBeforeIt) {
  const auto findings =
      [](const std::string& stores) {
        return run_snippet({.body = R"(v_mov_b32 v1, 0
                                   v_mov_b32 v2, 1
                                   v_readfirstlane_b32 s4, v0
                                   s_mov_b64 exec, 1
                                   s_cmp_eq_u32 s4, 0
                                   s_cbranch_scc1 producer
                                   ds_write_b32 v1, v1
                                   s_waitcnt lgkmcnt(0)
                                   s_barrier
                         again:    ds_read_b32 v3, v1
                                   s_waitcnt lgkmcnt(0)
                                   v_cmp_eq_u32 vcc, 0, v3
                                   s_cbranch_vccnz again
                                   ds_read_b32 v3, v1 offset:4
                                   s_endpgm
                         producer: s_barrier
                                )" + stores,
                            .buffers = {zeros<std::uint32_t>("unused", 1)},
                            .arch = "gfx942",
                            .block = {128},
                            .shared_bytes = 8})
            .findings.size();
      };
  const std::string flag = "ds_write_b32 v1, v2\n";
  const std::string data = "ds_write_b32 v1, v2 offset:4\n";
  EXPECT_EQ(findings(data + flag), 0);
  EXPECT_EQ(findings(flag + data), 1);
}

TEST(CompareAndSwap, ARacingValueMayOnlyBeItsGuess) {
  const auto loading_into = [](const std::string& row) {
    return codes_of(
        "v_mov_b32 v2, 1\nv_mov_b32 v3, 0\nglobal_load_dword v1, v0, s[0:1]\n"
        "s_waitcnt vmcnt(0)\nv_mov_b32 " +
        row + ", v1\nglobal_atomic_cmpswap v0, v[2:3], s[0:1]");
  };
  EXPECT_EQ(loading_into("v3"), "");
  EXPECT_EQ(loading_into("v2"), "data-race");
}

TEST(CompareAndSwap, ItsGuessMayGoThroughTheStack) {
  const auto reloading = [](const std::string& row) {
    Trace trace = to_trace({.body = R"(v_mov_b32 v2, 1
                                       v_mov_b32 v3, 0
                                       s_mov_b32 s4, 0
                                       scratch_store_dword off, v0, s4 offset:8
                                       global_load_dword v1, v0, s[0:1]
                                       s_waitcnt 0
                                       scratch_store_dword off, v1, s4 offset:4
                                       scratch_load_dword )" +
                                    row + R"(, off, s4 offset:4
                                       s_waitcnt 0
                                       global_atomic_cmpswap v0, v[2:3], s[0:1])",
                            .buffers = {zeros<std::uint32_t>("data", 1)},
                            .arch = "gfx942",
                            .grid = {2},
                            .block = {1}});
    std::string text = trace.launches[0].module_text.value_or("");
    trace.launches[0].module_text =
        text.insert(text.find(".end_amdhsa_kernel"), ".amdhsa_private_segment_fixed_size 16\n");
    return error_kinds(run(trace));
  };
  EXPECT_EQ(reloading("v3"), "");
  EXPECT_EQ(reloading("v2"), "race");
}

}  // namespace
}  // namespace gpusim::test
