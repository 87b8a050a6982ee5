// Matrix products, tensor copies and their descriptors.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "gpusim/tensor_descriptor.h"
#include "sim/core/numeric/float_format.h"
#include "sim/isa/amd/matrix/codes.h"
#include "sim/isa/layout/amd_products.h"
#include "sim/isa/layout/modifiers.h"
#include "tests/helpers/process.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using std::to_string;
using Words = std::vector<std::uint32_t>;

/// One wave runs `body`, with the address of the one buffer in s[2:3].
Report run_wave(const std::string& arch, const std::string& body, const Words& memory) {
  const bool is_gfx9 = arch != "gfx1250";
  Launch launch{
      .module = "k.s", .block = {is_gfx9 ? 64U : 32U}, .shared_bytes = 4096, .args = {"memory"}};
  launch.module_text = ".amdgcn_target \"amdgcn-amd-amdhsa--" + arch + "\"\nk:\n" +
                       (is_gfx9 ? "s_load_dwordx2 s[2:3], s[0:1], 0\ns_waitcnt 0\n"
                                : "s_load_b64 s[2:3], s[0:1], 0\ns_wait_kmcnt 0\n") +
                       body + R"(s_endpgm
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 128
.amdhsa_next_free_sgpr 32
)" + (is_gfx9 ? ".amdhsa_accum_offset 128" : ".amdhsa_wavefront_size32 1") +
                       R"(
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .args: [{.offset: 0, .size: 8, .value_kind: global_buffer}]}
.end_amdgpu_metadata
)";
  return run({.arch = arch, .buffers = {holding("memory", memory)}, .launches = {launch}});
}

std::string codes_in(const Report& report) {
  layout::Words codes;
  for (const Finding& finding : report.findings) codes.push_back(finding.code);
  return layout::join(codes, " ");
}

// Products.

/// -2 to 2 in the small types is written out, so that it does not come from the tables under test.
std::uint64_t encoded(const std::string& type, int value, bool is_fnuz = false) {
  const auto small = [&](unsigned sign, unsigned one, unsigned two) {
    return (value < 0 ? sign : 0) | (value == 0 ? 0 : std::abs(value) == 1 ? one : two);
  };
  if (type == "fp8") return is_fnuz ? small(0x80, 0x40, 0x48) : small(0x80, 0x38, 0x40);
  if (type == "bf8") return is_fnuz ? small(0x80, 0x40, 0x44) : small(0x80, 0x3C, 0x40);
  if (type == "fp6") return small(0x20, 0x08, 0x10);
  if (type == "bf6") return small(0x20, 0x0C, 0x10);
  if (type == "fp4") return small(8, 2, 4);
  if (type[0] == 'i') return value;
  if (type.ends_with("16")) return narrow(type == "f16" ? numeric::kF16 : numeric::kBf16, value);
  return narrow(type == "f64" ? numeric::kF64 : numeric::kF32, value);
}

/// Registers v0 to v127 of each lane, one lane after the other.
struct Registers {
  static constexpr unsigned kPerLane = 128;

  /// Returns the operand's text.
  template <class Bits>
  std::string fill(unsigned first, AmdProduct product, MmaOperand operand, const std::string& type,
                   Bits bits_at) {
    const unsigned bits = std::stoul(type.substr(type.find_first_of("13468")));
    if (operand != MmaOperand::kAccumulator) product.bits = bits;
    const unsigned count = fragment_size(product, operand);
    for (unsigned lane = 0; lane < product.lanes; ++lane) {
      for (unsigned i = 0; i < count; ++i) {
        const std::uint64_t value = bits_at(fragment_element(product, operand, lane, i));
        for (unsigned bit = 0, at = i * bits; bit < bits; ++bit, ++at)
          words[lane * kPerLane + first + at / 32] |= (value >> bit & 1) << at % 32;
      }
    }
    return "v[" + to_string(first) + ":" + to_string(first + count * bits / 32 - 1) + "]";
  }

  /// Loads v4 and up, executes `instruction`, and stores them again.
  Words after(const std::string& arch, const std::string& instruction) const {
    std::string loads = "v_lshlrev_b32 v0, 9, v0\n";
    std::string stores = "\n";
    for (unsigned i = 4; i < kPerLane; i += 4) {
      const std::string data = "v[" + to_string(i) + ":" + to_string(i + 3) + "], ";
      const std::string base = "s[2:3] offset:" + to_string(4 * i) + "\n";
      loads.append("global_load_dwordx4 ").append(data).append("v0, ").append(base);
      stores.append("global_store_dwordx4 v0, ").append(data).append(base);
    }
    loads += arch == "gfx1250" ? "s_wait_loadcnt 0\n" : "s_waitcnt 0\n";
    const Report report = run_wave(arch, loads + instruction + stores, words);
    EXPECT_EQ(error_kinds(report), "") << to_text(report);
    return report.buffer("memory").as<std::uint32_t>();
  }

  Words words = Words(std::size_t{64} * kPerLane);
};

int element(unsigned salt, BlockIndex index) {
  return (salt + index.block * 977 + index.at.row * 131 + index.at.column) * 2654435761U / 7 % 5 -
         2;
}

int dot(const AmdProduct& product, BlockIndex index) {
  int sum = 0;
  for (unsigned k = 0; k < product.shape.k; ++k)
    sum += element(8, {index.block, {index.at.row, k}}) *
           element(24, {index.block, {k, index.at.column}});
  return sum;
}

struct Variant {
  std::string a, b;  ///< The types, where the name does not have them.
  std::string modifiers;
  std::optional<int> constant;  ///< In place of C.
  int sign = 1;                 ///< Of the products.
};

void expect_product(const layout::NamedProduct& named, const std::string& arch, Variant variant) {
  SCOPED_TRACE(named.name + " " + variant.modifiers + " on " + arch);
  const layout::Words parts = layout::split(named.name, "_");
  const bool is_scaled = parts[2].starts_with("scale");
  const std::string& result = parts[is_scaled ? 3 : 2];
  const std::string c = result == "bf16f32" ? "f32" : result;
  const std::string d = result == "bf16f32" ? "bf16" : result;
  if (variant.b.empty()) variant.b = parts.back() == "f8f6f4" ? "fp8" : parts.back();
  if (variant.a.empty())
    variant.a = layout::contains({"fp8", "bf8"}, parts.back()) ? parts.end()[-2] : variant.b;
  if (variant.b == "iu8") variant.modifiers += " neg_lo:[1,1,0]";
  Registers registers;
  const auto fill = [&](unsigned first, MmaOperand operand, const std::string& type) {
    return ", " + registers.fill(first, named.product, operand, type, [&](BlockIndex index) {
      return encoded(type, element(first, index), arch == "gfx942");
    });
  };
  std::string sources = fill(8, MmaOperand::kA, variant.a) + fill(24, MmaOperand::kB, variant.b);
  sources += variant.constant ? ", " + to_string(*variant.constant) + (c == "i32" ? "" : ".0")
                              : fill(40, MmaOperand::kAccumulator, c);
  if (is_scaled) sources += parts[2] == "scale16" ? ", v[4:5], v[6:7]" : ", v4, v6";
  const Words scales_of_2_and_4{0x80808080, 0x80808080, 0x81818181, 0x81818181};
  for (unsigned at = 4; at < registers.words.size(); at += Registers::kPerLane)
    std::copy_n(scales_of_2_and_4.begin(), 4, &registers.words[at]);
  Registers expected = registers;
  const std::string target =
      expected.fill(80, named.product, MmaOperand::kAccumulator, d, [&](BlockIndex index) {
        return encoded(d, variant.sign * (is_scaled ? 8 : 1) * dot(named.product, index) +
                              variant.constant.value_or(element(40, index)));
      });
  EXPECT_TRUE(registers.after(arch, named.name + " " + target + sources + " " +
                                        variant.modifiers) == expected.words);
}

layout::NamedProduct product_named(const std::string& name) {
  const auto all = layout::amd_products();
  return *std::find_if(all.begin(), all.end(), [&](const auto& any) { return any.name == name; });
}

TEST(AmdProducts, EachComputesItsProductOnEachTarget) {
  for (const layout::NamedProduct& named : layout::amd_products()) {
    for (const std::string arch : {"gfx942", "gfx950", "gfx1250"}) {
      if (named.targets.find(arch) == std::string_view::npos) continue;
      expect_product(named, arch, {.constant = arch == "gfx950" ? std::optional(2) : std::nullopt});
    }
  }
}

TEST(AmdProducts, ModifiersPickFormatsAndSigns) {
  expect_product(product_named("v_mfma_f32_32x32x64_f8f6f4"), "gfx950",
                 {"fp6", "fp4", "cbsz:2 blgp:4"});
  expect_product(product_named("v_mfma_scale_f32_16x16x128_f8f6f4"), "gfx950",
                 {"bf8", "bf6", "cbsz:1 blgp:3"});
  expect_product(product_named("v_wmma_f32_16x16x128_f8f6f4"), "gfx1250",
                 {"fp4", "fp8", "matrix_a_fmt:MATRIX_FMT_FP4"});
  expect_product(product_named("v_mfma_f64_16x16x4_f64"), "gfx942",
                 {.modifiers = "neg:[0,1,0]", .sign = -1});
  expect_product(
      product_named("v_wmma_f16_16x16x32_f16"), "gfx1250",
      {.modifiers = "matrix_a_reuse neg_lo:[1,0,0] neg_hi:[1,0,0]", .constant = 1, .sign = -1});
}

TEST(AmdProducts, ClampSaturatesUnsignedProducts) {
  Registers registers;
  std::fill(registers.words.begin(), registers.words.end(), 0x7FFFFFFF);
  const std::string product = "v_wmma_i32_16x16x64_iu8 v[24:31], v[8:15], v[16:23], v[24:31]";
  EXPECT_EQ(registers.after("gfx1250", product)[24],
            0x7FFFFFFFU + 16 * (3 * 255 * 255 + 127 * 127));
  EXPECT_EQ(registers.after("gfx1250", product + " clamp")[24], 0x7FFFFFFFU);
}

TEST(AmdProducts, BroadcastsAreUnsupported) {
  EXPECT_THROW(run_wave("gfx942", "v_mfma_f32_4x4x1f32 v[4:7], v0, v0, 0 cbsz:1\n", {0}),
               UnsupportedError);
}

TEST(AmdProducts, SmallFormatsHaveTheirExtremes) {
  using amd::Coding;
  EXPECT_EQ(codes_of(Coding::kFp8Fnuz)[0x7F], 240);
  EXPECT_EQ(codes_of(Coding::kBf8Fnuz)[0xFF], -57344);
  EXPECT_TRUE(std::isnan(codes_of(Coding::kFp8Fnuz)[0x80]));
  EXPECT_EQ(codes_of(Coding::kFp6)[0x1F], 7.5);
  EXPECT_EQ(codes_of(Coding::kBf6)[0x1F], 28);
  EXPECT_EQ(codes_of(Coding::kFp4)[0xF], -6);
  EXPECT_EQ(codes_of(Coding::kE8m0)[0], 0x1p-127);
}

// Descriptors and copies.

constexpr unsigned kTensorWords = 1024;
constexpr unsigned kLdsWords = 256;

/// The descriptor's global address counts from the buffer's start.
std::string copy(const std::string& name, const DescriptorDwords& dwords) {
  std::string text;
  for (unsigned i = 0; i < dwords.size(); ++i)
    text += "s_mov_b32 s" + to_string(4 + i) + ", " + to_string(dwords[i]) + "\n";
  return text + "s_add_co_u32 s6, s6, s2\ns_add_co_ci_u32 s7, s7, s3\n" + name +
         " s[4:7], s[8:15], s[16:19], s[20:23]\ns_wait_tensorcnt 0\n";
}

/// The tensor's word i holds i + 1. LDS starts with 1001 and up, and is saved after the tensor.
Report run_copy(const std::string& name, const DescriptorDwords& dwords) {
  Words memory(kTensorWords + kLdsWords);
  for (unsigned i = 0; i < memory.size(); ++i)
    memory[i] = i < kTensorWords ? i + 1 : i - kTensorWords + 1001;
  const DescriptorDwords all = encode({.global_address = std::uint64_t{4} * kTensorWords,
                                       .global_size = {kLdsWords},
                                       .global_stride = {1},
                                       .shared_size = {kLdsWords}});
  return run_wave(
      "gfx1250",
      copy("tensor_load_to_lds", all) + copy(name, dwords) + copy("tensor_store_from_lds", all),
      memory);
}

void expect_load(const TensorDescriptor& descriptor, const Words& lds,
                 const std::string& codes = "") {
  const Report report = run_copy("tensor_load_to_lds", encode(descriptor));
  const Words memory = report.buffer("memory").as<std::uint32_t>();
  EXPECT_EQ(codes_in(report), codes) << to_text(report);
  EXPECT_EQ(Words(&memory[kTensorWords], &memory[kTensorWords + lds.size()]), lds);
}

TensorDescriptor two_by_two() {
  return {.global_size = {9, 10}, .global_stride = {10, 1}, .shared_size = {2, 2}};
}

TEST(TensorCopies, FiveDimensionsAreFilledBeyondTheirBounds) {
  expect_load({.global_address = 4,
               .global_size = {2, 1, 1, 2, 1},
               .global_stride = {500, 100, 50, 10, 1},
               .shared_size = {2, 2, 1, 2, 2}},
              {2, 0, 12, 0, 0, 0, 0, 0, 502, 0, 512, 0, 0, 0, 0, 0, 1017});
}

TEST(TensorCopies, PaddingRunsOnAcrossRowsAndKeepsTheGaps) {
  expect_load({.lds_address = 4,
               .global_size = {3, 2},
               .global_stride = {10, 1},
               .shared_size = {3, 3},
               .pad = {{2, 4}}},
              {1001, 1, 2, 0, 11, 1006, 1007, 12, 0, 21, 22, 1012, 1013, 0, 1015});
}

TEST(TensorCopies, IterationAddsBothIncrementsAndWarnsAtTheEdge) {
  TensorDescriptor descriptor = two_by_two();
  descriptor.iterate = {30, 5, 2};
  expect_load(descriptor, {1, 2, 11, 12, 1005, 31, 32, 41, 42, 1010});
  descriptor.global_size[0] = 4;
  expect_load(descriptor, {1, 2, 11, 12, 1005, 31, 32, 0, 0, 1010}, "unverified-rule");
}

TEST(TensorCopies, GatherChecksEachIndex) {
  TensorDescriptor descriptor = two_by_two();
  descriptor.gather = {{7, 3}, 16};
  expect_load(descriptor, {71, 72, 31, 32, 1005});
  descriptor.gather = {{3, 9}, 32};
  expect_load(descriptor, {31, 32, 0, 0, 1005});
  descriptor.gather = {{9, 3}, 32};
  expect_load(descriptor, {0, 0, 31, 32, 1005}, "unverified-rule");
}

TEST(TensorCopies, ANullDescriptorAndAnEmptyTileCopyNothing) {
  TensorDescriptor descriptor = two_by_two();
  descriptor.shared_size = {2, 0};
  expect_load(descriptor, {1001});
  descriptor.atomic_barrier = 0;
  expect_load(descriptor, {1000, 1002}, "unverified-rule");
  descriptor.shared_size = {2, 2};
  descriptor.active = false;
  expect_load(descriptor, {1001});
}

TEST(TensorCopies, ScatterIsClippedAndIgnoresPadding) {
  const DescriptorDwords scatter = encode({.global_size = {3, 2},
                                           .global_stride = {3, 1},
                                           .shared_size = {3, 3},
                                           .pad = {{2, 4}},
                                           .gather = {{{0, 2, 3}}}});
  const Report report = run_copy("tensor_store_from_lds", scatter);
  const Words memory = report.buffer("memory").as<std::uint32_t>();
  EXPECT_EQ(codes_in(report), "");
  EXPECT_EQ(Words(memory.data(), &memory[10]), (Words{1001, 1002, 3, 4, 5, 6, 1004, 1005, 9, 10}));
}

TEST(TensorCopies, BadDescriptorsStopTheRun) {
  const auto kinds = [](unsigned dword, std::uint32_t flipped) {
    DescriptorDwords dwords = encode(two_by_two());
    dwords[dword] ^= flipped;
    return error_kinds(run_copy("tensor_load_to_lds", dwords));
  };
  EXPECT_EQ(kinds(3, 1U << 31), "tensor-map");     // The type.
  EXPECT_EQ(kinds(4, 3), "tensor-map");            // A multicast with no cluster.
  EXPECT_EQ(kinds(1, 1U << 24), "out-of-bounds");  // The LDS address.
  EXPECT_EQ(kinds(8, ~0U), "out-of-bounds");       // A tile of 65533 x 65535 rows.
  EXPECT_EQ(kinds(9, 1U << 20), "out-of-bounds");  // The stride.
}

TEST(LdsBarriers, CountDownReloadAndFollowAsynchronousLoads) {
  // The barrier is for two arrivals, and one lane arrives three times.
  const Report report = run_wave("gfx1250", R"(s_mov_b32 exec_lo, 1
      v_mov_b32 v2, 1
      v_mov_b32 v3, 1
      ds_store_b64 v0, v[2:3] offset:16
      ds_atomic_barrier_arrive_rtn_b64 v[4:5], v0, v[2:3] offset:16
      global_load_async_to_lds_b32 v0, v0, s[2:3]
      ds_atomic_async_barrier_arrive_b64 v0 offset:16
      ds_atomic_barrier_arrive_rtn_b64 v[6:7], v0, v[2:3] offset:16
      s_wait_dscnt 0
      ds_load_b32 v7, v0
      s_wait_dscnt 0
      global_store_b128 v0, v[4:7], s[2:3] offset:4
  )",
                                 {77, 0, 0, 0, 0});
  EXPECT_EQ(codes_in(report), "") << to_text(report);
  EXPECT_EQ(report.buffer("memory").as<std::uint32_t>(), (Words{77, 1, 1, 0xE0000001, 77}));
}

TEST(LdsBarriers, AnArrivalThatNobodySeesIsNoWait) {
  const Report report = run_wave("gfx1250", R"(s_mov_b32 exec_lo, 1
      v_mov_b64 v[2:3], 0
      ds_store_b64 v0, v[2:3] offset:16
      global_load_async_to_lds_b32 v0, v0, s[2:3]
      ds_atomic_async_barrier_arrive_b64 v0 offset:16
      ds_load_b32 v1, v0
      s_wait_dscnt 0
      global_store_b32 v0, v1, s[2:3] offset:4
  )",
                                 {77, 0});
  EXPECT_EQ(error_kinds(report), "async-hazard") << to_text(report);
}

TEST(TensorDescriptors, EncodesWhatTritonAndMlirDo) {
  const DescriptorDwords dwords = encode({.element_bytes = 2,
                                          .global_size = {48, 100},
                                          .global_stride = {128, 1},
                                          .shared_size = {16, 64},
                                          .pad = {{4, 32}}});
  EXPECT_EQ(dwords, (DescriptorDwords{1, 0, 0, 0x80000000, 0x07110000, 0x00640000, 0x00300000,
                                      0x00400000, 0x10, 0x80}));
}

TEST(TensorDescriptors, AnyBitsDecodeAndValidOnesComeBack) {
  std::mt19937 random(1);
  unsigned valid = 0;
  for (unsigned i = 0; i < 2000; ++i) {
    DescriptorDwords dwords{};
    for (std::uint32_t& dword : dwords) dword = random() % 2 == 0 ? random() : random() % 8;
    const TensorDescriptor descriptor = decode(dwords);
    if (!problems_of(descriptor).empty()) continue;
    ++valid;
    const TensorDescriptor again = decode(encode(descriptor));
    ASSERT_EQ(encode(again), encode(descriptor));
    ASSERT_EQ(again.global_size, descriptor.global_size);
    ASSERT_EQ(again.global_stride, descriptor.global_stride);
  }
  EXPECT_GT(valid, 200U);
}

TEST(DescriptorCommand, DrawsAndNamesWhatIsWrong) {
  struct Case {
    std::string arguments;
    int status;
    std::string text;
  };
  const std::string tile = "--dtype f32 --global-size 1,3 --shared-size 2,4 ";
  for (const Case& each : std::vector<Case>{
           {tile + "--pad 2,4", 0, "+0      +0  ###.|\n  1            -     +24  ....|\n"},
           {"--dtype Float16 --global-size 4 --shared-size 4", 0, "element_bytes   2"},
           {"07110000 00640000 00300000 00400000 10 80 0 0", 0, "global_size     [48, 100]"},
           {"40000001 0 0 80000000 0 0 0 0 0 0 0 0", 0, "MLIR 22 swaps the two"},
           {"--json 5 0 0 80000000 0 0 0 0 0 0 0 0", 1, "bits 29:2 of group 0 must be zero"},
           {"1 0 0 0 0 0 0 0 0 0 0 0", 1, "error: type: must be 2, but is 0"},
           {tile + "--pad 2,3", 2, "pad.interval: must be a power of two"},
           {tile + "--global-stride 8", 2, "global_stride: needs as many dimensions"},
           {tile + "--iterate 1,1,257", 2, "iterate.count: must be 1 to 256, but is 257"},
           {tile + "--gather 1,65536 --index-bits 16", 2, "gather.indices: must be 0 to 65535"},
           {tile + "--lds-address -1", 2, "--lds-address: expected a whole number"},
           {"1 2 3", 2, "expected 12 dwords"},
           {"", 2, "--dtype is needed"}}) {
    layout::Words command = layout::split("descriptor " + each.arguments);
    command.insert(command.begin(), built_program("gpusim"));
    const ProcessResult result = run_process(command);
    EXPECT_EQ(result.status, each.status) << each.arguments;
    EXPECT_NE((result.out + result.err).find(each.text), std::string::npos)
        << result.out << result.err;
  }
}

}  // namespace
}  // namespace gpusim::test
