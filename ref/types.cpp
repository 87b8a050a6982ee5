#include "ref/types.h"

#include <Eigen/Core>
#include <bit>
#include <cstdint>

namespace gpusim::ref {

using Eigen::numext::bit_cast;

Word extend(Type type, Word value) {
  const bool negative = type.is_signed() && (value & type.sign_bit()) != 0;
  return negative ? value | ~type.all_ones() : value;
}

double to_number(Type type, Word value) {
  if (!type.is_float()) return static_cast<double>(static_cast<__int128_t>(extend(type, value)));
  if (type == kF16) return static_cast<float>(bit_cast<Eigen::half, std::uint16_t>(value));
  if (type == kBf16) return static_cast<float>(bit_cast<Eigen::bfloat16, std::uint16_t>(value));
  if (type == kF64) return std::bit_cast<double, std::uint64_t>(value);
  return std::bit_cast<float, std::uint32_t>(value);
}

Word from_number(Type type, double number) {
  if (!type.is_float()) return static_cast<std::int64_t>(number) & type.all_ones();
  if (type == kF64) return std::bit_cast<std::uint64_t>(number);
  const auto single = static_cast<float>(number);
  if (type == kF16) return bit_cast<std::uint16_t>(Eigen::half(single));
  if (type == kBf16) return bit_cast<std::uint16_t>(Eigen::bfloat16(single));
  return std::bit_cast<std::uint32_t>(single);
}

}  // namespace gpusim::ref
