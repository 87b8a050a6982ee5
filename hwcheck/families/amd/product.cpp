// MFMA and WMMA on small integers, whose products show where each element lies.
#include "ref/amd/product.h"

#include <algorithm>

#include "hwcheck/families/amd/probes.h"
#include "sim/core/base/splitmix.h"

namespace gpusim::hwcheck::amdgcn {
namespace {

ref::Type type_named(std::string_view word) {
  // A form that takes several formats has fp8 by default.
  static const std::map<std::string_view, ref::Type> by_word{
      {"f16", ref::kF16},   {"bf16", ref::kBf16}, {"f32", ref::kF32},      {"xf32", ref::kF32},
      {"f64", ref::kF64},   {"i8", ref::kS8},     {"iu8", ref::kS8},       {"i32", ref::kS32},
      {"fp8", model::kFp8}, {"bf8", model::kBf8}, {"f8f6f4", model::kFp8}, {"bf16f32", ref::kBf16}};
  return by_word.at(word);
}

/// What a name such as v_mfma_f32_16x16x4_4b_f16 says.
struct Signature {
  Signature(Chip chip, const Mnemonic& op) {
    const std::vector<std::string>& words = op.words();
    const std::string& shape = words.at(3);
    const bool has_blocks = std::isdigit(words.at(4)[0]) != 0;
    product = {chip, number(shape), number(shape.substr(shape.rfind('x') + 1)),
               has_blocks ? number(words[4]) : 1};
    a = type_named(words.at(has_blocks ? 5 : 4));
    b = type_named(words.back());
    d = type_named(words[2]);
    c = op.has("bf16f32") ? ref::kF32 : d;
  }

  static unsigned number(const std::string& text) { return std::stoi(text); }
  unsigned factor_elements() const { return product.blocks * product.m * product.k; }
  unsigned sum_elements() const { return product.blocks * product.m * product.m; }

  model::Product product;
  ref::Type a, b, c, d;
};

/// From -most to most. It takes one choice.
model::Matrices draw_matrices(Dice& dice, unsigned elements, int most) {
  const std::uint64_t seed = dice.bits();
  model::Matrices matrices(elements);
  for (unsigned i = 0; seed != 0 && i < elements; ++i) {
    matrices[i] = static_cast<int>(splitmix64(seed, i) % (2 * most + 1)) - most;
  }
  return matrices;
}

}  // namespace

Probe matrix_product(Dice& dice, Chip chip, const Mnemonic& op) {
  const Signature is(chip, op);
  Wave wave(chip);
  const char sum_file = wave.is_gfx9() && dice.one_in(2) ? 'a' : 'v';
  const auto operand = [&](Array array, ref::Type type, unsigned elements, char file) {
    array.count = elements * type.bytes() / wave.lanes() / 4;
    return wave.registers(std::move(array), file).name();
  };
  const std::string a = operand({"left"}, is.a, is.factor_elements(), 'v');
  const std::string b = operand({"right"}, is.b, is.factor_elements(), 'v');
  const std::string c = operand({"addend"}, is.c, is.sum_elements(), sum_file);
  const std::string d = operand({.name = "sum", .input = kZeros, .output = kExact}, is.d,
                                is.sum_elements(), sum_file);
  wave.issue(fmt::format("{} {}, {}, {}, {}{}", op.text(), d, a, b, c,
                         op.has("iu8") ? " neg_lo:[1,1,0]" : ""));
  Probe probe = wave.finish([=](Dice& dice, Case& drawn) {
    set_exec(drawn, all_lanes(chip));
    const int most = is.d == ref::kBf16 ? 2 : 3;  // bf16 counts exactly up to 256.
    const model::Matrices left = draw_matrices(dice, is.factor_elements(), most);
    const model::Matrices right = draw_matrices(dice, is.factor_elements(), most);
    const model::Matrices addend = draw_matrices(dice, is.sum_elements(), 100);
    drawn["left"] = pack_factor(is.product, is.a, left);
    drawn["right"] = pack_factor(is.product, is.b, right);
    drawn["addend"] = pack_sum(is.product, is.c, addend);
    drawn.model = [=](State& state) {
      state["sum"] = pack_sum(is.product, is.d, multiply_add(is.product, left, right, addend));
    };
  });
  probe.capacity = 8;  // Each case tries every element.
  return probe;
}

}  // namespace gpusim::hwcheck::amdgcn
