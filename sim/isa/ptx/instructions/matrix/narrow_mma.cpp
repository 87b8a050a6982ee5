#include "sim/isa/ptx/instructions/matrix/narrow_mma.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "gpusim/layout/block_scale.h"
#include "sim/isa/ptx/instructions/matrix/warp_product.h"
#include "sim/isa/ptx/syntax.h"
#include "sim/isa/tensor_core/narrow_product.h"

namespace gpusim::ptx {
namespace {

using tensor_core::NarrowProduct;

struct NarrowMma {
  ProductOperands operands;
  NarrowProduct product;
  /// Each is the first of three slots: the scales, byte-id and thread-id.
  std::uint8_t a_scales = 0, b_scales = 0;
};

std::string describe_bad_selector(MmaOperand operand, unsigned scales, ScaleSelector selector) {
  const bool is_a = operand == MmaOperand::kA;
  const char* const bytes = scales == 1 ? "below 4" : scales == 2 ? "0 or 2" : "0";
  return fmt::format(
      "the selector of {}'s scales is {{{}, {}}}, but with .scale_vec::{}X its byte-id must be {} "
      "and its thread-id below {}",
      is_a ? 'A' : 'B', selector.byte, selector.thread, scales, bytes, is_a ? 2 : 4);
}

ScaleSelector read_scale_selector(Warp& warp, const Op& op, MmaOperand operand, unsigned first) {
  const auto of_lane = [&](unsigned lane) {
    return ScaleSelector{warp.row(op.slots[first])[lane] & 0xFFFF,
                         warp.row(op.slots[first + 1])[lane] & 0xFFFF};
  };
  LaneMask others = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    others |= of_lane(lane) == of_lane(0) ? 0 : lane_bit(lane);
  }
  if (others != 0) {
    warp.fault(FindingKind::kDivergence, op, others,
               "all lanes of an mma must give the same selectors of its scales");
  }
  const unsigned scales = op.detail<NarrowMma>().product.scales;
  if (!is_valid_selector(operand, scales, of_lane(0))) {
    warp.fault(FindingKind::kTrap, op, kFullWarp,
               describe_bad_selector(operand, scales, of_lane(0)));
  }
  return of_lane(0);
}

tensor_core::NarrowScales read_block_scales(Warp& warp, const Op& op, MmaOperand operand) {
  const auto& form = op.detail<NarrowMma>();
  const unsigned count = form.product.scales;
  tensor_core::NarrowScales scales{};
  if (count == 0) return scales;
  const bool is_a = operand == MmaOperand::kA;
  const unsigned first = is_a ? form.a_scales : form.b_scales;
  const ScaleSelector selector = read_scale_selector(warp, op, operand, first + 1);
  for (unsigned line = 0; line < (is_a ? NarrowProduct::kRows : NarrowProduct::kColumns); ++line) {
    for (unsigned block = 0; block < count; ++block) {
      const ScaleSource from = scale_source(operand, selector, line, block);
      scales[line * count + block] = warp.row(op.slots[first])[from.lane] >> 8 * from.byte;
    }
  }
  return scales;
}

void point_out_padding(const Warp& warp, const Op& op, tensor_core::Element type,
                       std::span<const Row> rows) {
  const std::uint32_t padding = tensor_core::padding_of(type) * 0x0101'0101U;
  if (padding == 0) return;
  LaneMask lanes = 0;
  for (const Row& row : rows) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      lanes |= (row[lane] & padding) != 0 ? lane_bit(lane) : 0;
    }
  }
  if (lanes == 0) return;
  caution(warp, op, lanes,
          {"unverified-rule", FindingKind::kUnverified,
           "an element of this mma has padding bits that are not zero; gpusim ignores them, and "
           "no GPU has confirmed that",
           "put an e2m1 in bits 2 to 5 of its byte, and an e2m3 or e3m2 in bits 0 to 5"});
}

void narrow_mma(Warp& warp, const Op& op, LaneMask lanes) {
  if (!meet_for_product(warp, op, lanes)) return;
  const auto& form = op.detail<NarrowMma>();
  const tensor_core::NarrowScales a_scales = read_block_scales(warp, op, MmaOperand::kA);
  const tensor_core::NarrowScales b_scales = read_block_scales(warp, op, MmaOperand::kB);
  form.operands.update(warp, op, [&](const Row* a, const Row* b, Row* accumulator) {
    if (!form.product.is_four_bit_kind()) {
      point_out_padding(warp, op, form.product.a_type, {a, form.operands.a.count});
      point_out_padding(warp, op, form.product.b_type, {b, form.operands.b.count});
    }
    multiply_narrow(form.product, a, a_scales, b, b_scales, accumulator);
  });
}

NarrowProduct narrow_product_of(const Decoder& in) {
  using enum tensor_core::Element;
  using tensor_core::ScaleFormat;
  std::vector<tensor_core::Element> types;
  for (const std::string_view modifier : in.modifiers()) {
    for (const auto& [name, type] : {std::pair{"e4m3", kE4m3},
                                     {"e5m2", kE5m2},
                                     {"e2m3", kE2m3},
                                     {"e3m2", kE3m2},
                                     {"e2m1", kE2m1}}) {
      if (modifier == name) types.push_back(type);
    }
  }
  return {types.at(0),
          types.at(1),
          in.has("f16") ? tensor_core::Sum::kF16 : tensor_core::Sum::kF32,
          static_cast<std::uint8_t>(shape_of(in).k),
          in.choose<ScaleFormat>({{"ue8m0", ScaleFormat::kUe8m0}, {"ue4m3", ScaleFormat::kUe4m3}}),
          in.choose<std::uint8_t>({{"scale_vec::4X", 4}, {"m16n8k64", 2}, {"kind::mxf8f6f4", 1}})};
}

/// Binds the register at `position` and the selector after it.
std::uint8_t bind_block_scales(Decoder& in, unsigned position, MmaOperand operand,
                               unsigned scales) {
  if (in.is_immediate(position)) in.reject("the scales of an mma must be in a register");
  const unsigned first = in.read(position, Type::kB32);
  in.read_vector(position + 1, 2, Type::kU16);
  const Operand& selector = in.operand(position + 1);
  const auto constant = [&](unsigned part) -> unsigned {
    const bool is_constant = selector.kind == Operand::Kind::kVector &&
                             selector.parts[part].kind == Operand::Kind::kInteger;
    return is_constant ? std::min<std::uint64_t>(selector.parts[part].value, UINT32_MAX) : 0;
  };
  const ScaleSelector constants{constant(0), constant(1)};
  if (!is_valid_selector(operand, scales, constants)) {
    in.reject(describe_bad_selector(operand, scales, constants));
  }
  return first;
}

}  // namespace

void decode_narrow_mma(Decoder& in) {
  const NarrowProduct product = narrow_product_of(in);
  const MmaShape shape = shape_of(in);
  const Type container = product.is_four_bit_kind() ? Type::kU4 : Type::kU8;
  NarrowMma form{bind_operands(in, {in.type(0), container, container, in.type(0)},
                               [&](MmaOperand operand, Type type) {
                                 return fragment_of(shape, operand, type);
                               }),
                 product};
  if (product.scales != 0) {
    form.a_scales = bind_block_scales(in, 4, MmaOperand::kA, product.scales);
    form.b_scales = bind_block_scales(in, 6, MmaOperand::kB, product.scales);
  }
  in.emit(narrow_mma, form);
}

}  // namespace gpusim::ptx
