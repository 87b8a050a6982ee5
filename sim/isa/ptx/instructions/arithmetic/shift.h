// Shifts by any amount, which C++ leaves undefined from the operand's width on.
#pragma once

#include <type_traits>

#include "sim/isa/ptx/instructions/arithmetic/lanewise.h"

namespace gpusim::ptx::arithmetic {

template <class T>
T shift_left(T a, U32 amount) {
  return amount < kBits<T> ? static_cast<T>(a << amount) : 0;
}

template <class T>
T shift_right(T a, U32 amount) {
  if constexpr (std::is_signed_v<T>) {
    return static_cast<T>(a >> (amount < kBits<T> ? amount : kBits<T> - 1));
  } else {
    return amount < kBits<T> ? static_cast<T>(a >> amount) : 0;
  }
}

// An amount that has wrapped below zero is a large one, and so contributes nothing.
inline Words shift_words_left(Words a, U32 amount) {
  return {shift_left(a.low, amount), shift_left(a.high, amount) | shift_left(a.low, amount - 32) |
                                         shift_right(a.low, 32 - amount)};
}

/// What .clamp and .wrap do to a number of bits.
struct AmountMode {
  explicit AmountMode(const Decoder& in) : mask(in.has("wrap") ? 31 : ~U32{0}) {}
  U32 limit(U32 amount) const { return (amount & mask) < 32 ? amount & mask : 32; }

  U32 mask;
};

}  // namespace gpusim::ptx::arithmetic
