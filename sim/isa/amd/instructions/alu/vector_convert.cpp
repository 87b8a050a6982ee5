// Conversions. Most of their work is in reading one type and writing another.
#include <algorithm>
#include <cmath>

#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/lane_table.h"

namespace gpusim::amd {
namespace {

using namespace alu;

/// Toward zero, and far enough out to saturate every type.
S64 whole(double value) {
  return std::isnan(value) ? 0 : static_cast<S64>(std::clamp(value, -0x1p40, 0x1p40));
}

/// Only the exponent of a scale counts.
double power_of_two(double scale) { return scale_of(narrow(kF32, scale) >> 23 & 255); }

void add_between_floats(Table& table) {
  const auto same = [](Lane x) { return x.a; };
  table.add("v_cvt_f32_#", {kF16, kF64, kFp8, kBf8}, {kF32, kEach}, 0, same);
  table.add("v_cvt_f32_bf16", {kF32, kBf16}, kNotOn942 | kKeepsDenormals, same);
  table.add("v_cvt_#_f32", {kF16, kF64}, {kEach, kF32}, 0, same);
  table.add("v_cvt_f16_#", {kFp8, kBf8}, {kF16, kEach}, kOn1250, same);
  table.add("v_cvt_pk_#_f32", {kF16, kBf16}, {kEach, kF32}, kJoins | kNotOn942, same);
  table.add("v_cvt_pk_#_f32", {kFp8, kBf8}, {kEach, kF32}, kJoins | kSaturatesInfinity, same);
  table.add("v_cvt_pk_f32_#", {kFp8, kBf8}, {kF32, kEach}, kSplits, same);
  table.add("v_cvt_pk_f16_#", {kFp8, kBf8}, {kF16, kEach}, kSplits | kOn1250, same);
  table.add("v_cvt_pk_#_f16", {kFp8, kBf8}, {kEach, kF16}, kSplits | kSaturatesInfinity | kOn1250,
            same);
  table.add("s_cvt_f32_f16", {kF32, kF16}, kScalarOn1250, same);
  table.add("s_cvt_f16_f32", {kF16, kF32}, kScalarOn1250, same);
  table.add("s_cvt_hi_f32_f16", {kF32, kU32}, kScalarOn1250,
            [](Lane x) { return widen(kF16, x.a >> 16); });
  const auto toward_zero = [](Lane x) {
    if (std::isnan(x.fa())) return x.fa();
    return widen(kF16, numeric::narrow(numeric::kF16, x.fa(), numeric::Rounding::kTowardZero));
  };
  table.add("v_cvt_pkrtz_f16_f32|v_cvt_pk_rtz_f16_f32", {kF16, kF32}, kJoins, toward_zero);
  table.add("s_cvt_pk_rtz_f16_f32", {kF16, kF32}, kJoins | kScalarOn1250, toward_zero);
}

void add_scaled(Table& table) {
  const auto up = [](Lane x) { return x.fa() * power_of_two(x.fb()); };
  const auto down = [](Lane x) { return x.fa() / power_of_two(x.fb()); };
  constexpr unsigned kScaled = kKeepsDenormals | kOn950;
  for (const Type small : {kFp4, kFp8, kBf8}) {
    const std::string name = name_of(small);
    const unsigned pairs = small == kFp4 ? kScaled | kSelectsByte : kScaled;
    table.add("v_cvt_scalef32_pk_#_" + name, {kF16, kBf16, kF32}, {kEach, small, kF32},
              kSplits | pairs, up);
    table.add("v_cvt_scalef32_pk_" + name + "_#", {kF16, kBf16}, {small, kEach, kF32},
              kSplits | pairs, down);
    table.add("v_cvt_scalef32_pk_" + name + "_f32", {small, kF32, kF32}, kJoins | pairs, down);
    if (small != kFp4)
      table.add("v_cvt_scalef32_#_" + name, {kF16, kF32}, {kEach, small, kF32},
                kSelectsByte | kScaled, up);
  }
}

void add_from_integers(Table& table) {
  const auto real = often_integer([](Lane x) { return static_cast<double>(x.sa()); });
  table.add("v_cvt_f16_#", {kU16, kI16}, {kF16, kEach}, 0, real);
  table.add("v_cvt_f32_#", {kU32, kI32}, {kF32, kEach}, 0, real);
  table.add("v_cvt_f64_#", {kU32, kI32}, {kF64, kEach}, 0, real);
  table.add("s_cvt_f32_#", {kU32, kI32}, {kF32, kEach}, kScalarOn1250, real);
  for (unsigned byte = 0; byte < 4; ++byte) {
    table.add(
        "v_cvt_f32_ubyte" + std::to_string(byte), {kF32, kU32}, kMoves,
        [](Lane x) { return static_cast<double>(x.a >> x.table & 255); }, 8 * byte);
  }
}

void add_to_integers(Table& table) {
  const auto truncated = [](Lane x) { return whole(x.fa()); };
  table.add("v_cvt_#_f16", {kU16, kI16}, {kEach, kF16}, kSaturates, truncated);
  table.add("v_cvt_#_f32", {kU32, kI32}, {kEach, kF32}, kSaturates, truncated);
  table.add("v_cvt_#_f64", {kU32, kI32}, {kEach, kF64}, kSaturates, truncated);
  table.add("s_cvt_#_f32", {kU32, kI32}, {kEach, kF32}, kSaturates | kScalarOn1250, truncated);
  table.add("v_cvt_pk_#_f32", {kU16, kI16}, {kEach, kF32}, kSaturates | kJoins | kOn1250,
            truncated);
  table.add("v_cvt_flr_i32_f32|v_cvt_floor_i32_f32", {kI32, kF32}, kSaturates,
            [](Lane x) { return whole(std::floor(x.fa())); });
  table.add("v_cvt_rpi_i32_f32|v_cvt_nearest_i32_f32", {kI32, kF32}, kSaturates,
            [](Lane x) { return whole(std::floor(x.fa() + 0.5)); });
}

}  // namespace

Forms vector_convert_forms() {
  Table table;
  add_between_floats(table);
  add_scaled(table);
  add_from_integers(table);
  add_to_integers(table);
  return std::move(table.forms);
}

}  // namespace gpusim::amd
