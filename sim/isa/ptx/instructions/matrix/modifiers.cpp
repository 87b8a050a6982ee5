#include "sim/isa/ptx/instructions/matrix/modifiers.h"

#include <charconv>

#include "sim/isa/ptx/instructions/float_formats.h"
#include "sim/isa/tensor_core/multiply.h"

namespace gpusim::ptx {
namespace {

using numeric::Rounding;

tensor_core::Number number_of(Type type) {
  return {static_cast<std::uint8_t>(bit_width(type)), is_signed(type), format_of(type)};
}

unsigned number_after(std::string_view text, char letter) {
  unsigned number = 0;
  std::from_chars(text.data() + text.find(letter) + 1, text.data() + text.size(), number);
  return number;
}

}  // namespace

MmaShape shape_of(const Decoder& in) {
  for (const std::string_view modifier : in.modifiers()) {
    if (modifier.starts_with('m') && !modifier.starts_with("mma")) {
      return {number_after(modifier, 'm'), number_after(modifier, 'n'),
              number_after(modifier, 'k')};
    }
  }
  in.reject("the instruction needs a shape");
}

tensor_core::Arithmetic arithmetic_of(const Decoder& in, Type a, Type b, Type accumulator) {
  return {.a = number_of(a),
          .b = number_of(b),
          .accumulator = number_of(accumulator),
          .saturate = in.has("satfinite"),
          .exclusive = in.has("xor"),
          .rounding = in.choose<Rounding>(
              {{"rz", Rounding::kTowardZero}, {"rm", Rounding::kDown}, {"rp", Rounding::kUp}},
              Rounding::kNearestEven)};
}

tensor_core::Multiply multiply_for(Type multiplicand) {
  if (multiplicand == Type::kF64) return tensor_core::multiply_doubles;
  return is_float(multiplicand) ? tensor_core::multiply_floats : tensor_core::multiply_integers;
}

Fragment fragment_of(MmaShape shape, MmaOperand operand, Type type) {
  const Type register_type = bit_width(type) < 32 || type == Type::kTf32 ? Type::kB32 : type;
  const unsigned count = fragment_size(shape, operand) * bit_width(type) / bit_width(register_type);
  return {register_type, count, count};
}

Fragment wmma_fragment_of(MmaShape shape, MmaOperand operand, Type type) {
  Fragment fragment = fragment_of(shape, operand, type);
  // Volta needed eight.
  if (type == Type::kF16 && operand != MmaOperand::kAccumulator) fragment.registers = 8;
  return fragment;
}

}  // namespace gpusim::ptx
