// The number format behind each of PTX's float types.
#pragma once

#include "sim/core/numeric/float_format.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::ptx {

/// Of a float type, or of each element of a packed one. It means nothing for an integer type,
/// or for ue8m0.
constexpr numeric::FloatFormat format_of(Type type) {
  // clang-format off
  switch (type) {
    case Type::kE2m1x2: case Type::kE2m1x4: return numeric::kE2m1;
    case Type::kE2m3x2: case Type::kE2m3x4: return numeric::kE2m3;
    case Type::kE3m2x2: case Type::kE3m2x4: return numeric::kE3m2;
    case Type::kE4m3: case Type::kE4m3x2: case Type::kE4m3x4: return numeric::kE4m3;
    case Type::kE5m2: case Type::kE5m2x2: case Type::kE5m2x4: return numeric::kE5m2;
    case Type::kF16: case Type::kF16x2: return numeric::kF16;
    case Type::kBf16: case Type::kBf16x2: return numeric::kBf16;
    case Type::kTf32: return numeric::kTf32;
    case Type::kF64: return numeric::kF64;
    default: return numeric::kF32;
  }
  // clang-format on
}

}  // namespace gpusim::ptx
