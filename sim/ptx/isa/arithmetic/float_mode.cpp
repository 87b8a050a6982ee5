#include "sim/ptx/isa/arithmetic/float_mode.h"

#include <algorithm>

namespace gpusim::ptx::arithmetic {

FloatFormat format_of(Type type) {
  switch (type) {
    case Type::kE4m3x2:
      return numeric::kE4m3;
    case Type::kE5m2x2:
      return numeric::kE5m2;
    case Type::kF16:
    case Type::kF16x2:
      return numeric::kF16;
    case Type::kBf16:
    case Type::kBf16x2:
      return numeric::kBf16;
    case Type::kTf32:
      return numeric::kTf32;
    case Type::kF64:
      return numeric::kF64;
    default:
      return numeric::kF32;
  }
}

Rounding rounding_of(const Decoder& in) {
  return in.choose<Rounding>({{"rna", Rounding::kNearestAway},
                              {"rz", Rounding::kTowardZero},
                              {"rzi", Rounding::kTowardZero},
                              {"rm", Rounding::kDown},
                              {"rmi", Rounding::kDown},
                              {"rp", Rounding::kUp},
                              {"rpi", Rounding::kUp}},
                             Rounding::kNearestEven);
}

FloatMode::FloatMode(const Decoder& in)
    : format(format_of(in.type())),
      rounding(rounding_of(in)),
      packed(bit_width(in.type()) == 2 * format.width()),
      flush(in.has("ftz") && format != numeric::kF64),
      saturate(in.has("sat")),
      relu(in.has("relu")) {}

U64 FloatMode::output(U64 bits) const {
  if (format.is_nan(bits)) return saturate ? 0 : bits;
  if ((saturate || relu) && format.is_negative(bits)) return 0;
  return input(saturate ? std::min(bits, format.one()) : bits);
}

}  // namespace gpusim::ptx::arithmetic
