// mma on floats, on Blackwell. With no recording to go by, the reference model checks every bit.
#include <algorithm>

#include "hwcheck/families/matrices.h"
#include "hwcheck/families/mma.h"
#include "ref/warp_product.h"
#include "sim/core/base/splitmix.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::hwcheck {
namespace {

/// A's and B's, as PTX spells them.
std::vector<std::string_view> multiplicand_names(const Mnemonic& op) {
  std::vector<std::string_view> names;
  for (const std::string& word : op.words()) {
    for (const std::string_view name :
         {"f16", "f32", "bf16", "tf32", "e4m3", "e5m2", "e3m2", "e2m3", "e2m1"}) {
      if (word == name) names.push_back(name);
    }
  }
  return {names.at(1), names.at(2)};
}

/// Its elements are drawn in the low bits.
NumberType multiplicand_type(std::string_view name, bool is_packed) {
  if (ptx::parse_type(name)) return NumberType(name);
  NumberType type(is_packed ? "u4" : "u8");
  type.format = name == "e2m1" ? numeric::kE2m1 : name == "e2m3" ? numeric::kE2m3 : numeric::kE3m2;
  return type;
}

/// An e2m1 with a byte to itself lies in the middle of it.
unsigned low_padding(const NumberType& type) {
  return type.format == numeric::kE2m1 && type.element_bits == 8 ? 2 : 0;
}

ref::WarpProduct reference_form(const Mnemonic& op, ptx::Target target) {
  const std::vector<std::string_view> names = multiplicand_names(op);
  ref::WarpProduct product{.form = {names[0], names[1], op.has("f32") ? "f32" : "f16"},
                           .k = shape_in(op).k};
  product.form.four_bit_kind = product.k == 64;
  product.element_bits = multiplicand_type(names[0], product.form.four_bit_kind).element_bits;
  if (product.element_bits == 8 && target.sm < 120) product.dot = ref::expanded_dot;
  if (op.has("block_scale")) {
    product.form.scale_type = op.has("ue8m0") ? "ue8m0" : "ue4m3";
    product.scale_count = op.digit("scale_vec::#X", product.k / 32);
  }
  return product;
}

/// The operands of .block_scale for the matrix "a" or "b". The selector is in registers or
/// constant.
class ScaleOperands {
 public:
  ScaleOperands(Dice& dice, Probe& probe, const std::string& matrix, unsigned count)
      : name_(matrix + "_scales"), count_(count), threads_(matrix == "a" ? 2 : 4) {
    text_ = ", " + probe.per_thread({name_})[0] + ", ";
    if (dice.one_in(2)) {
      text_ += probe.per_case({name_ + "_selector", DType::kU16, 2}).braced();
    } else {
      constant_ = draw_selector(dice);
      text_ += fmt::format("{{{}, {}}}", constant_[0], constant_[1]);
    }
  }

  const std::string& text() const { return text_; }

  /// ue8m0 scales lie around 2^`exponent`. Bytes that are not selected are as likely as the others.
  ref::BlockScales draw(Dice& dice, Case& drawn, bool is_ue8m0, int exponent) const {
    const std::vector<unsigned> selector = constant_.empty() ? draw_selector(dice) : constant_;
    if (constant_.empty()) drawn.set(name_ + "_selector", selector);
    const int spread = dice.pick({1, 4, 24, 64, 256});
    const int lowest = is_ue8m0 ? 127 + exponent - spread / 2 : static_cast<int>(dice.below(127));
    const int highest = (is_ue8m0 ? 254 : 126) + (dice.one_in(8) ? 1 : 0);
    const std::uint64_t seed = dice.bits();
    ref::Memory& bytes = drawn[name_];
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const int scale = lowest + static_cast<int>(splitmix64(seed, i) % spread);
      bytes[i] = is_ue8m0 ? std::clamp(scale, 0, highest) : scale % (highest + 1);
    }
    return {drawn.lanes(name_), selector[0], selector[1]};
  }

 private:
  std::vector<unsigned> draw_selector(Dice& dice) const {
    const unsigned byte = dice.below(4 / count_) * count_;
    return {byte, static_cast<unsigned>(dice.below(threads_))};
  }

  std::string name_;
  unsigned count_;
  unsigned threads_;
  std::string text_;
  std::vector<unsigned> constant_;
};

}  // namespace

bool has_blackwell_model(const Mnemonic& op, ptx::Target target) {
  return target.sm >= 100 && !op.has_any({"wmma", "m8n8k4", "f64", "s32"});
}

Probe blackwell_product(Dice& dice, const Mnemonic& op) {
  using enum MmaOperand;
  const ref::WarpProduct form = reference_form(op, dice.target());
  const bool is_packed = form.form.four_bit_kind;
  const NumberType sum(form.form.d_type);
  const ProductTypes types{sum, multiplicand_type(form.form.a_type, is_packed),
                           multiplicand_type(form.form.b_type, is_packed), sum};
  Probe probe;
  const auto input = [&](const std::string& name, MmaOperand operand, const NumberType& type) {
    const Registers words =
        matrix_in_registers(probe, name, type, fragment_registers(op, operand, type));
    for (const std::string& word : words.names) {
      if (low_padding(type) != 0) probe.emit("shl.b32 {0}, {0}, {1};", word, low_padding(type));
    }
    return words.braced();
  };
  std::string operands = input("a", kA, types.a);
  operands += ", " + input("b", kB, types.b);
  operands += ", " + input("c", kAccumulator, sum);
  std::vector<ScaleOperands> scales;
  for (const char* matrix : {"a", "b"}) {
    if (form.scale_count == 0) break;
    operands += scales.emplace_back(dice, probe, matrix, form.scale_count).text();
  }
  const Registers d = probe.per_thread(
      {"d", DType::kU32, fragment_registers(op, kAccumulator, sum), Input::kZeros, Output::kExact});
  probe.emit("{} {}, {};", op.text(), d.braced(), operands);
  probe.capacity = 1024;
  probe.draw = [=](Dice& dice, Case& drawn) {
    ref::WarpProduct product = form;
    const int exponent = draw_matrices(dice, drawn, types, ref::kWarpSize);
    if (!scales.empty()) {
      // Mostly the scales bring the products to the size of C.
      const bool is_ue8m0 = form.form.scale_type == "ue8m0";
      const int both = dice.one_in(4) ? 0 : exponent;
      const int of_a = both / 2 + dice.pick({0, 0, 50, -50});
      product.a_scales = scales[0].draw(dice, drawn, is_ue8m0, of_a);
      product.b_scales = scales[1].draw(dice, drawn, is_ue8m0, both - of_a);
    }
    drawn.model = [=](State& state) mutable {
      product.a = shaped_lanes(state, "a", low_padding(types.a));
      product.b = shaped_lanes(state, "b", low_padding(types.b));
      product.c = shaped_lanes(state, "c");
      state.set_lanes("d", ref::mma(product));
    };
  };
  return probe;
}

}  // namespace gpusim::hwcheck
