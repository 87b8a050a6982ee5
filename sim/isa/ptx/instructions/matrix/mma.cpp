// mma and wmma.mma: D = A * B + C, all in registers.

#include <string>
#include <utility>

#include "gpusim/layout/quad_pair.h"
#include "sim/core/base/simd.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/instructions/matrix/modifiers.h"
#include "sim/isa/ptx/instructions/matrix/narrow_mma.h"
#include "sim/isa/ptx/instructions/matrix/warp_product.h"
#include "sim/isa/tensor_core/expansions.h"
#include "sim/isa/tensor_core/multiply.h"

namespace gpusim::ptx {
namespace {

using tensor_core::Arithmetic;
using tensor_core::Multiply;
using tensor_core::QuadPairProduct;

struct Mma {
  ProductOperands operands;
  Arithmetic arithmetic;
  std::uint8_t rows = 0, columns = 0, depth = 0;  // A TileGrid, which would not fit.
};

template <Multiply kMultiply>
void mma(Warp& warp, const Op& op, LaneMask lanes) {
  if (!meet_for_product(warp, op, lanes)) return;
  const auto& form = op.detail<Mma>();
  form.operands.update(warp, op, [&](const Row* a, const Row* b, Row* accumulator) {
    kMultiply(form.arithmetic, {{form.rows, form.columns, form.depth}, a, b, accumulator});
  });
}

struct QuadPairMma {
  ProductOperands operands;
  QuadPairProduct product;
};

void quad_pair_mma(Warp& warp, const Op& op, LaneMask lanes) {
  if (!meet_for_product(warp, op, lanes)) return;
  const auto& form = op.detail<QuadPairMma>();
  form.operands.update(warp, op, [&](const Row* a, const Row* b, Row* accumulator) {
    tensor_core::multiply_quad_pairs(form.product, a, b, accumulator);
  });
}

ProductTypes four_types(const Decoder& in) {
  return {in.type(0), in.type(1), in.type(2), in.type(3)};
}

using FragmentRule = Fragment (*)(MmaShape, MmaOperand, Type);

Mma decode_product(Decoder& in, ProductTypes types, FragmentRule rule) {
  const MmaShape shape = shape_of(in);
  ProductOperands operands = bind_operands(
      in, types, [&](MmaOperand operand, Type type) { return rule(shape, operand, type); });
  TileGrid grid = tile_detail::tile_grid(shape, bit_width(types.a));
  if (tile_detail::swaps_multiplicands(shape)) {
    std::swap(operands.a, operands.b);
    std::swap(grid.rows, grid.columns);
  }
  return {operands, arithmetic_of(in, types.a, types.b, types.c),
          static_cast<std::uint8_t>(grid.rows), static_cast<std::uint8_t>(grid.columns),
          static_cast<std::uint8_t>(grid.depth)};
}

template <Multiply kMultiply>
void decode_mma(Decoder& in) {
  in.emit(widest<mma<kMultiply>>(), decode_product(in, four_types(in), fragment_of));
}

void decode_byte_mma(Decoder& in) {
  if (in.target().sm >= 120) return decode_narrow_mma(in);
  decode_mma<tensor_core::multiply_as_halves>(in);
}

void decode_half_wmma(Decoder& in) {
  const ProductTypes types{in.type(0), Type::kF16, Type::kF16, in.type(1)};
  const Handler handler = types.d == types.c ? widest<mma<tensor_core::multiply_floats>>()
                                             : mma<tensor_core::multiply_changing_accumulator>;
  in.emit(handler, decode_product(in, types, wmma_fragment_of));
}

void decode_quad_pair_mma(Decoder& in) {
  const ProductTypes types = four_types(in);
  std::string layouts;
  for (const std::string_view modifier : in.modifiers()) {
    if (modifier == "row" || modifier == "col") layouts += modifier;
  }
  const QuadPairProduct product{
      layouts.starts_with("row") ? Contiguity::kKContig : Contiguity::kMnContig,
      layouts.ends_with("col") ? Contiguity::kKContig : Contiguity::kMnContig,
      static_cast<std::uint8_t>(bit_width(types.c)), static_cast<std::uint8_t>(bit_width(types.d))};
  const ProductOperands operands = bind_operands(in, types, [](MmaOperand operand, Type type) {
    // Four products, as if side by side.
    return fragment_of({kTileLines, kTileLines * kQuadPairs, kTileLines / 2},
                       operand == MmaOperand::kA ? MmaOperand::kB : operand, type);
  });
  in.emit(quad_pair_mma, QuadPairMma{operands, product});
}

}  // namespace

Forms mma_forms() {
  constexpr auto kFloats = decode_mma<tensor_core::multiply_floats>;
  constexpr auto kBytes = decode_byte_mma;
  constexpr auto kStepwise = decode_mma<tensor_core::multiply_stepwise>;
  constexpr auto kDoubles = decode_mma<tensor_core::multiply_doubles>;
  constexpr auto kIntegers = decode_mma<tensor_core::multiply_integers>;
  const std::string mma = "mma sync aligned ";
  const std::string wmma = "wmma.mma sync aligned ";
  const std::string any_layout = wmma + "row|col row|col ";
  const std::string depth_16 = any_layout + "m16n16k16|m8n32k16|m32n8k16 ";
  const std::string narrow = "e4m3|e5m2|e3m2@120f|e2m3@120f|e2m1@120f ";
  const std::string unscaled = " row col kind::f8f6f4 ";
  const std::string four_bit = mma + "m16n8k64 row col ";
  constexpr Target kSm120f{120, 'f'};
  // clang-format off
  Forms forms{
      {mma + "m8n8k4 row|col row|col f16|f32 f16 f16 f16", kSm75, decode_quad_pair_mma},
      {mma + "m8n8k4 row|col row|col f32 f16 f16 f32", kSm75, decode_quad_pair_mma},
      {mma + "m16n8k8|m16n8k16@80 row col f16 f16 f16 f16", kSm75, kFloats},
      {mma + "m16n8k8|m16n8k16@80 row col f32 f16 f16 f32", kSm75, kFloats},
      {mma + "m16n8k8|m16n8k16 row col f32 bf16 bf16 f32", kSm80, kFloats},
      {mma + "m16n8k4|m16n8k8 row col f32 tf32 tf32 f32", kSm80, kFloats},
      {mma + "m16n8k16|m16n8k32 row col f16 e4m3|e5m2 e4m3|e5m2 f16", kSm89, kBytes},
      {mma + "m16n8k16|m16n8k32 row col f32 e4m3|e5m2 e4m3|e5m2 f32", kSm89, kBytes},
      {mma + "m8n8k4|m16n8k4@90|m16n8k8@90|m16n8k16@90 row col {rn|rz|rm|rp} f64 f64 f64 f64",
       kSm80, kDoubles},
      {mma + "m8n8k16|m16n8k16@80|m16n8k32@80 row col {satfinite} s32 s8|u8 s8|u8 s32",
       kSm75, kIntegers},
      {mma + "m8n8k32|m16n8k32@80|m16n8k64@80 row col {satfinite} s32 s4|u4 s4|u4 s32",
       kSm75, kIntegers},
      {mma + "m8n8k128|m16n8k128@80|m16n8k256@80 row col s32 b1 b1 s32 xor|and@80 popc",
       kSm75, kIntegers},

      {mma + "m16n8k16" + unscaled + "f16 e4m3|e5m2 e4m3|e5m2 f16", kBlackwell, kBytes},
      {mma + "m16n8k16" + unscaled + "f32 e4m3|e5m2 e4m3|e5m2 f32", kBlackwell, kBytes},
      {mma + "m16n8k32" + unscaled + "f16 " + narrow + narrow + "f16", kBlackwell, kBytes},
      {mma + "m16n8k32" + unscaled + "f32 " + narrow + narrow + "f32", kBlackwell, kBytes},
      {mma + "m16n8k32 row col kind::mxf8f6f4 block_scale {scale_vec::1X} f32 " + narrow + narrow +
           "f32 ue8m0", kSm120f, decode_narrow_mma},
      {four_bit + "kind::mxf4 block_scale {scale_vec::2X} f32 e2m1 e2m1 f32 ue8m0",
       kSm120f, decode_narrow_mma},
      {four_bit + "kind::mxf4nvf4 block_scale scale_vec::2X f32 e2m1 e2m1 f32 ue8m0",
       kSm120f, decode_narrow_mma},
      {four_bit + "kind::mxf4nvf4 block_scale scale_vec::4X f32 e2m1 e2m1 f32 ue4m3",
       kSm120f, decode_narrow_mma},

      {depth_16 + "f16|f32 f16|f32", kSm75, decode_half_wmma},
      {depth_16 + "f32 bf16 bf16 f32", kSm80, kFloats},
      {depth_16 + "s32 s8 s8 s32 {satfinite}", kSm75, kIntegers},
      {depth_16 + "s32 u8 u8 s32 {satfinite}", kSm75, kIntegers},
      {any_layout + "m16n16k8 f32 tf32 tf32 f32", kSm80, kStepwise},
      {any_layout + "m8n8k4 {rn|rz|rm|rp} f64 f64 f64 f64", kSm80, kDoubles},
      {wmma + "row col m8n8k32 s32 s4 s4 s32 {satfinite}", kSm75, kIntegers},
      {wmma + "row col m8n8k32 s32 u4 u4 s32 {satfinite}", kSm75, kIntegers},
      {"wmma.mma xor|and@80 popc sync aligned row col m8n8k128 s32 b1 b1 s32", kSm75, kIntegers},
  };
  // clang-format on
  return all_with({.effect = Effect::kMultiplies, .crosses_lanes = true}, std::move(forms));
}

}  // namespace gpusim::ptx
