// Hand-written AMD code: its operands, its results, and the lines of its errors.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "gpusim/error.h"
#include "gpusim/run.h"
#include "sim/formats/snippet/expand.h"
#include "tests/helpers/process.h"
#include "tests/helpers/scratch.h"

namespace gpusim {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class AmdCode : public testing::Test {
 protected:
  /// The code's first line is the trace's sixth.
  Trace trace_of(const std::string& arch, const std::string& shape, const std::string& code,
                 const std::string& rest) {
    return read_trace(scratch.write("t.toml", "version = 1\narch = '" + arch + "'\n[[launch]]\n" +
                                                  shape + "\ncode = '''\n" + code + "'''\n" +
                                                  rest));
  }

  const test::Scratch scratch;
};

class AmdCodeOnEach : public AmdCode, public testing::WithParamInterface<std::string> {
 protected:
  /// Each thread reads a byte of its block's slice backwards, and writes it to both memories.
  Trace reversal() {
    const bool is_gfx9 = GetParam() != "gfx1250";
    return trace_of(GetParam(), "block = [5, 7, 3]\ngrid = [2, 3, 2]",
                    is_gfx9 ? "ds_read_u8 v1, in + $(104 - tid)\n"
                              "s_mov_b32 s1, $(block * 100 + warp)\n"
                              "s_waitcnt lgkmcnt(0)\n"
                              "ds_write_b32 $(4 * tid) + copy, v1\n"
                              "global_store_dword $(4 * (105 * block + tid)), v1, out\n"
                              "s_endpgm\nv_mov_b32 v1, 0\n"
                            : "ds_load_u8 v1, in + $(104 - tid)\n"
                              "s_mov_b32 s1, $(block * 100 + warp)\n"
                              "s_wait_dscnt 0\n"
                              "ds_store_b32 $(4 * tid) + copy, v1\n"
                              "global_store_b32 out + $(4 * (105 * block + tid)), v1, off\n"
                              "s_endpgm\nv_mov_b32 v1, 0\n",
                    R"(show = ["v1", "s1", "copy"]
        [buffers]
        in = { space = "shared", per_block = true, dtype = "u8", shape = [12, 105], init = "iota" }
        copy = { space = "shared", dtype = "u32", shape = [105] }
        out = { dtype = "u32", shape = [12, 105] })");
  }
};

TEST_P(AmdCodeOnEach, GivesEachThreadItsOperandsAndKeepsItsResults) {
  const Report report = run(reversal());
  ASSERT_TRUE(report.findings.empty()) << to_text(report);
  const unsigned width = GetParam() == "gfx1250" ? 32 : 64;
  for (unsigned thread = 0; thread < 12 * 105; ++thread) {
    const unsigned block = thread / 105;
    const unsigned tid = thread % 105;
    const unsigned read = (105 * block + 104 - tid) % 256;
    ASSERT_EQ(report.buffer("out").as<std::uint32_t>()[thread], read);
    ASSERT_EQ(report.shown[0].values.as<std::uint32_t>()[thread], read);
    ASSERT_EQ(report.shown[1].values.as<std::uint32_t>()[thread], block * 100 + tid / width);
    ASSERT_EQ(report.shown[2].values.as<std::uint32_t>()[tid], 104 - tid);
  }
}

TEST_P(AmdCodeOnEach, Assembles) {
  const std::string assembler = test::find_program("llvm-mc-22");
  if (assembler.empty()) GTEST_SKIP() << "llvm-mc-22 is not installed";
  const std::string module = expand_code(reversal()).launches[0].module_text.value_or("");
  const test::ProcessResult result =
      test::run_process({assembler, "-triple=amdgcn-amd-amdhsa", "-mcpu=" + GetParam(),
                         "-filetype=obj", "-o", scratch.path("k.o"), scratch.write("k.s", module)});
  EXPECT_EQ(result.status, 0) << result.err;
}

INSTANTIATE_TEST_SUITE_P(Targets, AmdCodeOnEach, testing::Values("gfx942", "gfx950", "gfx1250"));

constexpr const char* kTile = "[buffers]\na = { space = 'shared', dtype = 'u32', shape = [256] }\n";

TEST_F(AmdCode, FindingsQuoteTheTrace) {
  const Report report =
      run(trace_of("gfx942", "block = [64]",
                   "ds_read_b32 v0, a + $(4 * lane)\nv_accvgpr_write_b32 a[0], v0\n", kTile));
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_THAT(to_text(report), HasSubstr("t.toml:7"));
  EXPECT_THAT(to_text(report), HasSubstr("6 | ds_read_b32 v0, a + $(4 * lane)"));
}

TEST_F(AmdCode, ErrorsNameTheirCause) {
  const auto refuses = [&](const std::string& code, const std::string& rest, const char* why) {
    EXPECT_THAT([&] { run(trace_of("gfx942", "block = [64]", code, rest + kTile)); },
                ThrowsMessage<InputError>(HasSubstr(why)));
  };
  refuses("s_nop 0\ns_mov_b32 s0, $(lane)\n", "", "t.toml:7: this operand is a scalar");
  refuses("ds_read_b32 v0, a offset:$(lane)\n", "", "t.toml:6: only a constant");
  refuses("v_mov_b32 v0, $(1 / lane)\n", "", "t.toml:6:");
  refuses("v_mov_b32 v0, $(lane\n", "", "t.toml:6:");
  refuses("v_mov_b32 v255, 0\n", "", "needs more registers");
  refuses("v_mov_b32 v0, 0\n", "show = ['v[0:1]']\n", "does not use v1");
  refuses("v_mov_b32 v0, 0\n", "show = ['%r0']\n", "no register such as v0");
}

TEST_F(AmdCode, KnowsItsBlockInAClusterOfThreeDimensions) {
  const Report report =
      run(trace_of("gfx1250", "block = [32]\ngrid = [4, 6, 4]\ncluster = [2, 3, 2]",
                   "s_mov_b32 s0, $(block)\ns_and_b32 s1, ttmp6, 0xfff\n", "show = ['s0', 's1']"));
  ASSERT_TRUE(report.findings.empty()) << to_text(report);
  for (std::size_t block = 0; block < 96; ++block) {
    ASSERT_EQ(report.shown[0].values.as<std::uint32_t>()[32 * block], block);
    ASSERT_EQ(report.shown[1].values.as<std::uint32_t>()[32 * block],
              block % 2 | block / 4 % 3 << 4 | block / 24 % 2 << 8);
  }
  EXPECT_THROW(run(trace_of("gfx942", "block = [64]\ngrid = [2]\ncluster = [2]", "s_nop 0\n", "")),
               InputError);
}

TEST_F(AmdCode, ScratchEndsAfter256Bytes) {
  const auto passes = [&](const std::string& offset) {
    return !run(trace_of("gfx942", "block = [64]",
                         "scratch_store_dword off, v0, off offset:" + offset + "\n", ""))
                .has_errors();
  };
  EXPECT_TRUE(passes("252"));
  EXPECT_FALSE(passes("256"));
}

TEST_F(AmdCode, AHalfLoadWarnsIfItKeepsAnything) {
  const auto load_into = [&](const std::string& old) {
    return run(trace_of("gfx942", "block = [64]",
                        "v_mov_b32 v1, " + old + "\nds_read_u16_d16_hi v1, a\n",
                        std::string("show = ['v1']\n") + kTile));
  };
  const Report report = load_into("0x12345678");
  EXPECT_EQ(report.shown[0].values.as<std::uint32_t>()[0], 0x5678);
  EXPECT_THAT(to_text(report), HasSubstr("a d16 load keeps"));
  EXPECT_TRUE(load_into("0x12340000").findings.empty());
}

TEST_F(AmdCode, ProfileCountsConflictsWhereTheGroupsAreKnown) {
  // Each of the eight groups has two lanes in each of four sets of banks at a stride of 32 bytes.
  const Report report = run(trace_of("gfx942", "block = [64]",
                                     "ds_write_b128 a + $(32 * lane), v[0:3]\n"
                                     "ds_read_b32 v4, a\n",
                                     "[buffers.a]\nspace = 'shared'\ndtype = 'u8'\nshape = [2048]"),
                            {.profile = true});
  const LineProfile line = report.profile.value_or(Profile{}).at(0);
  EXPECT_EQ(line.line, 6);
  EXPECT_EQ(line.wavefronts, 16);
  EXPECT_EQ(line.ideal_wavefronts, 8);
  EXPECT_EQ(line.worst_access.value_or(ConflictingAccess{}).collisions.at(0).lanes, 0b10001);
  EXPECT_THAT(report.notes, testing::Contains(HasSubstr("unknown: ds_read_b32")));
}

}  // namespace
}  // namespace gpusim
