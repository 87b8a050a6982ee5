#include "hwcheck/families/matrices.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace gpusim::hwcheck {
namespace {

using numeric::FloatFormat;
using U64 = std::uint64_t;

/// An element is (noise & mask) | pattern.
struct Character {
  U64 mask = 0;
  U64 pattern = 0;
};

/// A matrix's drawn words. One thread may get kOddValue in place of shaped noise.
enum Word { kMask, kPattern, kOddValue, kWords };

U64 low_bits(unsigned count) { return (U64{1} << count) - 1; }

/// Emits the code that shapes noise.
class Shaper {
 public:
  Shaper(Probe& probe, const std::string& name, unsigned bits)
      : probe_(probe),
        bits_(bits),
        words_(probe.per_case({name + "_shape", unsigned_dtype(bits), kWords})),
        odd_thread_(probe.per_case({name + "_odd_thread"})[0]) {}

  void shape(const std::string& word) const {
    probe_.emit("and.b{0} {1}, {1}, {2}; or.b{0} {1}, {1}, {3};", bits_, word, words_[kMask],
                words_[kPattern]);
  }

  /// Threads count from 1 here, so that 0 is none of them.
  void plant(const std::string& word) const {
    probe_.emit("setp.eq.u32 %is_odd, {}, $(tid + 1); @%is_odd mov.b{} {}, {};", odd_thread_, bits_,
                word, words_[kOddValue]);
  }

 private:
  Probe& probe_;
  unsigned bits_;
  Registers words_;
  std::string odd_thread_;
};

Character integer_character(Dice& dice, const NumberType& type) {
  const unsigned noisy = dice.one_in(2) ? dice.below(type.element_bits) : type.element_bits;
  const U64 top = type.element_mask() / 2;
  return {low_bits(noisy),
          dice.pick({U64{0}, top, top + 1, type.element_mask()}) & ~low_bits(noisy)};
}

/// Short fractions make sums cancel and tie, and turn subnormals and NaNs to zeros and infinities.
Character float_character(Dice& dice, FloatFormat format, int exponent) {
  const unsigned fraction = format.fraction_bits;
  const unsigned dropped = dice.pick({0U, 0U, 0U, fraction / 2, fraction - 1, fraction});
  const unsigned spread =
      std::min<unsigned>(dice.pick({0, 1, 2, 2, 3, 4, 5, 11}), format.exponent_bits);
  U64 mask = low_bits(fraction + spread) & ~low_bits(dropped);
  const U64 field = std::clamp(exponent + format.bias(), 0, 2 * format.bias());
  U64 pattern = field << fraction;
  // Unless the matrix is to have infinities and NaNs, the exponent must not come out as all ones.
  if ((mask | pattern | low_bits(fraction)) == format.nan() && !dice.one_in(4)) {
    mask &= ~format.min_normal();
    pattern &= ~format.min_normal();
  }
  if (dice.one_in(8)) pattern |= low_bits(dropped);
  if (dice.one_in(16)) mask = pattern = 0;
  (dice.one_in(4) ? pattern : mask) |= dice.one_in(8) ? 0 : format.sign_bit();
  return {mask, pattern & ~mask};
}

void draw_matrix(Dice& dice, Case& drawn, const std::string& name, const NumberType& type,
                 int exponent, unsigned threads) {
  const Character character =
      type.format ? float_character(dice, *type.format, exponent) : integer_character(dice, type);
  const bool has_odd_one = dice.one_in(3);
  drawn.set(name + "_odd_thread", {has_odd_one ? dice.between(1, threads) : 0});
  const ref::Place words{drawn[name + "_shape"]};
  const ref::Type element{"b", type.element_bits};
  const unsigned per_word = register_bits(type) / type.element_bits;
  for (unsigned i = 0; i < per_word; ++i) {
    words.set(element, kMask * per_word + i, character.mask);
    words.set(element, kPattern * per_word + i, character.pattern);
    if (has_odd_one) words.set(element, kOddValue * per_word + i, hard_element(dice, type));
  }
}

/// Exponents of A, B and C whose terms meet at an ordinary size, or near a limit of D's format.
std::array<int, 3> draw_exponents(Dice& dice, const ProductTypes& types) {
  if (!types.d.format || !types.a.format || !types.b.format) return {};
  const auto around = [&](int reach) {
    const auto distance = static_cast<int>(dice.below(reach + 1));
    return dice.one_in(2) ? -distance : distance;
  };
  const auto within = [](FloatFormat format, int exponent) {
    return std::clamp(exponent, -format.bias(), format.bias());
  };
  const FloatFormat sum = *types.d.format;
  int aim = dice.pick({0, 0, -sum.bias(), -sum.bias() - sum.fraction_bits, sum.bias() - 3});
  aim += around(4);
  const int a = within(*types.a.format, aim / 2 + around(dice.pick({2, types.a.format->bias()})));
  const int b = within(*types.b.format, aim - a);
  return {a, b, dice.one_in(4) ? aim : a + b + around(dice.pick({3, sum.fraction_bits + 8}))};
}

}  // namespace

MmaShape shape_in(const Mnemonic& op) {
  const std::string& word = *std::find_if(
      op.words().begin(), op.words().end(),
      [](const auto& each) { return each.starts_with('m') && std::isdigit(each.back()) != 0; });
  const auto after = [&](char letter) -> unsigned {
    return std::stoul(word.substr(word.find(letter) + 1));
  };
  return {after('m'), after('n'), after('k')};
}

unsigned register_bits(const NumberType& type) { return std::max(type.bits(), 32U); }

unsigned fragment_registers(const Mnemonic& op, MmaOperand operand, const NumberType& type) {
  constexpr unsigned kHalfMultiplicandRegisters = 8;
  const bool is_wmma = op.has("wmma");
  if (is_wmma && type.format == numeric::kF16 && operand != MmaOperand::kAccumulator) {
    return kHalfMultiplicandRegisters;
  }
  const MatrixIndex extent = matrix_extent(shape_in(op), operand);
  const bool is_quad_pair = !is_wmma && op.has("m8n8k4") && op.has("f16");
  const unsigned lanes = is_quad_pair ? 8 : op.has("wgmma") ? 128 : ref::kWarpSize;
  return extent.row * extent.column * type.bits() / lanes / register_bits(type);
}

ProductTypes ProductTypes::of(const Mnemonic& op) {
  const std::vector<NumberType> types = types_in(op);
  if (types.size() == 2) return {types[0], NumberType("f16"), NumberType("f16"), types[1]};
  return {types[0], types[1], types[2], types.size() == 3 ? types[0] : types[3]};
}

Registers matrix_in_registers(Probe& probe, const std::string& name, const NumberType& type,
                              unsigned registers, Output output) {
  const unsigned bits = register_bits(type);
  const Shaper shaper(probe, name, bits);
  Registers words =
      probe.per_thread({name, unsigned_dtype(bits), registers, Input::kNoise, output});
  for (const std::string& word : words.names) shaper.shape(word);
  shaper.plant(words[0]);
  return words;
}

std::string matrix_in_shared_memory(Probe& probe, const std::string& name, unsigned bytes) {
  const Shaper shaper(probe, name, 32);
  probe.shared({name, DType::kU32, bytes / 4, Input::kNoise});
  probe.emit("mov.u32 %offset, $(tid * 4);\nSHAPE_{0}: ld.shared.b32 %word, [{0} + %offset];",
             name);
  shaper.shape("%word");
  shaper.plant("%word");
  probe.emit("st.shared.b32 [{} + %offset], %word;", name);
  probe.emit("add.u32 %offset, %offset, {}; setp.lt.u32 %more, %offset, {}; @%more bra SHAPE_{};",
             4 * probe.block_threads(), bytes, name);
  return name;
}

void shape_shared_matrix(State& state, const std::string& name, unsigned block_threads) {
  const auto word_of = [&](const std::string& array, unsigned index) {
    return static_cast<std::uint32_t>(state.of(name + array, 0).get(ref::kB32, index));
  };
  const std::uint32_t mask = word_of("_shape", kMask);
  const std::uint32_t pattern = word_of("_shape", kPattern);
  const std::uint32_t odd_value = word_of("_shape", kOddValue);
  const std::uint32_t odd_thread = word_of("_odd_thread", 0);
  auto* words = reinterpret_cast<std::uint32_t*>(state[name].data());
  for (std::size_t i = 0, count = state[name].size() / 4; i < count; ++i)
    words[i] = i % block_threads + 1 == odd_thread ? odd_value : (words[i] & mask) | pattern;
}

int draw_matrices(Dice& dice, Case& drawn, const ProductTypes& types, unsigned threads) {
  const std::array<int, 3> exponents = draw_exponents(dice, types);
  draw_matrix(dice, drawn, "a", types.a, exponents[0], threads);
  draw_matrix(dice, drawn, "b", types.b, exponents[1], threads);
  draw_matrix(dice, drawn, "c", types.c, exponents[2], threads);
  return exponents[2] - exponents[0] - exponents[1];
}

std::vector<ref::Memory> shaped_lanes(State& state, const std::string& name, unsigned shift) {
  const auto drawn = [&](Word word) { return state.of(name + "_shape", 0).get(ref::kB32, word); };
  const ref::Word odd_thread = state.of(name + "_odd_thread", 0).get(ref::kB32);
  std::vector<ref::Memory> lanes = state.lanes(name);
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    const ref::Place words{lanes[lane]};
    for (unsigned i = 0; i < lanes[lane].size() / 4; ++i) {
      const ref::Word shaped = (words.get(ref::kB32, i) & drawn(kMask)) | drawn(kPattern);
      const bool is_odd = i == 0 && odd_thread == lane + 1;
      words.set(ref::kB32, i, (is_odd ? drawn(kOddValue) : shaped) << shift);
    }
  }
  return lanes;
}

}  // namespace gpusim::hwcheck
