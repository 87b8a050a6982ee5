#include "hwcheck/families/tcgen05/product_forms.h"

namespace gpusim::hwcheck::tcgen05 {
namespace {

using ref::tcgen05::ProductForm;
using ref::tcgen05::ProductModifiers;
using U32 = std::uint32_t;

U32 draw_types(Dice& dice, const ProductModifiers& modifiers) {
  const auto encode = [](U32 a, U32 b, U32 d) { return a << 7 | b << 10 | d << 4; };
  if (modifiers.kind == "tf32") return encode(2, 2, 1);
  if (modifiers.kind == "f16")
    return dice.pick({encode(0, 0, 1), encode(1, 1, 1), encode(0, 0, 0)});
  if (modifiers.is_four_bit()) return encode(1, 1, 0);
  const bool is_integer = modifiers.kind == "i8";
  const auto any = [&] { return is_integer ? dice.pick({0, 1}) : dice.pick({0, 1, 3, 4, 5}); };
  const U32 a = any();
  const U32 b = any();
  if (is_integer) return encode(a, b, 2) | dice.pick({0, 8});
  return encode(a, b, modifiers.is_scaled() ? 0 : dice.pick({1, 0}));
}

U32 draw_m(Dice& dice, const Mnemonic& op, const ProductModifiers& modifiers) {
  if (modifiers.is_weight_stationary) return dice.pick({128, 64, 32});
  const bool needs_all_lanes =
      op.has("ashift") || (modifiers.is_scaled() && (modifiers.blocks == 1 || op.has("sp")));
  return modifiers.blocks * (needs_all_lanes ? 128 : dice.pick({128, 64}));
}

/// The first byte of each operand's scales, and for sm_103a the longer k.
U32 draw_scales(Dice& dice, const Mnemonic& op, const ProductModifiers& modifiers,
                bool may_be_long) {
  const bool is_long = may_be_long && modifiers.is_four_bit() && dice.target().sm == 103 &&
                       !op.has("sp") && !op.has_prefix("scale_vec") && dice.one_in(2);
  unsigned step = modifiers.is_four_bit() ? 2 : 1;
  if (modifiers.has_blocks_of_16) step *= 2;
  if (is_long) step /= 2;
  U32 bits = is_long ? U32{1} << 31 : 0;
  for (const unsigned at : {4, 29}) bits |= step * dice.below(4 / step) << at;
  return bits | (modifiers.has_blocks_of_16 && dice.one_in(2) ? 0 : 1 << 23);
}

U32 any_descriptor(Dice& dice, const Mnemonic& op, bool a_is_in_tensor_memory, unsigned columns) {
  const ProductModifiers modifiers = modifiers_in(op);
  const U32 m = draw_m(dice, op, modifiers);
  const U32 n = modifiers.is_weight_stationary ? dice.pick({64, 128, 256})
                                               : 8 * dice.between(1, std::min(columns / 4, 32U));
  U32 bits = draw_types(dice, modifiers) | m / 16 << 24 | n / 8 << 17;
  if (modifiers.kind != "i8") bits |= dice.below(4) << 13;
  if (!modifiers.is_four_bit()) {
    if (!a_is_in_tensor_memory) bits |= dice.below(2) << 15;
    bits |= dice.below(2) << 16;
  }
  if (op.has("sp")) bits |= 4 | (op.has_any({"kind::f16", "kind::tf32"}) ? dice.below(2) : 0);
  if (modifiers.is_weight_stationary) bits |= dice.below(m == 32 ? 3 : 4) << 30;
  if (!modifiers.is_scaled()) return bits;
  return bits |
         draw_scales(dice, op, modifiers, !a_is_in_tensor_memory && m == 128 * modifiers.blocks);
}

bool is_in_the_manual(const ProductForm& form) {
  for (const ref::tcgen05::Multiplicand& matrix : {form.a, form.b}) {
    if (matrix.is_mn_major && matrix.packing.bits < 8) return false;
  }
  if (form.is_weight_stationary) return !form.is_sparse || form.n <= 128;
  const bool has_wide_steps = (form.b.is_mn_major && form.b.packing.bits == 8) ||
                              (form.kind == "i8" && (form.blocks == 2 || form.n > 32));
  return form.n % (form.blocks * (has_wide_steps ? 16 : 8)) == 0;
}

}  // namespace

ProductModifiers modifiers_in(const Mnemonic& op) {
  ProductModifiers modifiers{.blocks = op.digit("cta_group::#"),
                             .is_weight_stationary = op.has("ws"),
                             .has_blocks_of_16 = op.has_any({"block16", "scale_vec::4X"})};
  for (const std::string_view kind :
       {"f16", "tf32", "f8f6f4", "i8", "mxf8f6f4", "mxf4", "mxf4nvf4"}) {
    if (op.has("kind::" + std::string(kind))) modifiers.kind = kind;
  }
  return modifiers;
}

U32 draw_instruction_descriptor(Dice& dice, const Mnemonic& op, bool a_is_in_tensor_memory,
                                unsigned columns) {
  return dice.until([&] { return any_descriptor(dice, op, a_is_in_tensor_memory, columns); },
                    [&](U32 bits) {
                      const ProductForm form(modifiers_in(op), bits);
                      return is_in_the_manual(form) && form.columns() <= columns;
                    });
}

}  // namespace gpusim::hwcheck::tcgen05
