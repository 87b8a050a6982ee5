#include "sim/isa/amd/instructions/lane_plan.h"

#include <algorithm>
#include <cmath>

#include "sim/core/base/simd.h"
#include "sim/core/numeric/half.h"
#include "sim/isa/amd/instructions/lane_execution.h"
#include "sim/isa/amd/target.h"

namespace gpusim::amd::alu {
namespace {

using numeric::FloatFormat;
using numeric::Overflow;

constexpr U64 kOnlyNan = 0x80;

/// A format whose lowest 128 codes are those of a kRealWithOneZero type, but for a power of two.
FloatFormat roomier(FloatFormat format) {
  return {static_cast<std::uint8_t>(format.exponent_bits + 1), format.fraction_bits};
}
int excess_bias(FloatFormat format) { return roomier(format).bias() - format.bias() - 1; }

U64 narrow_with_one_zero(FloatFormat format, double value, Overflow overflow) {
  const U64 magnitude =
      numeric::narrow(roomier(format), std::ldexp(std::abs(value), -excess_bias(format)));
  const bool saturates = overflow == Overflow::kSaturate && std::isfinite(value);
  if (magnitude >= kOnlyNan && !saturates) return kOnlyNan;
  return std::min(magnitude, kOnlyNan - 1) | (value < 0 && magnitude != 0 ? kOnlyNan : 0);
}

/// Whatever is too large, and a NaN, becomes the largest value.
U64 narrow_to_finite(FloatFormat format, double value) {
  const U64 magnitude =
      numeric::narrow(roomier(format), std::ldexp(std::abs(value), -excess_bias(format) - 1));
  return std::min(magnitude, format.sign_bit() - 1) | (std::signbit(value) ? format.sign_bit() : 0);
}

double widen_finite(FloatFormat format, U64 bits) {
  const numeric::Unpacked parts = numeric::unpack(format, bits);
  return std::ldexp(parts.negative ? -double(parts.significand) : double(parts.significand),
                    parts.exponent);
}

U64 extended(U64 value, unsigned bits, bool by_sign) {
  const U64 sign = by_sign ? U64{1} << (bits - 1) : 0;
  return ((value & first_lanes(bits)) ^ sign) - sign;
}

/// An inexact result gets an odd last bit, so that narrowing it further rounds as the double would.
float float_to_odd(U64 bits) {
  const auto value = std::bit_cast<double>(bits);
  const auto nearest = static_cast<float>(value);
  const U32 truncated =
      std::bit_cast<U32>(nearest) - (std::fabs(nearest) > std::fabs(value) ? 1 : 0);
  return std::bit_cast<float>(truncated | (nearest != value ? 1 : 0));
}

class ColumnExecution : Execution {
 public:
  using Execution::Execution;

  void run() {
    Columns columns;
    std::array<Column, 2> results;
    for (unsigned part = 0; part < plan_.part_count; ++part) {
      const std::array<Field, 3>& sources = plan_.parts[part].sources;
      for (unsigned i = 0; i < sources.size() && sources[i].type.bits != 0; ++i)
        gather(sources[i], i == 0 && plan_.dpp, columns.sources[i]);
      plan_.function({flags_in(), mode_, sources[0].type.format, plan_.table}, columns,
                     results[part], count_);
    }
    if (plan_.parts[0].result.type.bits == 0) return store_flags(results[0]);
    for (unsigned part = 0; part < plan_.part_count; ++part)
      scatter(plan_.parts[part].result, results[part]);
    if (plan_.flags_out) store_flags(columns.flags_out);
  }

 private:
  template <class Function>
  void update(Column& column, Function function) const {
    for (U64& value : std::span(column).first(count_)) value = function(value);
  }

  template <class Test>
  bool any(const Column& column, Test test) const {
    U64 found = 0;
    for (const U64 value : std::span(column).first(count_)) found |= test(value) ? 1 : 0;
    return found != 0;
  }

  void load(const Field& field, Column& column) const {
    const U32* low = warp_.row(field.slot);
    const unsigned count = count_;
    if (!field.is_row) {
      std::fill_n(column.begin(), count, read_scalar(warp_, field.slot, field.type.dwords()));
    } else if (field.type.dwords() == 1) {
      std::copy_n(low, count, column.begin());
    } else {
      for (std::size_t i = 0; i < count; ++i) column[i] = low[i] | U64{low[count + i]} << 32;
    }
  }

  void gather(const Field field, bool exchanges, Column& column) {
    const Type type = field.type;
    load(field, column);
    if (exchanges) exchange(*plan_.dpp, column);
    if (field.shift != 0 || field.bits != type.bits)
      update(column,
             [=](U64 x) { return extended(x >> field.shift, field.bits, field.sign_extends); });
    if (type.bits < 32 || type == kI32 || field.sign_extends)
      update(column, [=](U64 x) { return extended(x, type.bits, type.kind == Type::kSigned); });
    if (field.absolute) update(column, [=](U64 x) { return x & ~type.sign_bit(); });
    if (field.negates) update(column, [=](U64 x) { return x ^ type.sign_bit(); });
    if (type.is_real()) widen_all(type, column);
  }

  void widen_all(Type type, Column& column) const {
    if (flushes(type, kKeepsInputs)) update(column, [=](U64 x) { return type.format.flushed(x); });
    if (type == kF32) {
      // The host would quiet a signalling NaN.
      update(column, [](U64 x) {
        const U64 quieted = numeric::kF32.is_nan(x) ? (~x & 0x400000) << 29 : 0;
        return std::bit_cast<U64>(double{std::bit_cast<float>(U32(x))}) ^ quieted;
      });
    } else if ((type == kF16 || type == kBf16) &&
               !any(column, [=](U64 x) { return type.format.is_nan(x); })) {
      update(column, [=](U64 x) {
        const U32 bits =
            numeric::blend(type == kF16, std::bit_cast<U32>(numeric::float_from_f16(x)), x << 16);
        return std::bit_cast<U64>(double{std::bit_cast<float>(bits)});
      });
    } else if (type != kF64) {
      update(column, [=](U64 x) { return std::bit_cast<U64>(widen(type, x)); });
    }
  }

  void scale_all(Type type, Column& column) const {
    if (!flushes(type, kKeepsResults) || (mode_.is_ieee() && warp_.width() != wave_size(kGfx1250)))
      warp_.unsupported(op_, "an output modifier in IEEE mode, or while denormals are kept");
    update(column, [scale = plan_.scale](U64 x) {
      return std::bit_cast<U64>(std::bit_cast<double>(x) * scale + 0.0);
    });
  }

  void narrow_all(Type type, Column& column) const {
    if ((type == kF32 ? mode_.rounding32() : mode_.rounding16_64()) != 0)
      warp_.unsupported(op_, "float arithmetic in a mode that does not round to nearest");
    if (plan_.scale != 1) scale_all(type, column);
    if (plan_.clamps) {
      update(column, [keeps_nan = !mode_.clamps_nan_to_zero()](U64 x) {
        const auto value = std::bit_cast<double>(x);
        if (std::isnan(value) && keeps_nan) return x;
        return std::bit_cast<U64>(value > 0 ? std::min(value, 1.0) : 0.0);
      });
    }
    if (type == kF32) {
      update(column, [](U64 x) { return std::bit_cast<U32>(float(std::bit_cast<double>(x))); });
    } else if (type == kF64) {
      update(column, [](U64 x) {
        return x | numeric::blend_wide(numeric::kF64.is_nan(x), U64{1} << 51, 0);
      });
    } else if ((type == kF16 || type == kBf16) && !mode_.saturates_f16() &&
               !any(column, [](U64 x) { return numeric::kF64.is_nan(x); })) {
      type == kF16
          ? update(column, [](U64 x) { return numeric::f16_from_float(float_to_odd(x)); })
          : update(column, [](U64 x) { return numeric::bf16_from_float(float_to_odd(x)); });
    } else {
      const Overflow overflow = mode_.saturates_f16() ? Overflow::kSaturate : Overflow::kIeee;
      const double most =
          plan_.saturates_infinity && overflow == Overflow::kSaturate ? 0x1p127 : INFINITY;
      update(column, [=](U64 x) {
        return narrow(type, std::clamp(std::bit_cast<double>(x), -most, most), overflow);
      });
    }
    if (flushes(type, kKeepsResults)) update(column, [=](U64 x) { return type.format.flushed(x); });
  }

  void scatter(const Field field, Column& column) const {
    const Type type = field.type;
    if (type.is_real()) {
      narrow_all(type, column);
    } else if (plan_.clamps) {
      const S64 least = type.kind == Type::kSigned ? -S64(type.sign_bit()) : 0;
      const S64 most = least + S64(first_lanes(type.bits));
      const S64 floor = plan_.rectifies ? 0 : least;
      update(column, [=](U64 x) { return std::clamp<S64>(x, floor, most); });
    }
    U32* row = warp_.row(field.slot);
    if (field.bits < 32 || type.bits < 32) {
      const U32 kept = field.keeps_rest ? ~(first_lanes(field.bits) << field.shift) : 0;
      const unsigned bits = std::min(field.bits, type.bits);
      for (unsigned i = 0; i < count_; ++i)
        column[i] = (row[i] & kept) | extended(column[i], bits, field.sign_extends) << field.shift;
    }
    store(row, column);
    if (type.dwords() == 1) return;
    update(column, [](U64 x) { return x >> 32; });
    store(row + warp_.width(), column);
  }

  void store(U32* row, const Column& column) const {
    if (lanes_ == first_lanes(count_)) {
      std::copy_n(column.begin(), count_, row);
    } else {
      for (const unsigned lane : EachLane(lanes_)) row[lane] = column[lane];
    }
  }

  void store_flags(const Column& flags) const {
    LaneMask mask = 0;
    for (U64 lane = 0; lane < count_; ++lane) mask |= flags[lane] << lane;
    set_flags(mask);
  }
};

void execute(Warp& warp, const Op& op, LaneMask /*lanes*/) { ColumnExecution(warp, op).run(); }

}  // namespace

Handler column_handler() { return widest<execute>(); }

double scale_of(unsigned exponent) {
  return exponent == 255 ? std::nan("") : std::ldexp(1.0, static_cast<int>(exponent) - 127);
}

[[gnu::noinline]] double widen(Type type, U64 bits) {
  if (type.kind == Type::kFiniteReal) return widen_finite(type.format, bits);
  if (type.kind == Type::kReal) return numeric::widen(type.format, bits);
  if (bits == kOnlyNan) return -std::nan("");
  const double magnitude = numeric::widen(roomier(type.format), bits % kOnlyNan);
  return std::ldexp(bits > kOnlyNan ? -magnitude : magnitude, excess_bias(type.format));
}

[[gnu::noinline]] U64 narrow(Type type, double value, Overflow overflow) {
  const FloatFormat format = type.format;
  if (type.kind == Type::kFiniteReal) return narrow_to_finite(format, value);
  if (type.kind == Type::kRealWithOneZero) return narrow_with_one_zero(format, value, overflow);
  if (!std::isnan(value))
    return numeric::narrow(format, value, numeric::Rounding::kNearestEven,
                           std::isinf(value) ? Overflow::kIeee : overflow);
  const U64 sign = std::signbit(value) ? format.sign_bit() : 0;
  if (!format.has_infinity) return sign | format.nan();
  const U64 payload =
      std::bit_cast<U64>(value) >> (numeric::kF64.fraction_bits - format.fraction_bits);
  return sign | format.infinity() | format.min_normal() / 2 | payload % format.min_normal();
}

}  // namespace gpusim::amd::alu
