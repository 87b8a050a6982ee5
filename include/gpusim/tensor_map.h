// Tensor maps, the descriptors of tensor copies (TMA). docs/tensor-maps.md has the rules.
//
//   TensorMapSpec spec;  // 64 x 64 tiles of a matrix with 128 rows of 100 halves
//   spec.dtype = TensorType::kF16;
//   spec.dims = {100, 128};
//   spec.strides = {200};
//   spec.box = {64, 64};
//   validate_tensor_map(spec)->message();
//   // "strides[0] is 200, but must be a multiple of 16; the nearest legal value is 208"
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/layout/swizzle.h"

namespace gpusim {

/// Numbered as CUtensorMapDataType.
enum class TensorType : std::uint8_t {
  kU8,
  kU16,
  kU32,
  kI32,
  kU64,
  kI64,
  kF16,
  kF32,
  kF64,
  kBf16,
  kF32Ftz,
  kTf32,
  kTf32Ftz,
  // Blackwell's packed types. Sizes and coordinates count single elements.
  kB4x16,     ///< 16U4_ALIGN8B: 4 bits, dense in shared memory too.
  kB4x16P64,  ///< 16U4_ALIGN16B: a load gives each sixteen 16 bytes, and fills the first 8.
  kB6x16P32,  ///< 16U6_ALIGN16B: the same with 12. A store takes each element from a byte.
};

/// Numbered as CUtensorMapInterleave.
enum class Interleave : std::uint8_t { kNone, k16B, k32B };

/// What a load gives for elements outside the tensor. Numbered as CUtensorMapFloatOOBfill.
enum class OobFill : std::uint8_t { kZero, kNan };

/// Which im2col instructions a map serves: .im2col, or Blackwell's .im2col::w or .im2col::w::128.
enum class Im2colWide : std::uint8_t { kNo, kW, kW128 };

/// What cuTensorMapEncodeIm2col and cuTensorMapEncodeIm2colWide take in place of a box.
struct Im2colSpec {
  std::vector<std::int32_t> lower;  ///< The corners: two fewer than `dims`, W first. If wide, W.
  std::vector<std::int32_t> upper;
  std::uint32_t channels = 0;
  std::uint32_t pixels = 0;  ///< kW128 ignores it.
  Im2colWide wide = Im2colWide::kNo;
};

/// The arguments of cuTensorMapEncodeTiled and its kin, innermost dimension first.
struct TensorMapSpec {
  TensorType dtype = TensorType::kU8;
  std::uint64_t address = 0;
  std::vector<std::uint64_t> dims;
  std::vector<std::uint64_t> strides;  ///< In bytes; one fewer than `dims`.
  std::vector<std::uint32_t> box;      ///< Unused with `im2col`.
  std::optional<Im2colSpec> im2col;
  std::vector<std::uint32_t> element_strides;  ///< Empty means all ones.
  Interleave interleave = Interleave::kNone;
  Swizzle swizzle = Swizzle::kNone;
  OobFill oob_fill = OobFill::kZero;
};

/// Why a tensor map is refused.
struct TensorMapRejection {
  std::string field;    ///< As a trace spells it, such as "box[0]".
  std::string value;    ///< What the field holds.
  std::string rule;     ///< What it must be or do, such as "be a multiple of 16".
  std::string nearest;  ///< The closest value that keeps the rule.

  /// All four as one sentence.
  std::string message() const;
};

/// The first rule of the CUDA driver's that `spec` breaks, or nothing if the driver accepts it.
/// From "sm_100" on, `arch` has more types, swizzles and modes.
std::optional<TensorMapRejection> validate_tensor_map(const TensorMapSpec& spec,
                                                      std::string_view arch = "sm_90a");

}  // namespace gpusim
