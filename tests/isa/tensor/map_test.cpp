// Tensor maps and swizzles on the host.
#include <gtest/gtest.h>

#include <bit>
#include <functional>

#include "gpusim/layout/swizzle.h"
#include "gpusim/tensor_map.h"
#include "sim/isa/tensor_map/encode.h"
#include "tests/isa/tensor/recordings.h"

namespace gpusim::test {
namespace {

static_assert(swizzle_address(Swizzle::k128B, 0x1A4) == 0x194);
static_assert(swizzle_address(Swizzle::k32B, 0x1A4) == 0x1B4);
static_assert(swizzle_address(Swizzle::kNone, 0x1A4) == 0x1A4);

TEST(Swizzle, PermutesEachSpanAndRepeatsWithItsPeriod) {
  for (const Swizzle mode : {Swizzle::kNone, Swizzle::k32B, Swizzle::k64B, Swizzle::k128B}) {
    for (std::uint32_t address = 0; address < 1024; ++address) {
      const std::uint32_t moved = swizzle_address(mode, address);
      ASSERT_EQ(swizzle_address(mode, moved), address);
      ASSERT_EQ(moved / swizzle_span(mode), address / swizzle_span(mode));
      ASSERT_EQ(swizzle_address(mode, address + swizzle_period(mode)),
                moved + swizzle_period(mode));
      ASSERT_EQ(swizzle_address(mode, address + 3 * 128, 3), moved + 3 * 128);
    }
  }
}

TEST(TensorMap, IsJudgedAndEncodedAsByTheDriver) {
  for (const char* file : {"verdicts.jsonl", "encodings.jsonl"}) {
    for (const RecordedMap& map : recorded_maps(file)) {
      const auto rejection = validate_tensor_map(map.spec);
      ASSERT_EQ(!rejection, map.accepted) << map.line << (rejection ? rejection->message() : "");
      if (!map.words) continue;
      ASSERT_EQ(std::bit_cast<MapWords>(tensor_map::encode(map.spec)), *map.words) << map.line;
    }
  }
}

/// What is said of a legal map after `change`.
std::string rejection_after(const std::function<void(TensorMapSpec&)>& change) {
  TensorMapSpec spec{
      .dtype = TensorType::kF16, .dims = {100, 8, 4}, .strides = {256, 2048}, .box = {64, 8, 2}};
  change(spec);
  const auto rejection = validate_tensor_map(spec);
  return rejection ? rejection->message() : "accepted";
}

TEST(TensorMap, RejectionNamesFieldValueRuleAndNearest) {
  EXPECT_EQ(rejection_after([](auto&) {}), "accepted");
  EXPECT_EQ(rejection_after([](auto& spec) { spec.strides[0] = 200; }),
            "strides[0] is 200, but must be a multiple of 16; the nearest legal value is 208");
  EXPECT_EQ(rejection_after([](auto& spec) { spec.dims[2] = 0; }),
            "dims[2] is 0, but must be from 1 to 4294967296; the nearest legal value is 1");
  EXPECT_EQ(rejection_after([](auto& spec) { spec.swizzle = Swizzle::k64B; }),
            "box[0] is 64, but must be from 8 to 32, so that a row of f16 is a multiple of 16 "
            "bytes and fits the 64B swizzle; the nearest legal value is 32");
  EXPECT_EQ(rejection_after([](auto& spec) {
              spec.box = {256, 256, 256};
            }),
            "box is [256, 256, 256], but must make a box of at most 233472 bytes, not 33554432; "
            "the nearest legal value is [256, 256, 1]");
  EXPECT_EQ(rejection_after([](auto& spec) {
              spec.im2col = {{2}, {-7}, 64, 16};
            }),
            "im2col.upper[0] is -7, but must exceed im2col.lower[0] - dims[1], or the bounding box "
            "is empty; the nearest legal value is -5");
}

TEST(TensorMap, MalformedSpecIsRejectedBeforeItIsRead) {
  EXPECT_EQ(rejection_after([](auto& spec) { spec.box.clear(); }),
            "the length of box is 0, but must be 3; the nearest legal value is 3");
  EXPECT_EQ(rejection_after([](auto& spec) { spec.element_strides = {1}; }),
            "the length of element_strides is 1, but must be 3; the nearest legal value is 3");
  EXPECT_EQ(rejection_after([](auto& spec) { spec.dtype = static_cast<TensorType>(16); }),
            "dtype is 16, but must be from 0 to 15; the nearest legal value is 15");
}

}  // namespace
}  // namespace gpusim::test
