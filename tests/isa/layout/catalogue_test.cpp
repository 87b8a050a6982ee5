// The laws of the layouts, their names, and `gpusim layout`.
#include "sim/isa/layout/catalogue.h"

#include <gmock/gmock.h>

#include <set>

#include "gpusim/error.h"
#include "gpusim/layout/block_scale.h"
#include "gpusim/layout/cute.h"
#include "gpusim/layout/ldmatrix.h"
#include "gpusim/layout/matrix_descriptor.h"
#include "gpusim/layout/tensor_box.h"
#include "sim/core/base/files.h"
#include "sim/isa/layout/modifiers.h"
#include "sim/isa/layout/notation.h"
#include "sim/isa/layout/picture.h"
#include "tests/helpers/process.h"
#include "tests/helpers/scratch.h"

namespace gpusim::layout {
namespace {

using test::run_process;
using testing::HasSubstr;

constexpr std::array kSwizzles{Swizzle::kNone, Swizzle::k32B, Swizzle::k64B, Swizzle::k128B};

static_assert(matrix_move_source(MatrixMove::kM8N8, 6, 5) == LaneSource{17, 5});
static_assert(transposing_load_source(TransposingLoad::kReadB64TrB16, 21, 2) == LaneSource{25, 1});
static_assert(scale_source(MmaOperand::kA, {2, 1}, 11, 1) == ScaleSource{15, 3});
static_assert(box_address(Swizzle::k128B, 0x400, 128, 3, 18) == 0x5A2);
static_assert(matrix_element_address({0x400, 0, 1024, 0, Swizzle::k128B}, Contiguity::kKContig, 2,
                                     10, 9) == 0x932);
static_assert(decode_padding(4, 3) == Padding{128, 16} && padded_offset({128, 16}, 300) == 332);
static_assert(register_part(5, 6) == RegisterPart{0, 5, 30} &&
              register_part(6, 6) == RegisterPart{1, 0, 4});

TEST(LayoutLaws, EveryLayoutHoldsEachElementOnceInEachCopy) {
  for (const std::string& name : layout_names()) {
    for (const View& view : find_layout(name).views) {
      std::vector<int> copies(std::size_t{view.blocks} * view.rows.size * view.columns.size);
      for (const auto& cell : view.cells) {
        if (!cell) continue;
        ASSERT_TRUE(cell->at.row < view.rows.size && cell->at.column < view.columns.size) << name;
        ++copies.at((cell->block * view.rows.size + cell->at.row) * view.columns.size +
                    cell->at.column);
      }
      const bool samples = name.find("im2col") != std::string::npos;
      const int each = view.kind == View::Kind::kTensorMemory ? std::max(copies[0], 1) : 1;
      for (const int count : copies) ASSERT_TRUE(count == each || (samples && count == 0)) << name;
    }
  }
}

TEST(LayoutLaws, StmatrixUndoesLdmatrix) {
  for (const std::string& form : split("x1 x2 x4 x1.trans x2.trans x4.trans")) {
    EXPECT_TRUE(find_layout("stmatrix." + form).views[0].cells ==
                find_layout("ldmatrix." + form).views[0].cells);
  }
}

TEST(LayoutLaws, MovmatrixTransposesWhatLdmatrixLoaded) {
  for (unsigned i = 0; i < 64; ++i) {
    const LaneSource from = movmatrix_source(i / 2, i % 2);
    EXPECT_EQ(matrix_move_source(MatrixMove::kM8N8, from.from_lane, from.offset),
              matrix_move_source(MatrixMove::kM8N8Trans, i / 2, i % 2));
    EXPECT_EQ(movmatrix_source(from.from_lane, from.offset), (LaneSource{i / 2, i % 2}));
  }
}

TEST(LayoutLaws, EachSwizzlePermutesItsSpanAndUndoesItself) {
  for (const Swizzle swizzle : kSwizzles) {
    for (std::uint32_t i = 0; i < 8 * 2048; ++i) {
      const std::uint32_t address = i / 8;
      const std::uint32_t moved = swizzle_address(swizzle, address, i % 8);
      ASSERT_EQ(moved / swizzle_span(swizzle), address / swizzle_span(swizzle));
      ASSERT_EQ(swizzle_address(swizzle, moved, i % 8), address);
    }
    const MatrixDescriptor matrix{0x3FFF0, 0x80, 0x400, 5, swizzle};
    EXPECT_EQ(decode_matrix_descriptor(encode_matrix_descriptor(matrix)), matrix);
  }
}

TEST(LayoutLaws, WgmmaReadsWhatATensorCopyWrote) {
  for (const Swizzle swizzle : {Swizzle::k32B, Swizzle::k64B, Swizzle::k128B}) {
    const std::uint32_t span = swizzle_span(swizzle);
    for (unsigned i = 0; i < 64 * span / 2; ++i) {
      const unsigned m = i % 64;
      const unsigned k = i / 64;
      const MatrixDescriptor step{0x400 + k / 16 * 32, 0, 8 * span, 0, swizzle};
      ASSERT_EQ(matrix_element_address(step, Contiguity::kKContig, 2, m, k % 16),
                box_address(swizzle, 0x400, span, m, 2 * k));
    }
  }
}

TEST(LayoutNames, OtherSpellingsMeanTheSame) {
  for (
      const char* line : {
          "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 ldmatrix.x4.trans LDMATRIX.trans.b16.x4",
          "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 ldmatrix.x1.b8 ldmatrix.m16n16.x1",
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 mma.m16n8k16.f16 mma_v2.f16.m16n8k16",
          "mma.sync.aligned.m16n8k32.row.col.f16.e5m2.e5m2.f16 mma.m16n8k32.e5m2.f16",
          "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f16.e4m3.e2m1.f16 mma.e4m3.e2m1.f16",
          "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16.64B.mn_contig wgmma.f16.SW64.MN-major",
          "wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32.128B.k_contig wgmma.tf32.k_major",
          "tma.load.128B.b16.box64x16 async_load async_copy_global_to_shared hopper.tma.async_load",
          "tma.load.32B.b16.box16x16 swizzle.32B Swizzle<1,4,3> CU_TENSOR_MAP_SWIZZLE_32B 32B",
          "tma.store.128B.b16.box64x16 async_store async_copy_shared_to_global",
          "tma.store.128B.b16.box64x16 cp.async.bulk.tensor.2d.global.shared::cta.tile.bulk_group",
          "tensor_load_to_lds.b16.box64x8.interval128.pad16 tensor_load_to_lds tdm.async_load",
          "ds_read_b64_tr_b16 ds_read_tr_b16 ds_read_tr16_b64",
          "ds_load_tr16_b128 ds_load_tr16",
          "tcgen05.ld.sync.aligned.16x32bx2.x4.b32.split4 tcgen05.ld.red.16x32bx2.x4.max.NaN.f32",
          "tcgen05.cp.32x128b.warpx4 tcgen05.cp.cta_group::1.warpx4.32x128b tcgen05_copy.32x128b",
          "tcgen05.mma.cta_group::1.kind::f16.m128n32k16.128B.k_contig tcgen05_mma.f16",
          "v_mfma_f32_32x32x8_f16 v_mfma_f32_32x32x8f16 mfma.32x32x8.f16",
      }) {
    const Words names = split(line);
    for (const std::string& name : names) EXPECT_EQ(find_layout(name).name, names[0]) << name;
  }
  for (const std::string& line : split(list_text(), "\n")) {
    const std::string full = find_layout(split(line)[0]).name;
    EXPECT_EQ(find_layout(full).name, full);
  }
}

TEST(LayoutNames, ErrorsSayWhatWouldDo) {
  for (const auto& [name, help] : std::vector<std::pair<std::string, std::string>>{
           {"ldmatrx.x4", "did you mean 'ldmatrix'?"},
           {"ldmatrix.x4.tarns", "did you mean 'trans'?"},
           {"ldmatrix", "ambiguous; it could be ldmatrix.sync.aligned.m8n8.x1"},
           {"ldmatrix.x2.x4", ".x2 and .x4 exclude each other"},
           {"ldmatrix.m16n16.x4", "only .x1 and .x2"},
           {"stmatrix.m8n16.x1", "stmatrix has only"},
           {"mma.m16n8k16", "mma.m16n8k16.f16, mma.m16n8k16.bf16"},
           {"mma.m16n8k16.f16.col.col", ".row.col"},
           {"mma.kind::mxf4.e4m3", "m16n8k64 on e2m1"},
           {"mma.kind::mxf4.a_byte1", "a multiple of the number of scales"},
           {"wgmma.m64n4000000000k16.f16", "up to 256"},
           {"wgmma.tf32.mn_contig", "only f16 and bf16"},
           {"tma.64B.box64x8", "wider than the 64B swizzle"},
           {"tma.box0x8", "from 1 to 256"},
           {"tensor_load_to_lds.interval0", "power of two"},
           {"tcgen05.ld.16x256b.x64", "at most 128 registers"},
           {"tcgen05.cp.64x128b", "64x128b.warpx2::02_13"},
           {"tcgen05.mma", ".kind::f16, .kind::tf32"},
           {"tcgen05.mma.f16.m32n32", "M is 32, but it must be 64 or 128"},
           {"tcgen05.mma.f16.m128n4000000000", "up to 256"},
           {"tcgen05.mma.f16.m128n32k32", "k is 16"},
           {"tcgen05.mma.mxf4.block16", "this kind has no .block16"},
           {"tcgen05.shift", "ld, st, cp and mma"},
           {"ds_read_tr", "ds_read_b64_tr_b16, ds_read_b64_tr_b8"},
           {"async_copy.async_load", "no layout of its own"},
           {".", "--list"},
       }) {
    const auto find = [wrong = name] { find_layout(wrong); };
    EXPECT_THAT(find, testing::ThrowsMessage<InputError>(HasSubstr(help))) << name;
  }
  EXPECT_THROW(find_layout("mma.sp.m16n8k32.f16"), UnsupportedError);
}

TEST(LayoutNotation, IsWhatCuteItselfWrites) {
  EXPECT_EQ(notation_of(find_layout("mma.m16n8k16.f16").views[0]).cute,
            to_string(parse_cute("((4,8),(2,2,2)):((32,1),(16,8,128))")));
  EXPECT_EQ(notation_of(find_layout("tma.128B.box64x8").views[0]).cute,
            to_string(parse_cute("Sw<3,3,3> o (8,64):(64,1)")));
  EXPECT_EQ(notation_of(find_layout("wgmma.m64n8k16.f16.128B").views[2]).cute,
            to_string(parse_cute("Sw<3,3,3> o (8,16):(64,1)")));
  EXPECT_EQ(notation_of(find_layout("tensor_load_to_lds").views[0]).triton, "");
}

TEST(LayoutCommand, PrintsTextJsonAndSvg) {
  const std::string gpusim = test::built_program("gpusim");
  const test::Scratch scratch;
  const auto text = run_process({gpusim, "layout", "ldmatrix.x4", "--svg", scratch.path("a.svg")});
  EXPECT_EQ(text.status, 0);
  EXPECT_THAT(text.out, HasSubstr("   6 |  1+4  1+5  9+4  9+5 17+4 17+5 25+4 25+5\n"));
  EXPECT_THAT(text.out, HasSubstr("17 |  4:r2.0  4:r2.1  5:r2.0  5:r2.1  6:r2.0  6:r2.1"));
  EXPECT_THAT(read_file(scratch.path("a.svg")), HasSubstr(">17+5</text>"));
  EXPECT_THAT(run_process({gpusim, "layout", "--json", "ldmatrix.x4"}).out,
              HasSubstr(R"({"lane":6,"register":2,"element":1,"from_lane":17,"offset":5})"));
  EXPECT_THAT(to_json(find_layout("ds_read_b96_tr_b6")),
              HasSubstr(R"("lane":17,"register":1,"element":0,"bit":4,"from_lane":22,"offset":1)"));
  EXPECT_THAT(run_process({gpusim, "layout", "--list"}).out, HasSubstr("ds_load_tr16_b128"));
  EXPECT_EQ(run_process({gpusim, "layout"}).status, 2);
  EXPECT_EQ(run_process({gpusim, "layout", "nonsense"}).status, 2);
}

TEST(LayoutCommand, TheReadmesPictureIsCurrent) {
  EXPECT_TRUE(read_file(GPUSIM_SOURCE_DIR "/docs/ldmatrix.svg") ==
              to_svg(find_layout("ldmatrix.x2.trans")));
}

void expect_device_code_compiles(const std::string& compiler, const std::string& options) {
  const std::string program = test::find_program(compiler);
  if (program.empty()) GTEST_SKIP() << "there is no " << compiler;
  const test::Scratch scratch;
  const std::string root = GPUSIM_SOURCE_DIR;
  Words command = split(options);
  command.insert(command.begin(), program);
  command.insert(command.end(), {"-std=c++20", "-I" + root + "/include", "-o", scratch.path("out"),
                                 root + "/tests/isa/layout/device_code.cu"});
  const test::ProcessResult result = run_process(command);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(read_file(scratch.path("out")), HasSubstr("use_rules"));
}

TEST(LayoutHeaders, CompileAsCudaDeviceCode) {
  expect_device_code_compiles("nvcc", "-ptx --expt-relaxed-constexpr -Werror all-warnings");
}

TEST(LayoutHeaders, CompileAsHipDeviceCode) {
  expect_device_code_compiles(
      "clang++", "-x hip -S -O1 --cuda-device-only --offload-arch=gfx90a -nogpuinc -nogpulib");
}

}  // namespace
}  // namespace gpusim::layout
