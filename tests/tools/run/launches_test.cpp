// Arguments, and what happens from one launch to the next.
#include <gmock/gmock.h>

#include "sim/isa/tensor_map/encode.h"
#include "tests/helpers/snippet.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Arguments : public TraceFiles {
 protected:
  /// A trace whose kernel copies its second parameter into `out`. `args` are on line 19.
  std::string echo(int size, const std::string& argument) const {
    std::string body = "ld.param.u64 %rd0, [out];";
    for (int at = 0; at < size; ++at) {
      body += "ld.param.u8 %r0, [value+" + std::to_string(at) + "];";
      body += "st.global.u8 [%rd0+" + std::to_string(at) + "], %r0;";
    }
    const std::string alignment = size >= 128 ? "64" : "1";
    scratch.write("echo.ptx", module_with(".param .u64 out, .param .align " + alignment +
                                              " .b8 value[" + std::to_string(size) + "]",
                                          body));
    return R"([buffers.out]
              dtype = "u64"
              shape = [32]
              [buffers.self]
              dtype = "u64"
              shape = [2]
              pointers = [{ at = 0, buffer = "self" }]
              [tensor_maps.map]
              buffer = "self"
              offset = 16
              dims = [2]
              box = [2]
              [[launch]]
              module = "echo.ptx"
              block = [1]

              args = ["out", )" +
           argument + "]";
  }

  std::vector<std::uint64_t> passed(int size, const std::string& argument) {
    const Report report = run_trace(echo(size, argument));
    self = report.buffer("self").as<std::uint64_t>()[0];
    std::vector<std::uint64_t> words = report.buffer("out").as<std::uint64_t>();
    words.resize((size + 7) / 8);
    return words;
  }

  std::vector<std::uint64_t> map_words() const {
    const tensor_map::MapBytes map = tensor_map::encode(
        {.dtype = TensorType::kU64, .address = self + 16, .dims = {2}, .box = {2}});
    return BufferContents{.bytes = map}.as<std::uint64_t>();
  }

  std::string misfit(int size, const std::string& argument) const {
    const std::string message = refusal(echo(size, argument));
    const std::string place = "error: t.toml:19: launch[0].args[1]";
    return message.starts_with(place) ? message.substr(place.size()) : message;
  }

  std::uint64_t self = 0;  ///< The address of that buffer.
};

TEST_F(Arguments, IntegersAreTwosComplement) {
  EXPECT_THAT(passed(1, "255"), ElementsAre(0xFF));
  EXPECT_THAT(passed(2, "-2"), ElementsAre(0xFFFE));
  EXPECT_THAT(passed(4, "-2147483648"), ElementsAre(0x80000000));
  EXPECT_THAT(passed(16, "-1"), ElementsAre(UINT64_MAX, UINT64_MAX));
}

TEST_F(Arguments, FloatsTakeTheParametersSize) {
  EXPECT_THAT(passed(2, "0.5"), ElementsAre(0x3800));
  EXPECT_THAT(passed(4, "-inf"), ElementsAre(0xFF800000));
  EXPECT_THAT(passed(8, "1.0"), ElementsAre(0x3FF0000000000000));
}

TEST_F(Arguments, BuffersAreTheirAddresses) {
  const std::uint64_t start = passed(8, "'self'")[0];
  EXPECT_EQ(start, self);
  EXPECT_THAT(passed(8, "{ buffer = 'self', offset = -4 }"), ElementsAre(start - 4));
}

TEST_F(Arguments, AMapIsItsBytesOrTheAddressOfACopy) {
  const std::vector<std::uint64_t> by_value = passed(128, "'map'");
  EXPECT_EQ(by_value, map_words());
  const std::uint64_t address = passed(8, "'map'")[0];
  EXPECT_NE(address, 0);
  EXPECT_EQ(address % 128, 0);
}

TEST_F(Arguments, StructsAreZeroBetweenTheirFields) {
  const std::vector<std::uint64_t> words = passed(
      192,
      "{ size = 192, fields = [{ at = 0, value = 'map' }, { at = 128, dtype = 'i16', value = -1 }, "
      "{ at = 132, dtype = 'f32', value = 2 }, { at = 144, value = 'self' }, "
      "{ at = 152, value = { buffer = 'self', offset = 8 } }] }");
  std::vector<std::uint64_t> expected = map_words();
  expected.insert(expected.end(), {0x40000000'0000FFFF, 0, self, self + 8, 0, 0, 0, 0});
  EXPECT_EQ(words, expected);
}

TEST_F(Arguments, MustFitTheirParameters) {
  const std::string four = " does not fit parameter 'value', which has 4 bytes";
  EXPECT_EQ(misfit(4, "4294967296"), ": the integer 4294967296" + four);
  EXPECT_EQ(misfit(4, "-2147483649"), ": the integer -2147483649" + four);
  EXPECT_EQ(misfit(4, "1e39"), ": the float 1e+39" + four);
  EXPECT_EQ(misfit(4, "'self'"), ": the address of buffer 'self'" + four);
  EXPECT_EQ(misfit(4, "'map'"), ": tensor map 'map' (128 bytes, or 8 for its address)" + four);
  EXPECT_EQ(misfit(4, "{ size = 8 }"), ": a struct of 8 bytes" + four);
}

TEST_F(Arguments, MustMakeSense) {
  EXPECT_EQ(misfit(8, "'mop'"), ": unknown buffer or tensor map 'mop'; did you mean 'map'?");
  EXPECT_EQ(misfit(8, "true"), ": expected a number, a name or a table");
  EXPECT_EQ(misfit(8, "{ size = 8, fields = [{ at = 0, value = 1 }] }"),
            ".fields[0]: a number in a struct needs a 'dtype'");
  EXPECT_EQ(misfit(8, "{ size = 8, fields = [{ at = 0, value = 'map' }] }"),
            ".fields[0]: 128 bytes at 0 run past the end, which is at 8");
  EXPECT_EQ(misfit(8, "{ size = 8, fields = [{ at = 0, dtype = 'u32', value = 'self' }] }"),
            ".fields[0]: an address is not a u32; leave out 'dtype'");
}

TEST(Launches, GetAFreshCopyOfAMapForEachArgument) {
  Trace trace = to_trace({.body = R"(ld.global.u64 %rd0, [%map];
                                     red.global.xor.b64 [%out], %rd0;
                                     st.global.u64 [%map], 1;)",
                          .buffers = {zeros<std::uint64_t>("out", 2)},
                          .tensor_maps = {{"map", "out", {.dims = {16}, .box = {16}}}},
                          .block = {1}});
  EXPECT_NE(run(trace).buffer("out").as<std::uint64_t>()[0], 0);
  trace.launches.push_back(trace.launches[0]);
  EXPECT_EQ(run(trace).buffer("out").as<std::uint64_t>()[0], 0);
}

TEST(Launches, OfOneModuleShareItsVariables) {
  Trace trace = to_trace({.body = "atom.global.add.u32 %r0, [count], 1; st.global.u32 [%out], %r0;",
                          .buffers = {zeros<std::uint32_t>("out", 1)},
                          .declarations = ".global .u32 count = 40;",
                          .block = {1}});
  const std::uint64_t instructions = run(trace).stats.warp_instructions;
  trace.launches.resize(3, trace.launches[0]);
  const Report report = run(trace);
  EXPECT_THAT(report.buffer("out").as<std::uint32_t>(), ElementsAre(42));
  EXPECT_EQ(report.stats.warp_instructions, 3 * instructions);
}

TEST(Launches, AndTheComparisonAreSkippedAfterAFault) {
  Trace trace = to_trace({.body = "red.global.add.u32 [%out], 1; trap;",
                          .buffers = {zeros<std::uint32_t>("out", 1)},
                          .block = {1}});
  trace.buffers[0].expect = Numbers{7};
  trace.launches.push_back(trace.launches[0]);
  const Report report = run(trace);
  EXPECT_EQ(error_kinds(report), "trap");
  EXPECT_THAT(report.buffer("out").as<std::uint32_t>(), ElementsAre(1));
  EXPECT_TRUE(report.mismatches.empty());

  EXPECT_FALSE(meets_expectations(trace, report));
  trace.expected_findings = {FindingKind::kRace};
  EXPECT_FALSE(meets_expectations(trace, report));
  trace.expected_findings.push_back(FindingKind::kTrap);
  EXPECT_TRUE(meets_expectations(trace, report));
}

TEST(Launches, DoNotStartIfTheDriverRejectsAMap) {
  const Report report = run_snippet({.body = "trap;",
                                     .buffers = {zeros<std::uint8_t>("a", 16)},
                                     .tensor_maps = {{"m", "a", {.dims = {16}, .box = {17}}}}});
  ASSERT_EQ(error_kinds(report), "tensor-map");
  EXPECT_THAT(report.findings[0].message, HasSubstr("tensor map 'm': box[0] is 17"));
}

TEST(Seeds, EndAtTheFirstThatFailsOrAtTheLast) {
  const RunOptions options{.seed = 5, .seeds = 3};
  EXPECT_EQ(run_snippet({.body = "", .options = options}).seed, 7);
  EXPECT_EQ(run_snippet({.body = "trap;", .options = options}).seed, 5);
  EXPECT_THROW(run_snippet({.options = {.seeds = 0}}), InputError);
}

}  // namespace
}  // namespace gpusim::test
