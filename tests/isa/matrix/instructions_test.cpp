// Layouts as the instructions execute them, and misuse. traces/hardware/tensor_cores has the
// values.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "gpusim/error.h"
#include "gpusim/layout/fragment.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr unsigned kElements = 1024;

/// Runs `body` after filling `tile` (shared) and `in` with 0, 1, 2... as u16. %r0 is the address of
/// `tile`, and %r1 to %r4 end up in `out`.
Report run_on_iota(const std::string& body, Snippet snippet = {}) {
  std::vector<std::uint16_t> iota(kElements);
  std::iota(iota.begin(), iota.end(), 0);
  snippet.declarations = ".shared .align 1024 .b16 tile[1024];";
  snippet.buffers = {holding("in", iota), zeros<std::uint16_t>("out", kElements)};
  snippet.body = R"(mov.u32 %r0, tile;
                    mov.u32 %r10, %thread;
                    mov.u32 %r13, %ntid.x;
              fill: mad.lo.u32 %r11, %r10, 2, %r0;
                    st.shared.u16 [%r11], %r10;
                    add.u32 %r10, %r10, %r13;
                    setp.lt.u32 %p0, %r10, 1024;
                    @%p0 bra fill;
                    bar.sync 0;
                 )" +
                 body + R"(
                    mad.wide.u32 %rd10, %thread, 16, %out;
                    st.global.v4.b32 [%rd10], {%r1, %r2, %r3, %r4};)";
  return run_snippet(snippet);
}

/// Checks the 8 halves of each lane against `expected(lane, index)`.
template <class Expected>
void expect_halves(const Report& report, Expected expected) {
  ASSERT_TRUE(report.clean()) << to_text(report);
  const auto out = report.buffer("out").as<std::uint16_t>();
  for (unsigned i = 0; i < 32 * 8; ++i) {
    ASSERT_EQ(out[i], expected(i / 8, i % 8)) << "lane " << i / 8 << ", element " << i % 8;
  }
}

std::string ldmatrix(const std::string& modifiers, const std::string& address) {
  return fmt::format("ldmatrix.sync.aligned.m8n8.x4{}.b16 {{%r1, %r2, %r3, %r4}}, [{}];", modifiers,
                     address);
}

const std::string kDenseRows = "mad.lo.u32 %r5, %thread, 16, %r0;";

TEST(Ldmatrix, FollowsItsLayout) {
  for (const bool trans : {false, true}) {
    expect_halves(run_on_iota(kDenseRows + ldmatrix(trans ? ".trans.shared" : ".shared", "%r5")),
                  [trans](unsigned lane, unsigned index) {
                    const MatrixIndex at = ldmatrix_element(lane, index % 2, trans);
                    return index / 2 * 64 + at.row * 8 + at.column;
                  });
  }
}

TEST(Ldmatrix, IsUndoneByStmatrix) {
  const Report report = run_on_iota(kDenseRows + ldmatrix(".trans.shared", "%r5") + R"(
      stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%r5+512], {%r1, %r2, %r3, %r4};
      bar.sync 0;
      ld.shared.v4.b32 {%r1, %r2, %r3, %r4}, [%r5+512];)");
  expect_halves(report, [](unsigned lane, unsigned index) { return lane * 8 + index; });
}

TEST(Ldmatrix, IgnoresTheAddressesOfLanesThatGiveNoRow) {
  const Report report = run_on_iota(kDenseRows + R"(
      setp.ge.u32 %p1, %thread, 8;
      @%p1 mov.u32 %r5, 0x7001;
      ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r5];)");
  EXPECT_EQ(error_kinds(report), "");
}

TEST(Ldmatrix, ReportsMisuse) {
  const auto errors = [](const std::string& body) {
    return error_kinds(run_on_iota(kDenseRows + body));
  };
  EXPECT_EQ(errors(ldmatrix(".shared", "%r5+8")), "misaligned");
  EXPECT_EQ(errors(ldmatrix(".shared", "%r5+1552")), "out-of-bounds");
  EXPECT_EQ(errors(ldmatrix("", "%in")), "out-of-bounds");
  EXPECT_EQ(errors("setp.lt.u32 %p1, %thread, 8; @%p1 " + ldmatrix(".shared", "%r5")),
            "divergence");
}

TEST(Wmma, LoadsWhatTheLayoutSays) {
  const auto load = [](const std::string& form) {
    return run_on_iota("wmma.load." + form + " {%r1, %r2, %r3, %r4}, [%in], 40;");
  };
  expect_halves(load("b.sync.aligned.row.m16n16k16.bf16"), [](unsigned lane, unsigned index) {
    const MatrixIndex at = fragment_element({16, 16, 16}, MmaOperand::kB, 16, lane, index);
    return at.row * 40 + at.column;
  });
  expect_halves(load("c.sync.aligned.row.m8n32k16.f16"), [](unsigned lane, unsigned index) {
    const MatrixIndex at = fragment_element({8, 32, 16}, MmaOperand::kAccumulator, 16, lane, index);
    return at.row * 40 + at.column;
  });
}

TEST(Wmma, ChecksEveryLine) {
  const auto errors = [](const std::string& space, const std::string& address, unsigned stride) {
    return error_kinds(run_on_iota(fmt::format(
        "wmma.load.a.sync.aligned.row.m16n16k16{}.bf16 {{%r1, %r2, %r3, %r4}}, [{}], {};", space,
        address, stride)));
  };
  EXPECT_EQ(errors(".global", "%in", 20), "");
  EXPECT_EQ(errors(".global", "%in", 17), "misaligned");
  EXPECT_EQ(errors(".shared", "%r0", 24), "");
  EXPECT_EQ(errors(".shared", "%r0", 20), "misaligned");
  EXPECT_EQ(errors(".global", "%in", 72), "out-of-bounds");
  EXPECT_EQ(errors(".global", "%in", 0xFFFFFFF0), "out-of-bounds");
}

TEST(Mma, MayOverwriteItsOwnOperands) {
  // A = 1, B = 2 and C = 3 in every byte or word.
  const Report report = run_on_iota(R"(
      mov.b32 %r1, 0x01010101; mov.b32 %r2, 0x02020202; mov.b32 %r3, 3; mov.b32 %r4, 3;
      mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32
          {%r1, %r2, %r3, %r4}, {%r1, %r1}, {%r2}, {%r4, %r3, %r4, %r3};)");
  expect_halves(report, [](unsigned, unsigned index) { return index % 2 == 0 ? 16 * 2 + 3 : 0; });
}

TEST(Mma, RejectsAWrongNumberOfRegisters) {
  EXPECT_THROW(run_on_iota("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r1}, "
                           "{%r2}, {%r3, %r4};"),
               InputError);
}

TEST(Mma, SparseFormsAreUnsupported) {
  EXPECT_THROW(run_on_iota("mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r1, %r2}, "
                           "{%r1, %r2}, {%r1, %r2}, {%r3, %r4}, %r5, 0;"),
               UnsupportedError);
}

/// A wgmma whose two descriptors are the address of `tile` plus `fields`.
std::string wgmma(std::uint64_t fields, const std::string& options = "0, 1, 1, 0, 0") {
  return fmt::format(R"(bfe.u32 %r5, %r0, 4, 14;
                        cvt.u64.u32 %rd0, %r5;
                        add.u64 %rd0, %rd0, {:#x};
                        fence.proxy.async;
                        bar.sync 0;
                        wgmma.fence.sync.aligned;
                        wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16
                            {{%r1, %r2, %r3, %r4}}, %rd0, %rd0, {};
                        wgmma.commit_group.sync.aligned;
                        wgmma.wait_group.sync.aligned 0;)",
                     fields, options);
}

constexpr std::uint64_t kDense = 0x10'0008'0000;  // Tiles are 128 bytes apart in k, 256 in m.

TEST(Wgmma, AWildDescriptorIsAFinding) {
  const auto errors = [](std::uint64_t fields) {
    return error_kinds(run_on_iota(wgmma(fields), {.block = {128}}));
  };
  EXPECT_EQ(errors(kDense), "");
  EXPECT_EQ(errors(kDense + 1), "out-of-bounds");
  EXPECT_EQ(errors(0xFFFF'FFFF'FFFF'0000), "out-of-bounds");
}

TEST(Wgmma, NeedsAWholeWarpgroup) {
  EXPECT_EQ(error_kinds(run_on_iota(wgmma(kDense), {.block = {96}})), "divergence");
}

TEST(Wgmma, LogsTheBytesThatAWarpReads) {
  std::ostringstream log;
  Snippet snippet{.block = {128}};
  snippet.options.log = &log;
  ASSERT_EQ(error_kinds(run_on_iota(wgmma(kDense), snippet)), "");
  const auto piece = [](unsigned bytes, unsigned offset) {
    return fmt::format(R"({{"lane":0,"bytes":{},"from":{{"space":"shared","address":{}}}}})", bytes,
                       1024 + offset);
  };
  // Warp w's rows of A are the 512 bytes from 512 * w, and B is the first 256.
  EXPECT_THAT(log.str(), HasSubstr("[" + piece(512, 0) + "," + piece(256, 0) + "]"));
  EXPECT_THAT(log.str(), HasSubstr("[" + piece(512, 1536) + "," + piece(256, 0) + "]"));
}

TEST(Wgmma, ReadsItsOwnBlockInACluster) {
  const Snippet pair{.grid = {2}, .block = {128}, .cluster = Dim3{2}};
  const Report second = run_on_iota(
      wgmma(kDense) + "mov.u32 %r6, %ctaid.x; setp.eq.u32 %p1, %r6, 0; @%p1 exit;", pair);
  const Report alone = run_on_iota(wgmma(kDense), {.block = {128}});
  ASSERT_TRUE(second.clean()) << to_text(second);
  EXPECT_THAT(second.buffer("out").as<float>(), ::testing::Each(::testing::Gt(0)));
  EXPECT_THAT(second.buffer("out").as<float>(),
              ::testing::ElementsAreArray(alone.buffer("out").as<float>()));
}

TEST(Wgmma, RejectsImmediatesOutOfRange) {
  const auto running = [](const std::string& options) {
    return [options] { run_on_iota(wgmma(kDense, options), {.block = {128}}); };
  };
  EXPECT_THAT(running("1, 2, 1, 0, 0"), ThrowsMessage<InputError>(HasSubstr("imm-scale-a")));
  EXPECT_THAT(running("1, 1, 1, 0, 2"), ThrowsMessage<InputError>(HasSubstr("imm-trans-b")));
  EXPECT_THROW(running("1, 1, 1, 0")(), InputError);
}

}  // namespace
}  // namespace gpusim::test
