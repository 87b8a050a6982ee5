// What cuBLASLt's descriptors hold. A program may keep one in an opaque struct of its own, so each
// is plain bytes, and no larger than that struct. Attributes are judged only when they are used.
#pragma once

#include "sim/runtime/cuda/blas/calls.h"
#include "sim/runtime/cuda/blas/elements.h"

namespace gpusim::blas {

/// cublasLtMatrixLayout_t.
struct Layout {
  enum Order : int { kByColumns, kByRows, kLastTiled = 4 };

  Type type = Type::kF32;
  Order order = kByColumns;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t leading = 0;
  std::int32_t batch = 1;
  std::int32_t is_list = 0;
  std::int64_t batch_stride = 0;
  std::int64_t plane_offset = 0;
};

/// cublasLtPointerMode_t.
enum class PointerMode : int { kHost, kDevice, kVectors, kAlphaVectorNoBeta, kAlphaVectorHostBeta };

/// The factors for one matrix, all floats.
struct Scales {
  /// cublasLtMatmulMatrixScale_t. kRuns and kTiles are 128 long.
  enum Mode : int { kScalar, kBlocksOf16, kBlocksOf32, kOuterVector, kRuns, kTiles };

  const void* pointer = nullptr;
  Mode mode = kScalar;
};

/// cublasLtMatmulDesc_t.
struct Matmul {
  static constexpr int kFullMatrix = 2;
  static constexpr int kNoEpilogue = 1;

  int compute = 0;
  Type scalars = Type::kF32;
  PointerMode pointer_mode = PointerMode::kHost;
  Operation op_a = Operation::kPlain;
  Operation op_b = Operation::kPlain;
  Operation op_c = Operation::kPlain;
  int fill_mode = kFullMatrix;
  int epilogue = kNoEpilogue;
  Type bias_type = Type::kUnset;
  Type aux_type = Type::kUnset;
  const void* bias = nullptr;
  std::int64_t bias_stride = 0;
  const void* aux = nullptr;
  std::int64_t aux_leading = 0;
  std::int64_t aux_stride = 0;
  std::int64_t alpha_stride = 0;
  Scales scale_a, scale_b, scale_c, scale_d, scale_aux, computed_scale;
  const void* greatest_of_d = nullptr;
  const void* greatest_of_aux = nullptr;

  // These only tune speed or precision.
  int multiprocessors = 0;
  std::int8_t accumulates_fast = 0;
  const void* emulation = nullptr;
};

/// cublasLtMatmulPreference_t. The one algorithm here meets every preference.
struct Preference {
  static constexpr int kAllReductions = 7;
  static constexpr int kUsualAlignment = 256;

  int search_mode = 0;
  int reductions = kAllReductions;
  std::uint64_t workspace_bytes = 0;
  int alignment_a = kUsualAlignment;
  int alignment_b = kUsualAlignment;
  int alignment_c = kUsualAlignment;
  int alignment_d = kUsualAlignment;
  float waves = 0;
  std::uint64_t implementations = ~std::uint64_t{0};
};

static_assert(sizeof(Layout) <= 64 && sizeof(Matmul) <= 256 && sizeof(Preference) <= 64);

}  // namespace gpusim::blas
