// MFMA on gfx9 and WMMA on gfx1250: D, A, B, C, and for the scaled forms a scale each for A and B.
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/ordering.h"
#include "sim/isa/amd/matrix/codes.h"
#include "sim/isa/layout/amd_products.h"
#include "sim/isa/layout/modifiers.h"

namespace gpusim::amd {
namespace {

void execute(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  if (warp.width() == wave_size(kGfx1250) && exec(warp) != first_lanes(warp.width()))
    warn_unverified(warp, op, warp.live(), "WMMA ignores EXEC, which is meant to be full");
  const Product& product = *op.detail<const Product*>();
  if (product.scales &&
      !(product.scales->front().is_confirmed && product.scales->back().is_confirmed)) {
    warn_unverified(warp, op, warp.live(),
                    "WMMA's scale16, ROW1 and E4M3 scales lie as its ordinary ones do: a lane for "
                    "each row, and a byte for each run of k");
  }
  multiply(warp, product);
}

/// Which of `names`, after `prefix`, a modifier has. The first is the default.
unsigned choice(Decoder& in, const std::string& modifier, const std::string& prefix,
                std::string_view names) {
  const std::optional<std::string_view> text = in.modifier(modifier);
  if (!text) return 0;
  const layout::Words words = layout::split(names);
  for (unsigned i = 0; i < words.size(); ++i) {
    if (*text == prefix + words[i] || *text == std::to_string(i)) return i;
  }
  in.reject("there is no " + modifier + ":" + std::string(*text));
}

/// `side` is 0 for A and 1 for B.
std::string wmma_modifier(unsigned side, const char* name) {
  return std::string(side == 0 ? "matrix_a_" : "matrix_b_") + name;
}

Fragment coded(Coding coding) { return {Element::kCoded, bits_of(coding), &codes_of(coding)}; }

Fragment plain(std::string_view type) {
  if (type == "f16") return {Element::kF16, 16};
  if (type == "bf16") return {Element::kBf16, 16};
  if (type == "f64") return {Element::kF64, 64};
  return {type == "xf32" ? Element::kXf32 : type == "i32" ? Element::kI32 : Element::kF32};
}

Fragment multiplicand(Decoder& in, std::string_view type, unsigned side) {
  const bool is_fnuz = in.target() == kGfx942;
  if (type == "fp8") return coded(is_fnuz ? Coding::kFp8Fnuz : Coding::kFp8);
  if (type == "bf8") return coded(is_fnuz ? Coding::kBf8Fnuz : Coding::kBf8);
  if (type == "i8") return coded(Coding::kSigned);
  if (type == "iu8")
    return coded(has_lane(in.bit_list("neg_lo"), side) ? Coding::kSigned : Coding::kUnsigned);
  if (type != "f8f6f4") return plain(type);
  const std::string modifier =
      in.is_gfx9() ? side == 0 ? "cbsz" : "blgp" : wmma_modifier(side, "fmt");
  return coded(static_cast<Coding>(choice(in, modifier, "MATRIX_FMT_", "FP8 BF8 FP6 BF6 FP4")));
}

void lay_out(Fragment& fragment, AmdProduct geometry, MmaOperand operand) {
  const bool is_accumulator = operand == MmaOperand::kAccumulator;
  if (!is_accumulator) geometry.bits = fragment.bits;
  const unsigned lines = is_accumulator ? geometry.shape.m : geometry.shape.k;
  fragment.per_lane = fragment_size(geometry, operand);
  fragment.line_starts.resize(std::size_t{geometry.blocks} * lines);
  for (unsigned at = 0; at < fragment.per_lane * geometry.lanes; at += geometry.shape.m) {
    const BlockIndex first =
        fragment_element(geometry, operand, at % geometry.lanes, at / geometry.lanes);
    const unsigned line = operand == MmaOperand::kA ? first.at.column : first.at.row;
    fragment.line_starts[first.block * lines + line] = at;
  }
}

/// A constant stands for each of C's elements.
void bind_addend(Decoder& in, Fragment& c) {
  const Operand operand = in.operand(3);
  if (operand.kind != Operand::Kind::kConstant || operand.has_modifiers()) {
    c.slot = in.read_vector(3, c.dwords());
    return;
  }
  const Reading reading = c.element == Element::kF16    ? Reading::kF16
                          : c.element == Element::kBf16 ? Reading::kBf16
                          : c.element == Element::kF64  ? Reading::kF64
                                                        : Reading::kBits32;
  const std::uint64_t bits = operand.bits(reading);
  const std::uint64_t pair = c.bits == 16   ? (bits & 0xFFFF) * 0x0001000100010001
                             : c.bits == 32 ? bits << 32 | bits
                                            : bits;
  for (unsigned i = 0; i < c.dwords(); ++i)
    c.constant.insert(c.constant.end(), in.width(), static_cast<std::uint32_t>(pair >> i % 2 * 32));
}

void decode_signs(Decoder& in, Product& product) {
  if (product.d.element == Element::kI32) {
    product.saturates = !in.is_gfx9() && in.has("clamp");
    return;
  }
  if (in.is_gfx9() && product.d.element != Element::kF64) return;
  const unsigned low = in.bit_list(in.is_gfx9() ? "neg" : "neg_lo");
  const unsigned high = in.is_gfx9() ? 0 : in.bit_list("neg_hi");
  const bool is_half_negated = product.a.bits == 16 && (low ^ high) % 4 != 0;
  if (is_half_negated || (product.a.element == Element::kCoded && (low | high) % 4 != 0))
    in.unsupported(in.name() + " with these neg_lo and neg_hi on A or B");
  product.a.negates = has_lane(low, 0);
  product.b.negates = has_lane(low, 1);
  product.c.negates = has_lane(low, 2);
  product.c.absolute = has_lane(high, 2);
}

/// MFMA has a lane for each scale, and WMMA a lane for each line.
Scale decode_scale(Decoder& in, unsigned side, unsigned depth) {
  if (in.operand(4 + side).kind != Operand::Kind::kVector)
    in.unsupported(in.name() + " with a scale that is no vector register");
  Scale scale{in.read_vector(4 + side, 32 / depth), &codes_of(Coding::kE8m0), depth};
  if (in.is_gfx9()) {
    scale.lane_step = in.name().find("32x32") != std::string::npos ? 32 : 16;
    scale.first_byte =
        (in.bit_list("op_sel") >> side & 1) + 2 * (in.bit_list("op_sel_hi") >> side & 1);
    return scale;
  }
  scale.first_lane = 16 * choice(in, wmma_modifier(side, "scale"), "MATRIX_SCALE_", "ROW0 ROW1");
  scale.byte_step = 1;
  const unsigned format =
      choice(in, wmma_modifier(side, "scale_fmt"), "MATRIX_SCALE_FMT_", "E8 E5M3 E4M3");
  if (format == 1) in.unsupported(in.name() + " with E5M3 scales");
  if (format == 2) scale.codes = &codes_of(Coding::kFp8);
  scale.is_confirmed = depth == 32 && scale.first_lane == 0 && format == 0;
  return scale;
}

/// A name is v_mfma or v_wmma, [scale], D's type, the shape, [blocks], A's type, [B's type].
void decode_matrix(Decoder& in, const layout::NamedProduct& named) {
  const layout::Words parts = layout::split(named.name, "_");
  const bool is_scaled = parts[2].starts_with("scale");
  const std::string& result = parts[is_scaled ? 3 : 2];
  const bool has_two_types = parts.back() == "fp8" || parts.back() == "bf8";
  Product product{named.product, multiplicand(in, parts.end()[has_two_types ? -2 : -1], 0),
                  multiplicand(in, parts.back(), 1), plain(result == "bf16f32" ? "f32" : result),
                  plain(result == "bf16f32" ? "bf16" : result)};
  lay_out(product.a, product.geometry, MmaOperand::kA);
  lay_out(product.b, product.geometry, MmaOperand::kB);
  lay_out(product.c, product.geometry, MmaOperand::kAccumulator);
  lay_out(product.d, product.geometry, MmaOperand::kAccumulator);
  product.a.slot = in.read_vector(1, product.a.dwords());
  product.b.slot = in.read_vector(2, product.b.dwords());
  bind_addend(in, product.c);
  if (is_scaled) {
    const unsigned depth = parts[2] == "scale16" ? 16 : 32;
    product.scales = {decode_scale(in, 0, depth), decode_scale(in, 1, depth)};
  }
  product.d.slot = in.write_vector(0, product.d.dwords());
  decode_signs(in, product);
  for (const unsigned side : {0, 1}) in.has(wmma_modifier(side, "reuse"));  // Only hints.
  in.traits() = {.effect = Effect::kMultiplies, .crosses_lanes = true};
  in.emit(execute, in.keep(std::move(product)));
}

/// With the spellings from before gfx942, such as 32x32x4bf16_1k for 32x32x4_2b_bf16.
std::string spellings(const layout::NamedProduct& named, Targets targets) {
  const layout::Words parts = layout::split(named.name, "_");
  const std::string& type = parts.back();
  if (targets == kGfx1250 || type == "fp8" || type == "bf8" || type == "f8f6f4") return named.name;
  const std::string old = "|v_mfma_" + parts[2] + "_" + parts[3] + type;
  return named.name + old + (type == "bf16" ? old + "_1k" : "");
}

}  // namespace

Forms matrix_forms() {
  Forms forms;
  for (const layout::NamedProduct& named : layout::amd_products()) {
    Targets targets = 0;
    for (const Target target : {kGfx942, kGfx950, kGfx1250}) {
      if (named.targets.find(to_string(target)) != std::string_view::npos) targets |= target;
    }
    forms.push_back(
        {spellings(named, targets), targets, [named](Decoder& in) { decode_matrix(in, named); }});
  }
  return forms;
}

}  // namespace gpusim::amd
