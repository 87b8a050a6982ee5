// Integer building blocks that several groups of instructions share.
#pragma once

#include <algorithm>
#include <type_traits>

#include "sim/isa/ptx/instructions/arithmetic/lanewise.h"

namespace gpusim::ptx::arithmetic {

/// The integer that is twice as wide as T, and signed if T is.
template <class T>
using Doubled = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, S32, std::conditional_t<sizeof(T) == 4, S64, __int128_t>>,
    std::conditional_t<sizeof(T) == 2, U32, std::conditional_t<sizeof(T) == 4, U64, __uint128_t>>>;

template <class T>
T multiply_high(T a, T b) {
  return static_cast<T>(Doubled<T>{a} * b >> kBits<T>);
}

/// An integer type whose width is known only at run time.
struct IntegerFormat {
  std::uint8_t bits = 32;
  bool has_sign = false;

  static IntegerFormat of(Type type) {
    return {static_cast<std::uint8_t>(bit_width(type)), is_signed(type)};
  }

  U64 mask() const { return ~U64{0} >> (64 - bits); }
  U64 max() const { return has_sign ? mask() >> 1 : mask(); }
  S64 min() const { return has_sign ? static_cast<S64>(~max()) : 0; }

  /// The value in the low bits of `word`. A u64 wraps.
  S64 extend(U64 word) const {
    const U64 sign = has_sign ? max() + 1 : 0;
    return static_cast<S64>(((word & mask()) ^ sign) - sign);
  }
  /// Element number `index` of those packed in `word`, lowest first.
  S64 element(U64 word, unsigned index) const { return extend(word >> (index * bits)); }
  U64 with_element(U64 word, unsigned index, S64 value) const {
    const unsigned shift = index * bits;
    return (word & ~(mask() << shift)) | (value & mask()) << shift;
  }
  S64 clamp(__int128_t value) const {
    return static_cast<S64>(std::clamp<__int128_t>(value, min(), max()));
  }
};

inline constexpr IntegerFormat kS32Format{32, true};

}  // namespace gpusim::ptx::arithmetic
