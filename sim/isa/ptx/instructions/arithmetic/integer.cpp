// Integer arithmetic. Sums and low products are unsigned whatever the type, so that they wrap, and
// their 32-bit functions serve 16 bits too.
#include "sim/isa/ptx/instructions/arithmetic/integer.h"

#include <bit>

#include "sim/core/numeric/half.h"
#include "sim/isa/ptx/instructions/families.h"
#include "sim/isa/ptx/syntax.h"

namespace gpusim::ptx::arithmetic {
namespace {

U32 add(U32 a, U32 b) { return a + b; }
U32 subtract(U32 a, U32 b) { return a - b; }
U32 negate(U32 a) { return 0 - a; }

Words add_words(Words a, Words b) {
  const U32 low = a.low + b.low;
  return {low, a.high + b.high + (low < a.low ? 1 : 0)};
}
Words subtract_words(Words a, Words b) {
  return {a.low - b.low, a.high - b.high - (a.low < b.low ? 1 : 0)};
}
Words negate_words(Words a) { return subtract_words({0, 0}, a); }

U16 add_halves(U16 a, U16 b) { return a + b; }
S32 add_saturated(S32 a, S32 b) { return kS32Format.clamp(S64{a} + b); }
S32 subtract_saturated(S32 a, S32 b) { return kS32Format.clamp(S64{a} - b); }

U32 multiply(U32 a, U32 b) { return a * b; }
Words multiply_words(Words a, Words b) {
  return {a.low * b.low, multiply_high(a.low, b.low) + a.low * b.high + a.high * b.low};
}
template <class T>
U32 multiply_wide16(T a, T b) {
  return Doubled<T>{a} * b;
}
template <class T>
Words multiply_wide32(T a, T b) {
  return {multiply(a, b), static_cast<U32>(multiply_high(a, b))};
}

/// `kMultiply(a, b) + c`, wrapping.
template <auto kMultiply, class T, class Sum = T>
Sum multiply_add(T a, T b, Sum c) {
  if constexpr (std::is_same_v<Sum, Words>) {
    return add_words(kMultiply(a, b), c);
  } else {
    using Unsigned = std::make_unsigned_t<Sum>;
    return static_cast<Sum>(static_cast<Unsigned>(kMultiply(a, b)) + static_cast<Unsigned>(c));
  }
}
template <auto kMultiply>
S32 multiply_add_saturated(S32 a, S32 b, S32 c) {
  return add_saturated(kMultiply(a, b), c);
}

/// Most wide products scale an index by an element's size, for which two shifts are much faster.
struct PowerOfTwo {
  static bool is_factor(Decoder& in) {
    const Operand& factor = in.operand(2);
    return factor.kind == Operand::Kind::kInteger && std::has_single_bit(factor.value) &&
           factor.value >= 2 && factor.value <= 1U << 30;
  }
  explicit PowerOfTwo(Decoder& in) : exponent(std::countr_zero(in.operand(2).value)) {}
  U32 exponent;
};

template <class T>
Words scale(const PowerOfTwo& factor, T a, T /*b*/) {
  return {static_cast<U32>(a) << factor.exponent, static_cast<U32>(a >> (32 - factor.exponent))};
}
template <class T>
Words scale_add(const PowerOfTwo& factor, T a, T b, Words c) {
  return add_words(scale(factor, a, b), c);
}

template <class T>
void decode_mul_wide(Decoder& in) {
  return PowerOfTwo::is_factor(in) ? lanewise<scale<T>>(in) : lanewise<multiply_wide32<T>>(in);
}
template <class T>
void decode_mad_wide(Decoder& in) {
  if (PowerOfTwo::is_factor(in)) return lanewise<scale_add<T>>(in);
  lanewise<multiply_add<multiply_wide32<T>, T, Words>>(in);
}

/// 32 bits of the 48-bit product, from bit `kFrom` up.
template <class T, unsigned kFrom>
T multiply24(T a, T b) {
  constexpr IntegerFormat kFactor{24, std::is_signed_v<T>};
  return static_cast<T>(kFactor.extend(a) * kFactor.extend(b) >> kFrom);
}

template <class T>
T add_distance(T a, T b, T c) {
  return static_cast<T>(static_cast<U64>(c) + std::max(a, b) - std::min(a, b));
}

template <class T>
T absolute(T a) {
  return a < 0 ? static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(a)) : a;
}

// PTX leaves division by zero open. The GPU gives all ones, as quotient and as remainder.
// Doubles divide in vectors, and are exact enough for 32 bits.
template <class T>
T quotient(T a, T b) {
  const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
  if constexpr (sizeof(T) == 4) {
    const auto divisor = static_cast<T>(numeric::blend(negates | (b == 0), 1, b));
    const auto divided = static_cast<T>(static_cast<double>(a) / divisor);
    return numeric::blend(b == 0, ~0U, numeric::blend(negates, negate(a), divided));
  } else {
    return static_cast<T>(b == 0 ? ~U64{0} : negates ? U64{0} - a : a / b);
  }
}
template <class T>
T remainder(T a, T b) {
  using Unsigned = std::conditional_t<sizeof(T) == 8, U64, U32>;
  const Unsigned rest =
      static_cast<Unsigned>(a) - static_cast<Unsigned>(quotient(a, b)) * static_cast<Unsigned>(b);
  return static_cast<T>(rest | (0 - static_cast<Unsigned>(b == 0)));
}

template <auto kFunction>
void decode_division(Decoder& in) {
  if constexpr (sizeof kFunction(0, 0) == 4) {
    lanewise<kFunction>(in);
  } else {
    lane_by_lane<kFunction>(in);
  }
}

template <class T>
T minimum(T a, T b) {
  return a < b ? a : b;
}
template <class T>
T maximum(T a, T b) {
  return a < b ? b : a;
}
template <auto kFunction, class T>
T relu(T a, T b) {
  return maximum<T>(kFunction(a, b), 0);
}

template <auto kFunction>
U32 on_both_halves(U32 a, U32 b) {
  return static_cast<U16>(kFunction(a, b)) | static_cast<U32>(kFunction(a >> 16, b >> 16)) << 16;
}

struct DotProduct {
  explicit DotProduct(const Decoder& in)
      : a_mask(is_signed(in.type(0))          ? ~0U
               : in.has("lo") || in.has("hi") ? 0xFFFF
                                              : 0xFF),
        b_mask(is_signed(in.type(1)) ? ~0U : 0xFF),
        b_shift(in.has("hi") ? 16 : 0) {}

  // What to keep of an element that has been extended by its sign.
  U32 a_mask;
  U32 b_mask;
  U32 b_shift;
};

template <unsigned kTerms>
U32 dot_product(const DotProduct& dot, U32 a, U32 b, U32 c) {
  const auto element = [](U32 word, unsigned bits, unsigned index) -> U32 {
    return static_cast<S32>(word << (32 - bits * (index + 1))) >> (32 - bits);
  };
  for (unsigned i = 0; i < kTerms; ++i)
    c += (element(a, 32 / kTerms, i) & dot.a_mask) * (element(b >> dot.b_shift, 8, i) & dot.b_mask);
  return c;
}

/// The instructions that have a function of their own for each of the six integer types.
template <class T>
void add_forms_of(const std::string& type, Forms& forms) {
  forms.insert(forms.end(),
               {
                   {"mul hi " + type, kSm75, lanewise<multiply_high<T>>},
                   {"mad hi " + type, kSm75, lane_by_lane<multiply_add<multiply_high<T>, T>>},
                   {"sad " + type, kSm75, lane_by_lane<add_distance<T>>},
                   {"div " + type, kSm75, decode_division<quotient<T>>},
                   {"rem " + type, kSm75, decode_division<remainder<T>>},
                   {"min " + type, kSm75, lanewise<minimum<T>>},
                   {"max " + type, kSm75, lanewise<maximum<T>>},
               });
}

}  // namespace

Forms integer_forms() {
  Forms forms{
      {"add u16|s16|u32|s32", kSm75, lanewise<add>, kAdds},
      {"add u64|s64", kSm75, lanewise<add_words>, kAdds},
      {"add sat s32", kSm75, lane_by_lane<add_saturated>},
      {"add u16x2|s16x2", kSm90, lane_by_lane<on_both_halves<add_halves>>},
      {"sub u16|s16|u32|s32", kSm75, lanewise<subtract>, kOffsetsFirst},
      {"sub u64|s64", kSm75, lanewise<subtract_words>, kOffsetsFirst},
      {"sub sat s32", kSm75, lane_by_lane<subtract_saturated>},
      {"neg s16|s32", kSm75, lanewise<negate>},
      {"neg s64", kSm75, lanewise<negate_words>},
      {"abs s16", kSm75, lane_by_lane<absolute<S16>>},
      {"abs s32", kSm75, lanewise<absolute<S32>>},
      {"abs s64", kSm75, lane_by_lane<absolute<S64>>},

      {"mul lo u16|s16|u32|s32", kSm75, lanewise<multiply>},
      {"mul lo u64|s64", kSm75, lanewise<multiply_words>},
      {"mul wide u16", kSm75, lanewise<multiply_wide16<U16>>},
      {"mul wide s16", kSm75, lanewise<multiply_wide16<S16>>},
      {"mul wide u32", kSm75, decode_mul_wide<U32>},
      {"mul wide s32", kSm75, decode_mul_wide<S32>},
      {"mad lo u16|s16|u32|s32", kSm75, lanewise<multiply_add<multiply, U32>>, kMultipliesAndAdds},
      {"mad lo u64|s64", kSm75, lanewise<multiply_add<multiply_words, Words>>, kMultipliesAndAdds},
      {"mad wide u16", kSm75, lane_by_lane<multiply_add<multiply_wide16<U16>, U16, U32>>,
       kMultipliesAndAdds},
      {"mad wide s16", kSm75, lane_by_lane<multiply_add<multiply_wide16<S16>, S16, U32>>,
       kMultipliesAndAdds},
      {"mad wide u32", kSm75, decode_mad_wide<U32>, kMultipliesAndAdds},
      {"mad wide s32", kSm75, decode_mad_wide<S32>, kMultipliesAndAdds},
      {"mad hi sat s32", kSm75, lane_by_lane<multiply_add_saturated<multiply_high<S32>>>},

      {"mul24 lo u32", kSm75, lane_by_lane<multiply24<U32, 0>>},
      {"mul24 lo s32", kSm75, lane_by_lane<multiply24<S32, 0>>},
      {"mul24 hi u32", kSm75, lane_by_lane<multiply24<U32, 16>>},
      {"mul24 hi s32", kSm75, lane_by_lane<multiply24<S32, 16>>},
      {"mad24 lo u32", kSm75, lane_by_lane<multiply_add<multiply24<U32, 0>, U32>>},
      {"mad24 lo s32", kSm75, lane_by_lane<multiply_add<multiply24<S32, 0>, S32>>},
      {"mad24 hi u32", kSm75, lane_by_lane<multiply_add<multiply24<U32, 16>, U32>>},
      {"mad24 hi s32", kSm75, lane_by_lane<multiply_add<multiply24<S32, 16>, S32>>},
      {"mad24 hi sat s32", kSm75, lane_by_lane<multiply_add_saturated<multiply24<S32, 16>>>},
      {"dp4a u32|s32 u32|s32", kSm75, lanewise<dot_product<4>>},
      {"dp2a lo|hi u32|s32 u32|s32", kSm75, lanewise<dot_product<2>>},

      {"min relu s32", kSm90, lane_by_lane<relu<minimum<S32>, S32>>},
      {"max relu s32", kSm90, lane_by_lane<relu<maximum<S32>, S32>>},
      {"min u16x2", kSm90, lane_by_lane<on_both_halves<minimum<U16>>>},
      {"max u16x2", kSm90, lane_by_lane<on_both_halves<maximum<U16>>>},
      {"min s16x2", kSm90, lane_by_lane<on_both_halves<minimum<S16>>>},
      {"max s16x2", kSm90, lane_by_lane<on_both_halves<maximum<S16>>>},
      {"min relu s16x2", kSm90, lane_by_lane<on_both_halves<relu<minimum<S16>, S16>>>},
      {"max relu s16x2", kSm90, lane_by_lane<on_both_halves<relu<maximum<S16>, S16>>>},
  };
  add_forms_of<U16>("u16", forms);
  add_forms_of<S16>("s16", forms);
  add_forms_of<U32>("u32", forms);
  add_forms_of<S32>("s32", forms);
  add_forms_of<U64>("u64", forms);
  add_forms_of<S64>("s64", forms);
  return forms;
}

}  // namespace gpusim::ptx::arithmetic
