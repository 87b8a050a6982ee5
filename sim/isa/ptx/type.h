// PTX's data types, as they appear in declarations and as modifiers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpusim::ptx {

// clang-format off
enum class Type : std::uint8_t {
  kPred,
  kB1, kB8, kB16, kB32, kB64, kB128,
  kU2, kU4, kU8, kU16, kU32, kU64, kU16x2,
  kS2, kS4, kS8, kS16, kS32, kS64, kS16x2,
  kF16, kF16x2, kBf16, kBf16x2, kTf32, kF32, kF64,
  kE4m3, kE5m2, kE4m3x2, kE5m2x2,
  kF32x2, kE2m1x2, kE2m3x2, kE3m2x2, kUe8m0x2, kE2m1x4, kE2m3x4, kE3m2x4, kE4m3x4, kE5m2x4,
};
// clang-format on

/// From a modifier without its dot, such as "f32".
std::optional<Type> parse_type(std::string_view name);
std::string_view to_string(Type type);
unsigned bit_width(Type type);
bool is_signed(Type type);  ///< s2 to s64, and s16x2.
bool is_float(Type type);
/// b8 to b128.
Type bits_type(unsigned bits);

}  // namespace gpusim::ptx
