#include "ref/tcgen05/product_form.h"

#include <array>

namespace gpusim::ref::tcgen05 {
namespace {

Multiplicand multiplicand_of(const ProductModifiers& modifiers, unsigned type) {
  if (modifiers.kind == "tf32") return {"tf32", {32, 32}};
  if (modifiers.kind == "f16") return {type == 0 ? "f16" : "bf16", {16, 16}};
  if (modifiers.kind == "i8") return {type == 0 ? "u8" : "s8"};
  if (modifiers.is_four_bit()) return {"e2m1", {4, 4}};
  constexpr std::array<std::string_view, 6> kTypes{"e4m3", "e5m2", "", "e2m3", "e3m2", "e2m1"};
  return {kTypes.at(type), {type < 2 ? 8U : type < 5 ? 6U : 4U, 8}};
}

}  // namespace

ProductForm::ProductForm(const ProductModifiers& modifiers, std::uint32_t descriptor)
    : ProductModifiers(modifiers) {
  const auto bits = [&](unsigned first, unsigned last) {
    return descriptor >> first & ((2U << (last - first)) - 1);
  };
  const auto flag = [&](unsigned bit) { return bits(bit, bit) != 0; };
  a = multiplicand_of(modifiers, bits(7, 9));
  b = multiplicand_of(modifiers, bits(10, 12));
  a.is_negated = flag(13);
  b.is_negated = flag(14);
  a.is_mn_major = flag(15);
  b.is_mn_major = flag(16);
  is_sparse = flag(2);
  n = 8 * bits(17, 22);
  k = (is_sparse ? 512 : 256) / a.packing.slot_bits;
  if (is_scaled()) {
    m = 128 * bits(27, 28);
    if (flag(31)) k = 96;
    scale_type = flag(23) ? "ue8m0" : "ue4m3";
    a.first_scale_byte = bits(29, 30);
    b.first_scale_byte = bits(4, 5);
    return;
  }
  m = 16 * bits(24, 28);
  selector = bits(0, 1);
  saturates = flag(3);
  d_type = std::array{"f16", "f32", "s32"}.at(bits(4, 5));
}

bool ProductForm::uses_half_the_lanes() const {
  return rows() == 64 && !is_weight_stationary && (blocks == 1 || is_sparse);
}

unsigned ProductForm::scales() const {
  return is_scaled() ? stored_k() / (has_blocks_of_16 ? 16 : 32) : 0;
}

}  // namespace gpusim::ref::tcgen05
