// What buffers start with, and how they are compared. The random bits were worked out with NumPy.
#include <gmock/gmock.h>

#include "sim/core/base/splitmix.h"
#include "sim/formats/trace/elements.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using testing::ElementsAre;

class Buffers : public TraceFiles {
 protected:
  Report run_buffer(const std::string& dtype, const std::string& shape, const std::string& keys,
                    unsigned threads = 1) const {
    return run_trace(
        "[buffers.a]\ndtype = '" + dtype + "'\nshape = [" + shape + "]\n" + keys + kIdleLaunch,
        {.threads = threads});
  }

  /// The bits of each element.
  std::vector<std::uint64_t> initial(const std::string& dtype, int count, const std::string& init,
                                     unsigned threads = 1) const {
    const BufferContents buffer =
        run_buffer(dtype, std::to_string(count), "init = " + init, threads).buffer("a");
    std::vector<std::uint64_t> bits(count);
    for (int i = 0; i < count; ++i) {
      bits[i] = load_element(buffer.dtype, &buffer.bytes[i * (buffer.bytes.size() / count)]);
    }
    return bits;
  }

  bool matches(const std::string& dtype, const std::string& got, const std::string& want,
               const std::string& tolerance = "") const {
    return run_buffer(dtype, "1", "init = [" + got + "]\nexpect = [" + want + "]\n" + tolerance)
        .clean();
  }
};

TEST_F(Buffers, StartAsZerosOrAsTheFiller) {
  EXPECT_THAT(run_buffer("u16", "2", "").buffer("a").as<std::uint16_t>(), ElementsAre(0, 0));
  EXPECT_THAT(initial("f32", 1, "'zeros'"), ElementsAre(0));
  EXPECT_THAT(initial("u16", 2, "'uninitialized'"), ElementsAre(0xCDCD, 0xCDCD));
}

TEST_F(Buffers, IotaWrapsIntegersAndRoundsFloats) {
  EXPECT_EQ(initial("i8", 258, "'iota'")[257], 1);
  EXPECT_THAT(initial("f32", 3, "'iota'"), ElementsAre(0, 0x3F800000, 0x40000000));
  const std::vector<std::uint64_t> halves = initial("f16", 2052, "'iota'");
  EXPECT_EQ(halves[2049], 0x6800);
  EXPECT_EQ(halves[2051], 0x6802);
}

TEST_F(Buffers, RandomFollowsSplitMix64) {
  EXPECT_THAT(initial("u8", 3, "{ random = 1 }"), ElementsAre(0xC1, 0x67, 0x5E));
  EXPECT_THAT(initial("i16", 3, "{ random = 1 }"), ElementsAre(0x5CC1, 0xEC67, 0x555E));
  EXPECT_THAT(initial("u32", 3, "{ random = 1 }"), ElementsAre(0x89025CC1, 0x658EEC67, 0xFB32555E));
  EXPECT_THAT(initial("u64", 3, "{ random = 1 }"),
              ElementsAre(0x910A2DEC89025CC1, 0xBEEB8DA1658EEC67, 0xF893A2EEFB32555E));
  EXPECT_THAT(initial("f16", 3, "{ random = 1 }"), ElementsAre(0x3043, 0x37DD, 0x3B89));
  EXPECT_THAT(initial("bf16", 3, "{ random = 1 }"), ElementsAre(0x3E08, 0x3EFC, 0x3F71));
  EXPECT_THAT(initial("f32", 3, "{ random = 1 }"), ElementsAre(0x3E085168, 0x3EFBAE34, 0x3F712744));
  EXPECT_THAT(initial("f64", 3, "{ random = 1 }"),
              ElementsAre(0x3FC10A2D00000000, 0x3FDF75C680000000, 0x3FEE24E880000000));
  EXPECT_THAT(initial("e4m3", 3, "{ random = 1 }"), ElementsAre(0x21, 0x30, 0x37));
  EXPECT_THAT(initial("e5m2", 3, "{ random = 1 }"), ElementsAre(0x30, 0x38, 0x3C));
}

TEST_F(Buffers, RandomWithBoundsGivesIntegers) {
  const std::string range = "{ random = 1, min = -4, max = 4 }";
  EXPECT_THAT(initial("i8", 3, range), ElementsAre(0x1, 0x3, 0xFF));
  EXPECT_THAT(initial("f16", 3, range), ElementsAre(0x3C00, 0x4200, 0xBC00));
  EXPECT_THAT(
      initial("i64", 1, "{ random = 1, min = -9223372036854775808, max = 9223372036854775807 }"),
      ElementsAre(0x110A2DEC89025CC1));
}

TEST_F(Buffers, ThreadsShareALargeFillWithoutSeams) {
  const std::vector<std::uint64_t> bits = initial("u32", 800'003, "{ random = 5 }", 3);
  for (std::size_t i = 0; i < bits.size(); ++i) {
    ASSERT_EQ(bits[i], splitmix64(5, i) & 0xFFFFFFFF) << i;
  }
}

TEST_F(Buffers, ListsAreConverted) {
  EXPECT_THAT(initial("u8", 3, "[255, -1, 2.0]"), ElementsAre(255, 255, 2));
  EXPECT_THAT(initial("f32", 5, "[-2, 0.1, -0.0, inf, nan]"),
              ElementsAre(0xC0000000, 0x3DCCCCCD, 0x80000000, 0x7F800000, 0x7FC00000));
  EXPECT_THAT(initial("e4m3", 2, "[448, nan]"), ElementsAre(0x7E, 0x7F));
}

TEST_F(Buffers, NpyFilesOfEveryVersionAreRead) {
  for (const int version : {1, 2, 3}) {
    scratch.write("a.npy",
                  npy_bytes("{'descr': '<u2', 'fortran_order': False, 'shape': (1, 2), }\n",
                            "\1\2\3\4", version));
    EXPECT_THAT(initial("bf16", 2, "'a.npy'"), ElementsAre(0x0201, 0x0403));
  }
}

TEST_F(Buffers, PointersAreStoredAfterInit) {
  const auto words = initial(
      "u64", 3,
      "'iota'\npointers = [{ at = 0, buffer = 'a' }, { at = 16, buffer = 'a', offset = 24 }]");
  EXPECT_NE(words[0], 0);
  EXPECT_EQ(words[0] % 256, 0);
  EXPECT_THAT(words, ElementsAre(words[0], 1, words[0] + 24));
}

TEST_F(Buffers, ComparisonIsBitForBitByDefault) {
  EXPECT_TRUE(matches("f32", "nan", "nan"));
  EXPECT_FALSE(matches("f32", "inf", "nan"));
  EXPECT_FALSE(matches("f32", "0.0", "-0.0"));
}

TEST_F(Buffers, ToleranceScalesWithTheExpectedValue) {
  EXPECT_TRUE(matches("f32", "1", "2", "rtol = 0.5"));
  EXPECT_FALSE(matches("f32", "2", "1", "rtol = 0.5"));
  EXPECT_TRUE(matches("f32", "2", "1", "rtol = 0.5\natol = 0.5"));
  EXPECT_TRUE(matches("i8", "-1", "1", "atol = 2"));
  EXPECT_FALSE(matches("u8", "255", "1", "atol = 2"));
  EXPECT_FALSE(matches("i64", "9007199254740993", "9007199254740992", "atol = 0"));
}

TEST_F(Buffers, ToleranceAcceptsNanOnlyForNanAndInfinityOnlyForItself) {
  scratch.write("nan.npy",
                npy_bytes("{'descr': '<f2', 'fortran_order': False, 'shape': ()}", "\xFF\x7F"));
  EXPECT_FALSE(run_buffer("f16", "1", "init = 'nan.npy'\nexpect = [nan]").clean());
  EXPECT_TRUE(run_buffer("f16", "1", "init = 'nan.npy'\nexpect = [nan]\natol = 0").clean());
  EXPECT_FALSE(matches("f16", "nan", "1", "atol = 9"));
  EXPECT_TRUE(matches("f16", "inf", "inf", "rtol = 1"));
  EXPECT_FALSE(matches("f16", "1", "inf", "rtol = 1"));
}

TEST_F(Buffers, AMismatchCountsAllAndShowsTheFirst) {
  std::string data(300 * 400, '\0');
  data.replace(299 * 400 + 7, 20, 20, '\x09');
  scratch.write("a.npy",
                npy_bytes("{'descr': '|u1', 'fortran_order': False, 'shape': (300, 400)}", data));
  const Report report = run_buffer("u8", "300, 400", "expect = 'a.npy'");
  ASSERT_EQ(report.mismatches.size(), 1);
  const Mismatch& mismatch = report.mismatches[0];
  EXPECT_EQ(mismatch.differing, 20);
  ASSERT_EQ(mismatch.first.size(), 8);
  EXPECT_THAT(mismatch.first[0].index, ElementsAre(299, 7));
  EXPECT_EQ(mismatch.first[0].got, 0);
  EXPECT_EQ(mismatch.first[0].want, 9);
}

}  // namespace
}  // namespace gpusim::test
