// The laws of tensor memory's layouts and of tcgen05's descriptors, and `gpusim descriptor` on
// them.
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "gpusim/layout/tcgen05_descriptor.h"
#include "gpusim/layout/tensor_box.h"
#include "gpusim/layout/tensor_memory.h"
#include "ref/tcgen05/product_form.h"
#include "ref/tcgen05/tensor_memory.h"
#include "sim/isa/layout/catalogue.h"
#include "sim/isa/layout/modifiers.h"
#include "sim/isa/layout/picture.h"
#include "tests/helpers/process.h"

namespace gpusim::layout {
namespace {

using testing::AllOf;
using testing::HasSubstr;

static_assert(tensor_move_cell(TensorMove::k16x256b, 13, 3) == TensorCell{11, 3});
static_assert(decode_instruction_descriptor(ProductKind::kF16, 0x08040010).n == 16);

TEST(TensorMemoryLaws, EachMoveCoversItsRectangleAsTheModelDoes) {
  const Words shapes = split("32x32b 16x64b 16x128b 16x256b 16x32bx2");
  for (unsigned i = 0; i < 2 * shapes.size(); ++i) {
    const auto shape = static_cast<TensorMove>(i / 2);
    const bool packed = i % 2 == 1;
    const ref::tcgen05::Transfer model{shapes[i / 2], 32, packed, packed ? 64U : 32U};
    const unsigned cells = kQuarterLanes * model.registers();
    std::set<std::uint32_t> covered;
    for (unsigned j = 0; j < cells; ++j) {
      const TensorCell cell = tensor_move_cell(shape, j % 32, j / 32, packed, model.split);
      const ref::tcgen05::Cell theirs = model.cell(j % 32, j / 32);
      ASSERT_EQ(cell, (TensorCell{theirs.lane, theirs.column})) << model.shape;
      ASSERT_LT(cell.lane, tensor_move_lanes(shape));
      ASSERT_LT(cell.column / (packed ? 2 : 1), cells / tensor_move_lanes(shape));
      covered.insert(encode_tensor_address(cell));
    }
    EXPECT_EQ(covered.size(), cells) << model.shape;
  }
}

TEST(TensorMemoryLaws, ALoadOf16x256bGivesTheAccumulatorOfMmaSync) {
  for (unsigned i = 0; i < 128; ++i) {
    const MatrixIndex at =
        fragment_element({16, 8, 16}, MmaOperand::kAccumulator, 16, i / 4, i % 4);
    EXPECT_EQ(tensor_move_cell(TensorMove::k16x256b, i / 4, i % 4),
              accumulator_cell(Datapath::kHalf, 8, at.row, at.column));
  }
}

TEST(TensorMemoryLaws, EachLaneOfDHasItsRowOfA) {
  for (const std::string& name : layout_names()) {
    if (!name.starts_with("tcgen05.mma")) continue;
    const std::vector<View> views = find_layout(name).views;
    for (unsigned lane = 0; lane < kTensorLanes; ++lane) {
      const auto row_in = [&](const View& view) {
        const auto& cell = view.cells[std::size_t{lane} * view.per_holder];
        return cell ? static_cast<int>(cell->at.row) : -1;
      };
      ASSERT_EQ(row_in(views[0]), row_in(views[3])) << name << ", lane " << lane;
    }
  }
}

TEST(TensorMemoryLaws, AMulticastCopyPutsScalesWhereEachQuarterSeeksThem) {
  for (unsigned i = 0; i < kTensorQuarters * 128; ++i) {
    const unsigned row = i % 128;
    const TensorBits scale = scale_bits(i / 128, row, 3);
    EXPECT_EQ(tensor_copy_row(TensorCopy::k32x128bWarpX4, scale.cell.lane), row % 32);
    EXPECT_EQ(scale, (TensorBits{{i / 128 * 32 + row % 32, row / 32}, 24}));
  }
}

TEST(Tcgen05Descriptors, AProductReadsWhatATensorCopyWrote) {
  for (const Swizzle swizzle : {Swizzle::k32B, Swizzle::k64B, Swizzle::k128B}) {
    const std::uint32_t span = swizzle_span(swizzle);
    const OperandDescriptor operand{{0x400, 0, 8 * span, 0, swizzle}};
    for (unsigned i = 0; i < 128 * span / 16; ++i) {
      for (const Contiguity contiguity : {Contiguity::kKContig, Contiguity::kMnContig}) {
        ASSERT_EQ(operand_chunk_address(operand, contiguity, i % 128, i / 128),
                  box_address(swizzle, 0x400, span, i % 128, i / 128 * 16));
      }
    }
  }
}

TEST(Tcgen05Descriptors, ValidOnesEncodeBackAndMeanWhatTheModelSays) {
  std::mt19937_64 random(1);
  const Words kinds = split("f16 tf32 f8f6f4 i8 mxf8f6f4 mxf4 mxf4nvf4");
  for (unsigned i = 0; i < kinds.size(); ++i) {
    const auto kind = static_cast<ProductKind>(i);
    unsigned valid = 0;
    for (unsigned tries = 0; tries < 40000; ++tries) {
      InstructionDescriptor product = decode_instruction_descriptor(kind, random());
      product.m = 64 << tries % 3;
      product.transpose_a = product.transpose_b = 0;
      const std::uint32_t bits = encode_instruction_descriptor(kind, product);
      ASSERT_EQ(decode_instruction_descriptor(kind, bits), product);
      const ProductForm form{.kind = kind, .sparse = product.sparse != 0};
      if (instruction_descriptor_fault(form, bits)) continue;
      ++valid;
      const ref::tcgen05::ProductForm model({kinds[i]}, bits);
      ASSERT_EQ(std::tuple(product.m, product.n, product_depth(kind, product),
                           product_scales(form, product)),
                std::tuple(model.m, model.n, model.k, model.scales()));
    }
    EXPECT_GT(valid, 0) << kinds[i];
  }
  for (unsigned i = 0; i < 1000; ++i) {
    const std::uint64_t bits = (random() & 0xE01E'3FFF'3FFF'3FFF) | std::uint64_t{1} << 46;
    if (operand_descriptor_fault(bits)) continue;
    ASSERT_EQ(encode_operand_descriptor(decode_operand_descriptor(bits)), bits);
  }
}

TEST(Tcgen05Descriptors, ZeroColumnMasksAreTheManualsExamples) {
  const auto mask = [](std::uint64_t bits, unsigned part) {
    std::string text;
    for (unsigned column = 12; column-- > 0;)
      text += is_zero_column(bits, part, column) ? '1' : '0';
    return text;
  };
  EXPECT_EQ(mask(0x0003'0400'0000'0000, 0), "000000000000");
  EXPECT_EQ(mask(0x0003'0280'0000'0000, 0), "100001110000");
  constexpr std::uint64_t kFourth = 0x0203'0283'0102'0100;
  EXPECT_EQ(mask(kFourth, 0), "001110000111");
  EXPECT_EQ(mask(kFourth, 1), "000111000011");
  EXPECT_EQ(mask(kFourth, 2), "111000011100");
  EXPECT_EQ(mask(kFourth, 3), "110000111000");
  EXPECT_EQ(zero_column_shift(kFourth), 2);
}

TEST(LayoutCommand, DrawsTensorMemory) {
  const Layout pair = find_layout("tcgen05.mma.cta_group::2.kind::f16.m128n32");
  EXPECT_THAT(to_json(pair), HasSubstr(R"({"lane":69,"cell":2,"element":0,"row":5,"column":18})"));
  EXPECT_THAT(to_text(find_layout("tcgen05.cp.64x128b.warpx2::01_23")),
              AllOf(HasSubstr("  96 | 32,0 32,4 32,8 32,12\n"), HasSubstr("32 | 64:c0.0 64:c1.0")));
}

test::ProcessResult describe_tcgen05(const std::string& arguments) {
  Words command = split("descriptor " + arguments);
  command.insert(command.begin(), test::built_program("gpusim"));
  return test::run_process(command);
}

TEST(DescriptorCommand, DecodesTcgen05s) {
  const auto all = describe_tcgen05(
      "tcgen05.mma.cta_group::1.kind::f16.collector::a::fill 0x08050490 4000404000010040 "
      "8000402000400100");
  EXPECT_EQ(all.status, 0) << all.out << all.err;
  EXPECT_THAT(all.out, AllOf(HasSubstr("atype                   1  (bf16)\n"),
                             HasSubstr("transpose B             1  (mn_contig)\n"),
                             HasSubstr("M                       128\n"),
                             HasSubstr("A  4000404000010040\n  start address           1024"),
                             HasSubstr("swizzle mode            4  (64B)\n")));
  EXPECT_THAT(
      describe_tcgen05("--json tcgen05.mma.kind::mxf4nvf4.block_scale.scale_vec::4X 08020480").out,
      AllOf(HasSubstr(R"("scale type":0,"M":128)"), HasSubstr(R"("K":64},"problems":[])")));
}

TEST(DescriptorCommand, NamesTheInvalidFieldOfTcgen05s) {
  for (const auto& [arguments, status, message] :
       std::vector<std::tuple<std::string, int, std::string>>{
           {"tcgen05.mma.kind::f16 02040010", 1, "error: M is 32, but it must be 64 or 128"},
           {"tcgen05.mma.sp.kind::f16 08040010", 1, "error: sparsity is 0"},
           {"tcgen05.mma.kind::f16 08048010 4000404000010040", 1, "error: transpose A is 1"},
           {"tcgen05.mma.kind::tf32 08050910 4000404000010040", 1, "1 for a transposed tf32"},
           {"--json tcgen05.cp 6000404000010040", 1, R"("field":"swizzle mode")"},
           {"tcgen05.mma 08040010", 2, "no instruction 'tcgen05.mma': it needs one of .kind::f16"},
           {"tcgen05.mma.kind::f16 4000404000010040", 2, "32-bit instruction descriptor"},
           {"tcgen05.mma.kind::f16", 2, "32-bit instruction descriptor"},
           {"tcgen05.cp xyz", 2, "found 'xyz'"},
           {"tcgen05 0", 2, "expected tcgen05.mma or tcgen05.cp"}}) {
    const test::ProcessResult result = describe_tcgen05(arguments);
    EXPECT_EQ(result.status, status) << arguments;
    EXPECT_THAT(result.out + result.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace gpusim::layout
