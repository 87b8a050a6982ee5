#pragma once

#include <cstdint>
#include <string_view>

namespace gpusim {

/// The element type of a buffer. kE4m3 is the 8-bit format with no infinities.
enum class DType : std::uint8_t {
  kU8,
  kI8,
  kU16,
  kI16,
  kU32,
  kI32,
  kU64,
  kI64,
  kF16,
  kBf16,
  kF32,
  kF64,
  kE4m3,
  kE5m2,
};

/// The spelling in traces and reports, such as "bf16".
std::string_view to_string(DType dtype);

}  // namespace gpusim
