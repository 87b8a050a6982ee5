#include "sim/runtime/cuda/blas/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/core/numeric/float_format.h"
#include "sim/runtime/cuda/blas/calls.h"

namespace gpusim::blas {
namespace {

/// None for an integer.
std::optional<numeric::FloatFormat> format_of(Type type) {
  switch (type) {
    case Type::kF32:
    case Type::kComplexF32:
      return numeric::kF32;
    case Type::kF64:
    case Type::kComplexF64:
      return numeric::kF64;
    case Type::kF16:
      return numeric::kF16;
    case Type::kBf16:
      return numeric::kBf16;
    case Type::kE4m3:
      return numeric::kE4m3;
    case Type::kE5m2:
      return numeric::kE5m2;
    case Type::kE2m1:
      return numeric::kE2m1;
    default:
      return std::nullopt;
  }
}

std::uint64_t bits_for(Type type, double value) {
  using numeric::Overflow;
  if (const auto format = format_of(type)) {
    return numeric::narrow(*format, value, numeric::Rounding::kNearestEven,
                           is_fp8(type) ? Overflow::kSaturate : Overflow::kIeee);
  }
  value = type == Type::kI32 ? std::fmod(value, 0x1p32) : std::clamp(value, -128.0, 127.0);
  return std::isnan(value) ? 0 : std::llrint(value);
}

}  // namespace

unsigned part_bits(Type type) {
  if (const auto format = format_of(type)) return format->width();
  return type == Type::kI32 ? 32 : type == Type::kBit ? 1 : 8;
}

double load_part(Type type, std::span<const std::byte> run, std::uint64_t index) {
  if (type == Type::kBit) return std::to_integer<int>(run[index / 8] >> index % 8) & 1;
  if (type == Type::kE2m1)
    return widen(numeric::kE2m1, std::to_integer<unsigned>(run[index / 2] >> index % 2 * 4) & 15);
  const unsigned bytes = part_bits(type) / 8;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &run[index * bytes], bytes);
  if (type == Type::kUe4m3) return std::abs(widen(numeric::kE4m3, bits));
  if (type == Type::kUe8m0) return bits == 0xFF ? NAN : std::ldexp(1, static_cast<int>(bits) - 127);
  if (const auto format = format_of(type)) return numeric::widen(*format, bits);
  return type == Type::kI32 ? static_cast<std::int32_t>(bits) : static_cast<std::int8_t>(bits);
}

void store_part(Type type, std::span<std::byte> run, std::uint64_t index, double value) {
  if (type == Type::kBit) {
    run[index / 8] |= std::byte{value != 0} << index % 8;
    return;
  }
  const unsigned bytes = part_bits(type) / 8;
  const std::uint64_t bits = bits_for(type, value);
  std::memcpy(&run[index * bytes], &bits, bytes);
}

Compute compute_named(int number) {
  const auto is_among = [&](std::initializer_list<int> numbers) {
    return std::ranges::count(numbers, number) != 0;
  };
  if (is_among({64, 65, 2})) return Compute::kF16;
  if (is_among({68, 69, 74, 75, 77, 78, 0, 4})) return Compute::kF32;
  if (is_among({70, 71, 79, 1, 5})) return Compute::kF64;
  require_support(is_among({72, 73, 10}), "its compute type is no cublasComputeType_t");
  return Compute::kI32;
}

std::optional<Type> scalar_type(Compute compute, Type in, Type out) {
  using enum Type;
  struct Combination {
    Compute compute;
    Type in, out, scalar;
  };
  static const std::initializer_list<Combination> combinations{
      {Compute::kF16, kF16, kF16, kF16},
      {Compute::kF32, kF16, kF16, kF32},
      {Compute::kF32, kF16, kF32, kF32},
      {Compute::kF32, kBf16, kBf16, kF32},
      {Compute::kF32, kBf16, kF32, kF32},
      {Compute::kF32, kI8, kF32, kF32},
      {Compute::kF32, kF32, kF32, kF32},
      {Compute::kF32, kComplexI8, kComplexF32, kComplexF32},
      {Compute::kF32, kComplexF32, kComplexF32, kComplexF32},
      {Compute::kF64, kF64, kF64, kF64},
      {Compute::kF64, kComplexF64, kComplexF64, kComplexF64},
      {Compute::kI32, kI8, kI32, kI32}};
  for (const Combination& one : combinations) {
    if (one.compute == compute && one.in == in && one.out == out) return one.scalar;
  }
  return std::nullopt;
}

}  // namespace gpusim::blas
