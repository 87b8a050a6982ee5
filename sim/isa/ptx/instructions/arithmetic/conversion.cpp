// cvt, from and to every type and with every modifier. Blackwell adds packed_conversion.cpp.
#include <cmath>

#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/arithmetic/integer.h"
#include "sim/isa/ptx/instructions/arithmetic/plain_conversion.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

using numeric::kF64;

/// A result is extended to 64 bits as its type says, which suits a register of any width.
struct Conversion {
  explicit Conversion(const Decoder& in)
      : mode(in),
        from_format(format_of(in.type(1))),
        to(IntegerFormat::of(in.type(0))),
        from(IntegerFormat::of(in.type(1))),
        to_float(is_float(in.type(0))),
        from_float(is_float(in.type(1))),
        // The GPU ignores .ftz on the way to f16, which shows when it rounds up or down.
        flush_source(in.has("ftz") && in.type(1) == Type::kF32 && in.type(0) != Type::kF16),
        to_whole(in.has("rni") || in.has("rzi") || in.has("rmi") || in.has("rpi")),
        overflow(in.has("satfinite") ? numeric::Overflow::kSaturate : numeric::Overflow::kIeee) {
    mode.flush = mode.flush && in.type(0) == Type::kF32;
  }

  FloatMode mode;  ///< Of the result.
  FloatFormat from_format;
  IntegerFormat to;
  IntegerFormat from;
  bool to_float;
  bool from_float;
  bool flush_source;
  bool to_whole;
  numeric::Overflow overflow;
};

double round_to_whole(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kTowardZero:
      return std::trunc(value);
    case Rounding::kDown:
      return std::floor(value);
    case Rounding::kUp:
      return std::ceil(value);
    default:
      return std::nearbyint(value);
  }
}

U64 from_integer(const Conversion& cvt, U64 bits) {
  const S64 extended = cvt.from.extend(bits);
  const __int128_t value = cvt.from.has_sign ? __int128_t{extended} : static_cast<U64>(extended);
  if (!cvt.to_float) return cvt.mode.saturate ? cvt.to.clamp(value) : cvt.to.extend(extended);
  const numeric::Unpacked parts{value < 0, static_cast<U64>(value < 0 ? -value : value), 0};
  return cvt.mode.output(numeric::pack(cvt.mode.format, parts, cvt.mode.rounding));
}

U64 float_to_integer(const Conversion& cvt, double whole) {
  if (!std::isnan(whole)) {
    return cvt.to.clamp(static_cast<__int128_t>(std::clamp(whole, -0x1p64, 0x1p64)));
  }
  const bool wide = cvt.from.bits == 64 || cvt.to.bits == 64;
  return wide ? cvt.to.extend(U64{1} << (cvt.to.bits - 1)) : 0;
}

/// To and from f64 a NaN keeps its sign and the top of its payload.
U64 converted_nan(const Conversion& cvt, double nan) {
  const FloatFormat to = cvt.mode.format;
  if (to != kF64 && cvt.from_format != kF64) return to.nan();
  const U64 bits = std::bit_cast<U64>(nan) | kQuietBit;
  const U64 fraction = (bits & (kF64.min_normal() - 1)) >> (kF64.fraction_bits - to.fraction_bits);
  return (std::signbit(nan) ? to.sign_bit() : 0) | to.infinity() | fraction;
}

U64 from_float(const Conversion& cvt, U64 bits) {
  if (cvt.flush_source)
    bits = std::bit_cast<U32>(canonical(flushed(std::bit_cast<float>(static_cast<U32>(bits)))));
  double value = numeric::widen(cvt.from_format, bits);
  if (cvt.to_whole && std::isfinite(value)) value = round_to_whole(value, cvt.mode.rounding);
  if (!cvt.to_float) return float_to_integer(cvt, value);
  if (std::isnan(value)) return cvt.mode.output(converted_nan(cvt, value));
  return cvt.mode.rounded([&](FloatFormat format) {
    return numeric::narrow(format, value, cvt.mode.rounding, cvt.overflow);
  });
}

U32 to_tf32(const Conversion& cvt, U32 bits) {
  return from_float(cvt, bits) << numeric::kTf32Shift;
}

/// .rna is integer arithmetic on the GPU, which treats a NaN as if it were a number beyond
/// infinity.
U32 to_tf32_ties_away(const Conversion& cvt, U32 bits) {
  constexpr U32 kStep = 1U << numeric::kTf32Shift;
  const auto is_finite = [](U32 value) { return (value & 0x7F800000) != 0x7F800000; };
  const U32 rounded = (bits + numeric::blend(is_finite(bits), kStep / 2, 0)) & ~(kStep - 1);
  const U32 step_back = cvt.overflow == numeric::Overflow::kSaturate ? kStep : 0;
  return rounded - numeric::blend(is_finite(rounded), 0, step_back);
}

template <class To, class From>
To convert(const Conversion& cvt, From bits) {
  return static_cast<To>(cvt.from_float ? from_float(cvt, bits) : from_integer(cvt, bits));
}

template <class To>
To convert_two(const Conversion& cvt, U32 upper, U32 lower) {
  return static_cast<To>(from_float(cvt, upper) << cvt.mode.format.width() |
                         from_float(cvt, lower));
}

template <class To>
To convert_packed(const Conversion& cvt, U32 both) {
  return convert_two<To>(cvt, both >> cvt.from_format.width(), both);
}

template <class To>
void emit_conversion(Decoder& in) {
  if (in.operand_count() == 3) return emit_lane_by_lane<convert_two<To>>(in);
  if (FloatMode(in).packed && is_float(in.type(0)))
    return emit_lane_by_lane<convert_packed<To>>(in);
  if (bit_width(in.type(1)) == 64) return emit_lane_by_lane<convert<To, U64>>(in);
  emit_lane_by_lane<convert<To, U32>>(in);
}

template <unsigned kSources = 1>
void decode_cvt(Decoder& in) {
  in.write(0, in.type(0), Width::kAtLeast);
  for (unsigned i = 1; i <= kSources; ++i) in.read(i, in.type(1), Width::kAtLeast);
  if (in.register_bits(0) > 64) return in.emit_unsupported();
  if (emit_plain_conversion(in)) return;
  return in.register_bits(0) == 64 ? emit_conversion<U64>(in) : emit_conversion<U32>(in);
}

}  // namespace

Forms conversion_forms() {
  const std::string integer = " u8|u16|u32|u64|s8|s16|s32|s64";
  const std::string to_whole = "cvt rni|rzi|rmi|rpi";
  const std::string rounded = "cvt rn|rz|rm|rp";
  const auto decode = decode_cvt<>;
  return {
      {"cvt" + integer + integer, kSm75, decode, kKeepsAddress},
      // .sat is legal only where it can change a value.
      {"cvt sat u8|u16|u32|u64 s8|s16|s32|s64", kSm75, decode},
      {"cvt sat u8|s8 u16|u32|u64", kSm75, decode},
      {"cvt sat u16|s16 u32|u64", kSm75, decode},
      {"cvt sat u32|s32 u64", kSm75, decode},
      {"cvt sat s8 u8|s16|s32|s64", kSm75, decode},
      {"cvt sat s16 u16|s32|s64", kSm75, decode},
      {"cvt sat s32 u32|s64", kSm75, decode},
      {"cvt sat s64 u64", kSm75, decode},

      {to_whole + " {ftz} {sat}" + integer + " f32", kSm75, decode},
      {to_whole + " {sat}" + integer + " f16|f64", kSm75, decode},
      {to_whole + " u16|u32|u64|s16|s32|s64 bf16", kSm90, decode},
      {rounded + " {ftz} {sat} f32" + integer, kSm75, decode},
      {rounded + " {sat} f16|f64" + integer, kSm75, decode},
      {rounded + " bf16 u16|u32|u64|s16|s32|s64", kSm90, decode},

      {"cvt {rni|rzi|rmi|rpi} {sat} f16 f16", kSm75, decode},
      {"cvt {rni|rzi|rmi|rpi} bf16 bf16", kSm90, decode},
      {"cvt {rni|rzi|rmi|rpi} {ftz} {sat} f32 f32", kSm75, decode},
      {"cvt {rni|rzi|rmi|rpi} {sat} f64 f64", kSm75, decode},

      {"cvt {ftz} {sat} f32 f16", kSm75, decode},
      {"cvt {rn|rz|rm|rp} {ftz@90} f32 bf16", kSm80, decode},
      {"cvt {sat} f64 f16", kSm75, decode},
      {"cvt {rn|rz|rm|rp} f64 bf16", kSm90, decode},
      {"cvt {ftz} {sat} f64 f32", kSm75, decode},

      {"cvt {rn|rz|rm|rp} f16 bf16", kSm90, decode},
      {"cvt {rn|rz|rm|rp} bf16 f16", kSm90, decode},
      {rounded + " {ftz} {sat} f16 f32", kSm75, decode},
      {rounded + " {ftz} bf16 f32", kSm80, decode},
      {rounded + " {sat} f16 f64", kSm75, decode},
      {rounded + " bf16 f64", kSm90, decode},
      {rounded + " {ftz} {sat} f32 f64", kSm75, decode},

      {"cvt rn|rz relu {satfinite} f16|bf16 f32", kSm80, decode},
      {"cvt rn|rz satfinite f16|bf16@80 f32", kSm75, decode},
      {"cvt rn|rz {relu} {satfinite} f16x2|bf16x2 f32", kSm80, decode_cvt<2>},
      {"cvt rna {satfinite} tf32 f32", kSm80, lanewise<to_tf32_ties_away>},
      {"cvt rn|rz {relu} {satfinite@100} tf32 f32", kSm90, lane_by_lane<to_tf32>},
      {"cvt rn satfinite {relu} e4m3x2|e5m2x2 f32", kSm89, decode_cvt<2>},
      {"cvt rn satfinite {relu} e4m3x2|e5m2x2 f16x2", kSm89, decode},
      {"cvt rn {relu} f16x2 e4m3x2|e5m2x2", kSm89, decode},
  };
}

}  // namespace gpusim::ptx::arithmetic
