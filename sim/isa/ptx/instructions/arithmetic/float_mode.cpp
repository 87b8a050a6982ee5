#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"

#include <algorithm>

namespace gpusim::ptx::arithmetic {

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
