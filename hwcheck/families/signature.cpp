#include "hwcheck/families/signature.h"

#include <algorithm>

namespace gpusim::hwcheck {
namespace {

using Signature = std::vector<Parameter>;

/// A letter for each operand. t and l have the mnemonic's first and last type, and w is twice t
/// with .wide. i is a word, n a number of bits, p a predicate and k a byte that must be a literal.
std::string letters_of(const Mnemonic& op, const std::vector<NumberType>& types) {
  const auto is = [&](std::initializer_list<std::string_view> opcodes) {
    return std::count(opcodes.begin(), opcodes.end(), op.words()[0]) != 0;
  };
  const std::string joined = op.has_any({"and", "or", "xor"}) ? "p" : "";
  if (op.has("pack")) return op.has("b32") ? "iiii" : "iii";
  if (is({"cvt"})) return types[0].packing > types[1].packing ? "tll" : "tl";
  if (is({"abs", "neg", "not", "cnot", "brev", "mov"})) return "tt";
  if (is({"rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"})) return "tt";
  if (is({"popc", "clz", "bfind"})) return "it";
  if (is({"mad", "madc", "mad24", "fma", "sad", "dp4a", "dp2a", "prmt"})) return "wttw";
  if (is({"shl", "shr", "szext"})) return "ttn";
  if (is({"bfe", "fns"})) return "ttnn";
  if (is({"bfi"})) return "tttnn";
  if (is({"bmsk"})) return "tnn";
  if (is({"shf"})) return "tttn";
  if (is({"lop3"})) return "ttttk" + joined;
  if (is({"testp"})) return "pt";
  if (is({"setp"})) return "ptt" + joined;
  if (is({"set"})) return "tll" + joined;
  if (is({"selp"})) return "tttp";
  if (is({"slct"})) return "tttl";
  return "wtt";
}

Parameter plain(const NumberType& type) {
  return {type, type.bits() == 1 ? 1 : std::max(type.bits(), 16U)};
}

Parameter parameter_for(char letter, Dice& dice, const Mnemonic& op,
                        const std::vector<NumberType>& types) {
  Parameter parameter = plain(NumberType(letter == 'p' ? "pred" : "b32"));
  if (letter == 'w' && op.has("wide"))
    return plain(NumberType(types[0].bits() == 16 ? "b32" : "b64"));
  if (letter == 'w' || letter == 't') return plain(types.front());
  if (letter == 'l') return plain(types.back());
  if (letter == 'k') parameter.literal = std::to_string(dice.below(256));
  if (letter == 'n') parameter.usual_limit = types[0].bits() + 2;
  return parameter;
}

/// The simulator has handlers of their own for constant counts and selectors.
void choose_literals(Dice& dice, const Mnemonic& op, Signature& signature) {
  if (!dice.one_in(3)) return;
  // CUDA 13.0 miscompiles some bit fields whose constant position or length is a word or more.
  const unsigned most = op.has_any({"bfe", "bfi"}) ? signature[0].type.bits() - 1 : ~0U;
  for (Parameter& each : signature) {
    if (!each.usual_limit) continue;
    each.literal = std::to_string(dice.between(0, std::min(*each.usual_limit, most)));
  }
  if (op.has("prmt")) signature.back().literal = std::to_string(dice.below(0x10000));
}

/// cvt chops a source and extends a result, if an integer's register is wider than its type.
void widen_registers(Dice& dice, Signature& signature) {
  for (Parameter& each : signature) {
    if (!each.type.format)
      each.register_bits = std::max(each.register_bits, dice.pick({16U, 32U, 64U}));
  }
}

Signature two_or_four_way(Dice& dice, unsigned ways) {
  Signature signature(4, plain(NumberType("b32")));
  if (!dice.one_in(2)) return signature;
  for (unsigned i = 0; i < 3; ++i) signature[i].suffix = ways == 2 ? ".h" : ".b";
  const unsigned written = 1 + dice.below((1U << ways) - 1);
  for (unsigned way = ways; way-- > 0;) {
    if ((written >> way & 1) != 0) signature[0].suffix += std::to_string(way);
    for (const unsigned i : {1, 2}) signature[i].suffix += std::to_string(dice.below(2 * ways));
  }
  return signature;
}

Signature scalar_video(Dice& dice, const Mnemonic& op) {
  const auto part = [&] {
    return dice.one_in(2) ? dice.pick({".b0", ".b1", ".b2", ".b3", ".h0", ".h1"}) : "";
  };
  Signature signature(4, plain(NumberType("b32")));
  signature[1].suffix = part();
  signature[2].suffix = part();
  if (op.has("vmad")) {
    const std::uint64_t negated = op.has("po") ? 0 : dice.below(4);
    if (negated != 0) signature[negated].prefix = "-";
  } else if (!op.has_any({"add", "min", "max"})) {
    signature[0].suffix = part();
    if (signature[0].suffix.empty()) signature.pop_back();
  }
  return signature;
}

}  // namespace

Signature signature_of(Dice& dice, const Mnemonic& op) {
  const std::string& opcode = op.words()[0];
  if (opcode.starts_with('v')) {
    const bool is_simd = opcode.ends_with('2') || opcode.ends_with('4');
    return is_simd ? two_or_four_way(dice, opcode.back() - '0') : scalar_video(dice, op);
  }
  const std::vector<NumberType> types = types_in(op);
  Signature signature;
  for (const char letter : letters_of(op, types)) {
    signature.push_back(parameter_for(letter, dice, op, types));
  }
  if (signature.back().register_bits == 1 && dice.one_in(3)) signature.back().prefix = "!";
  if (opcode == "fns") {
    signature[2].usual_limit = 31;
    signature[2].exceeds_limit = false;
  }
  if (opcode == "cvt" && !op.has_any({"pack", "bf16"})) widen_registers(dice, signature);
  choose_literals(dice, op, signature);
  return signature;
}

}  // namespace gpusim::hwcheck
