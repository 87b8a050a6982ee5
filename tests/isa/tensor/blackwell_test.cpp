// Blackwell's tensor copies. The fuzzer's families compare the legal ones with ref/ at large; these
// pin each rule to numbers, and cover the refusals.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "gpusim/error.h"
#include "sim/isa/tensor_map/descriptor.h"
#include "sim/isa/tensor_map/encode.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace blackwell {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Bytes8 = std::vector<std::uint8_t>;

constexpr std::uint8_t kUntouched = 0xEE;
constexpr std::uint32_t kRoom = 16384;

/// Byte i of %tensor is i % 251. The tile starts out as kUntouched, or for a store as the tensor
/// does, and ends up in %image.
Snippet copying(const TensorMapSpec& spec, const std::string& instruction, std::uint32_t bytes = 0,
                const std::string& arch = "sm_100a") {
  Bytes8 tensor(kRoom);
  for (std::size_t i = 0; i < tensor.size(); ++i) tensor[i] = i % 251;
  const bool stores = instruction.find("bulk_group") != std::string::npos;
  const std::string body = fmt::format(R"(mbarrier.init.shared.b64 [bar], 1; fence.proxy.async;
      mbarrier.arrive.expect_tx.shared.b64 _, [bar], {0};
      cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%image], {0}, [bar];
      filled: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra filled;
      {1};
      mbarrier.arrive.expect_tx.shared.b64 _, [bar], {2};
      landed: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 1; @!%p0 bra landed;
      cp.async.bulk.global.shared::cta.bulk_group [%image], [tile], {0};
      cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                                       kRoom, instruction, bytes);
  const Bytes8 untouched(kRoom, kUntouched);
  return {.body = body,
          .buffers = {holding("tensor", stores ? untouched : tensor),
                      holding("image", stores ? tensor : untouched)},
          .tensor_maps = {{"map", "tensor", spec}},
          .declarations = fmt::format(".shared .align 1024 .b8 tile[{}]; .shared .b64 bar;", kRoom),
          .arch = arch,
          .block = {1}};
}

std::string load(std::string_view modifiers, std::string_view start, std::string_view more = "") {
  return fmt::format(
      "cp.async.bulk.tensor.{}.global.mbarrier::complete_tx::bytes [tile], [%map, {{{}}}], [bar]{}",
      modifiers, start, more);
}

std::string store(std::string_view modifiers, std::string_view start) {
  return fmt::format("cp.async.bulk.tensor.{}.global.shared::cta.bulk_group [%map, {{{}}}], [tile]",
                     modifiers, start);
}

/// `count` bytes of a buffer, `step` apart.
Bytes8 sample(const Report& report, const char* buffer, std::size_t first, std::size_t step,
              std::size_t count) {
  EXPECT_EQ(error_kinds(report), "") << to_text(report);
  const Bytes8 all = report.buffer(buffer).as<std::uint8_t>();
  Bytes8 some;
  for (std::size_t i = 0; i < count; ++i) some.push_back(all.at(first + i * step));
  return some;
}

std::string refusal(const Snippet& snippet) {
  const Report report = run_snippet(snippet);
  EXPECT_EQ(error_kinds(report), "tensor-map") << to_text(report);
  return report.findings.empty() ? "" : report.findings.back().message;
}

TEST(BlackwellSwizzle, HasTheManualsTables) {
  const auto chunks = [](Swizzle mode, std::uint32_t line) {
    std::vector<std::uint32_t> moved;
    for (std::uint32_t chunk = 0; chunk < 8; ++chunk)
      moved.push_back(swizzle_address(mode, 128 * line + 16 * chunk) % 128 / 16);
    return moved;
  };
  EXPECT_THAT(chunks(Swizzle::k128BAtom32B, 1), ElementsAre(2, 3, 0, 1, 6, 7, 4, 5));
  EXPECT_THAT(chunks(Swizzle::k128BAtom32B, 7), ElementsAre(6, 7, 4, 5, 2, 3, 0, 1));
  EXPECT_THAT(chunks(Swizzle::k128BAtom64B, 3), ElementsAre(4, 5, 6, 7, 0, 1, 2, 3));
  static_assert(swizzle_address(Swizzle::k128BAtom32B, 0x1A4) == 0x1C4);
  static_assert(swizzle_period(Swizzle::k128BAtom32B) == 512);
  static_assert(swizzle_period(Swizzle::k128BAtom64B) == 256);
}

TEST(BlackwellSwizzle, WarnsThatTheFlipIsUnconfirmed) {
  const TensorMapSpec spec{
      .dims = {128, 2}, .strides = {128}, .box = {128, 2}, .swizzle = Swizzle::k128BAtom32BFlip8B};
  const Report report = run_snippet(copying(spec, load("2d.shared::cta", "0, 0"), 256));
  EXPECT_THAT(sample(report, "image", 128, 8, 6), ElementsAre(168, 160, 184, 176, 136, 128));
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].code, "unverified-rule");
}

const TensorMapSpec kRows{.dims = {48, 5}, .strides = {48}, .box = {16, 1}};

TEST(FourRows, AreGatheredWithZerosOutside) {
  const Report report =
      run_snippet(copying(kRows, load("2d.tile::gather4.shared::cta", "16, 3, -1, 0, 5"), 64));
  EXPECT_THAT(sample(report, "image", 1, 16, 5), ElementsAre(161, 0, 17, 0, kUntouched));
}

TEST(FourRows, GetAWarningIfOneIsStoredTwice) {
  const auto findings = [](const std::string& coordinates) {
    return run_snippet(copying(kRows, store("2d.tile::scatter4", coordinates))).findings;
  };
  EXPECT_THAT(findings("16, 3, 1, 0, 1").at(0).message, HasSubstr("names row 1 twice"));
  EXPECT_TRUE(findings("16, 3, 5, 0, 5").empty());
}

TEST(FourRows, AreScatteredUnlessPastTheEnd) {
  const Report report = run_snippet(copying(kRows, store("2d.tile::scatter4", "16, 3, 5, 0, 1")));
  EXPECT_THAT(sample(report, "tensor", 16, 48, 6),
              ElementsAre(32, 48, kUntouched, 0, kUntouched, kUntouched));
}

TEST(FourRows, FaultAsOnAGpu) {
  EXPECT_THAT(refusal(copying(kRows, store("2d.tile::scatter4", "0, 0, 1, 2, -3"))),
              HasSubstr("coordinate 4 is -3"));
  EXPECT_THAT(refusal(copying(kRows, load("2d.tile::gather4.shared::cta", "8, 0, 1, 2, 3"))),
              HasSubstr("16-byte boundary"));
  TensorMapSpec tall = kRows;
  tall.box[1] = 4;
  EXPECT_THAT(refusal(copying(tall, load("2d.tile::gather4.shared::cta", "0, 0, 1, 2, 3"))),
              HasSubstr("one row high"));
}

TensorMapSpec packed(TensorType type) { return {.dtype = type, .dims = {256}, .box = {128}}; }

TEST(PackedTypes, LoadsCountPackedBytesAndSkipThePadding) {
  const auto tile = [](TensorType type, std::uint32_t bytes) {
    return sample(run_snippet(copying(packed(type), load("1d.shared::cta", "128"), bytes)), "image",
                  0, 4, 6);
  };
  EXPECT_THAT(tile(TensorType::kB4x16, 64), ElementsAre(64, 68, 72, 76, 80, 84));
  EXPECT_THAT(tile(TensorType::kB4x16P64, 64), ElementsAre(64, 68, kUntouched, kUntouched, 72, 76));
  EXPECT_THAT(tile(TensorType::kB6x16P32, 96), ElementsAre(96, 100, 104, kUntouched, 108, 112));
}

TEST(PackedTypes, AStoreTakesSixBitsOfEachByte) {
  const Report report = run_snippet(copying(packed(TensorType::kB6x16P32), store("1d", "0")));
  // Elements 124 to 127 are 0x3C to 0x3F.
  EXPECT_THAT(sample(report, "tensor", 93, 1, 4), ElementsAre(0x7C, 0xEF, 0xFF, kUntouched));
}

TEST(PackedTypes, AStoreReadsAllSixteenBytes) {
  const std::string body = store("1d", "0") + "; st.shared.u8 [tile + 15], 1; fence.proxy.async";
  EXPECT_EQ(error_kinds(run_snippet(copying(packed(TensorType::kB6x16P32), body))), "async-hazard");
}

TEST(PackedTypes, HaveRulesOfTheirOwn) {
  const TensorMapSpec padded = packed(TensorType::kB4x16P64);
  EXPECT_THAT(refusal(copying(padded, store("1d", "0"))), HasSubstr("serves only loads"));
  EXPECT_THAT(refusal(copying(padded, load("1d.shared::cta", "64"))), HasSubstr("multiple of 128"));
  EXPECT_THAT(refusal(copying(padded, load("1d.shared::cluster", "0"), 64, "sm_120a")),
              HasSubstr("needs a load into .shared::cta"));
  EXPECT_THAT(refusal(copying(padded, load("1d.shared::cta", "0"), 64, "sm_90a")),
              HasSubstr("before sm_100"));
  const std::string half_row = store("1d", "64");
  EXPECT_THAT(refusal(copying(packed(TensorType::kB6x16P32), half_row)),
              HasSubstr("multiple of 128"));
  EXPECT_EQ(
      error_kinds(run_snippet(copying(packed(TensorType::kB6x16P32), half_row, 0, "sm_103a"))), "");
}

/// Pixel p of the tensor starts with the byte 16 p % 251. There are two rows of three in an image.
TensorMapSpec images(Im2colWide wide) {
  return {.dims = {16, 3, 2, 100},
          .strides = {16, 48, 96},
          .im2col = Im2colSpec{{-1}, {0}, 16, 4, wide},
          .swizzle = Swizzle::k64B};
}

Bytes8 first_bytes_of_rows(const Report& report, std::uint32_t first, std::uint32_t count) {
  Bytes8 bytes;
  for (std::uint32_t row = first; row < first + count; ++row)
    bytes.push_back(sample(report, "image", swizzle_address(Swizzle::k64B, 64 * row), 1, 1)[0]);
  return bytes;
}

TEST(WideIm2col, StaysInItsRowAndEndsWithTheHalo) {
  const Report report = run_snippet(copying(
      images(Im2colWide::kW), load("4d.im2col::w.shared::cta", "0, 1, 1, 0", ", {2, 0}"), 96));
  EXPECT_THAT(first_bytes_of_rows(report, 0, 7), ElementsAre(64, 80, 0, 144, 160, 176, kUntouched));
  EXPECT_EQ(report.findings.at(0).code, "unverified-rule");
}

TEST(WideIm2col, HasAHaloAfterEvery32Of128Pixels) {
  const Report report = run_snippet(
      copying(images(Im2colWide::kW128),
              load("4d.im2col::w::128.shared::cta", "0, 0, 0, 0", ", {2, 0}"), 136 * 16));
  EXPECT_THAT(first_bytes_of_rows(report, 32, 4), ElementsAre(15, 31, 15, 31));
}

TEST(WideIm2col, NeedsItsOwnKindOfMapAndOperandsInRange) {
  const TensorMapSpec spec = images(Im2colWide::kW);
  EXPECT_THAT(refusal(copying(spec, load("4d.im2col.shared::cta", "0, 0, 0, 0", ", {0, 0}"))),
              HasSubstr("but this is an im2col::w one"));
  EXPECT_THAT(refusal(copying(spec, load("4d.im2col::w.shared::cta", "0, 0, 0, 0", ", {0, 32}"))),
              HasSubstr("wOffset is 32"));
}

TEST(BlackwellDriver, JudgesTheNewArguments) {
  const auto field = [](const TensorMapSpec& spec, std::string_view arch = "sm_100a") {
    return validate_tensor_map(spec, arch).value_or(TensorMapRejection{}).field;
  };
  constexpr TensorType kPadded = TensorType::kB4x16P64;
  EXPECT_EQ(field(packed(kPadded)), "");
  EXPECT_EQ(field(packed(kPadded), "sm_90a"), "dtype");
  EXPECT_EQ(field({.dtype = kPadded, .dims = {192}, .box = {128}}), "dims[0]");
  EXPECT_EQ(field({.dtype = kPadded, .dims = {256}, .box = {64}}), "box[0]");
  EXPECT_EQ(field({.dtype = kPadded, .dims = {128, 2}, .strides = {80}, .box = {128, 1}}),
            "strides[0]");
  EXPECT_EQ(
      field({.dtype = kPadded, .dims = {128}, .box = {128}, .swizzle = Swizzle::k128BAtom64B}),
      "swizzle");
  EXPECT_EQ(field({.dtype = TensorType::kB4x16, .dims = {33}, .box = {32}}), "dims[0]");
  EXPECT_EQ(
      field({.dtype = TensorType::kB4x16, .dims = {256}, .box = {256}, .swizzle = Swizzle::k64B}),
      "box[0]");
  EXPECT_EQ(field({.dims = {128}, .box = {128}, .swizzle = Swizzle::k128BAtom32B}, "sm_90"),
            "swizzle");
  TensorMapSpec wide = images(Im2colWide::kW);
  wide.im2col->lower = {-32768};
  EXPECT_EQ(field(wide), "");
  EXPECT_EQ(field(wide, "sm_90a"), "im2col.wide");
  wide.swizzle = Swizzle::kNone;
  EXPECT_EQ(field(wide), "swizzle");
}

// The constants are those in the machine code of ptxas 13.0 for sm_100a.
TEST(BlackwellMapFields, LieWherePtxasPutsThem) {
  using tensor_map::Field;
  const auto word_after = [](std::uint32_t before, Field field, std::uint64_t value) {
    std::array<std::uint32_t, 32> words{0, 0, before};
    tensor_map::replace(reinterpret_cast<std::byte*>(words.data()), field, 0, value);
    return words[2];
  };
  EXPECT_EQ(word_after(0, Field::kElementType, 13), 0x580);
  EXPECT_EQ(word_after(0, Field::kElementType, 15), 0x680);
  EXPECT_EQ(word_after(~0U, Field::kAtomicity, 2), ~0x280000U);
  EXPECT_EQ(word_after(~0U, Field::kBlackwellSwizzle, 2), ~0x402000U);
}

TEST(BlackwellMapFields, NeedTheirTargets) {
  const auto edit = [](std::string_view field, int value, const char* arch) {
    return run_snippet(
        copying(kRows, fmt::format("tensormap.replace.tile.{}.b1024.b32 [%map], {}", field, value),
                0, arch));
  };
  EXPECT_THROW(edit("swizzle_atomicity", 1, "sm_90a"), InputError);
  EXPECT_THROW(edit("swizzle_atomicity", 4, "sm_100a"), InputError);
  EXPECT_THROW(edit("swizzle_mode", 4, "sm_100a"), InputError);
  EXPECT_THROW(edit("swizzle_mode", 4, "sm_103a"), UnsupportedError);
}

/// Each of four blocks loads a row for itself, and names its pair's even block's mbarrier by
/// clearing bit 24, as CUTLASS does. Then it reads the row.
Report pair_load(std::string_view group, std::string_view after_wait,
                 std::uint32_t rank_mask = ~(1U << 24)) {
  Snippet snippet = copying(kRows, "");
  snippet.body =
      fmt::format(R"(mov.u32 %r0, %cluster_ctarank; and.b32 %r1, %r0, 1; setp.eq.u32 %p1, %r1, 0;
      mbarrier.init.shared.b64 [bar], 1; fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;
      mov.u32 %r2, bar; and.b32 %r2, %r2, {};
      cp.async.bulk.tensor.2d.{}.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {{0, %r0}}], [%r2];
      @!%p1 bra go_on; mbarrier.arrive.expect_tx.shared.b64 _, [bar], 32;
      wait: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra wait;
      go_on: {}
      ld.shared.u8 %h0, [tile]; mad.wide.u32 %rd0, %r0, 1, %image; st.global.u8 [%rd0], %h0;)",
                  rank_mask, group, after_wait);
  snippet.cluster = snippet.grid = {4};
  return run_snippet(snippet);
}

TEST(PairLoad, CountsOnTheMbarrierThatItNames) {
  constexpr std::string_view kMeet = "barrier.cluster.arrive; barrier.cluster.wait;";
  const Report report = pair_load("cta_group::2", kMeet);
  EXPECT_TRUE(report.findings.empty()) << to_text(report);
  EXPECT_THAT(sample(report, "image", 0, 1, 4), ElementsAre(0, 48, 96, 144));
  EXPECT_THAT(to_text(pair_load("cta_group::1", kMeet)),
              HasSubstr("a copy into block 3 of the cluster names an mbarrier in block 2"));
  EXPECT_THAT(to_text(pair_load("cta_group::2", kMeet, 0xFFFFFF)),
              HasSubstr("a copy into block 3 of the cluster names an mbarrier in block 0"));
}

TEST(PairLoad, IsUnknownToThePeerUntilItHearsOfTheWait) {
  const std::string text = to_text(pair_load("cta_group::2", ""));
  EXPECT_THAT(text, HasSubstr("error[unwaited-copy]"));
  EXPECT_THAT(text, HasSubstr("error[exit-during-copy]: block (1, 0, 0)"));
}

}  // namespace
}  // namespace blackwell
}  // namespace gpusim::test
