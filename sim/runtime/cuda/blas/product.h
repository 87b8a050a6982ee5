// The one computation behind every GEMM, GEMV and cublasLtMatmul:
//
//   D = scale_d * activation(alpha * (scale_a * A)(scale_b * B) + beta * scale_c * C + bias)
//
// It is done in double precision, and rounded once.
#pragma once

#include <map>
#include <vector>

#include "sim/runtime/cuda/blas/calls.h"
#include "sim/runtime/cuda/blas/elements.h"

namespace gpusim::blas {

/// Elements that lie column after column, and how a product sees them.
struct Matrix {
  /// `count` elements in device memory, as a column.
  static Matrix column(const char* name, Type type, const void* pointer, std::int64_t count = 1);
  /// alpha or beta. One on the host is read now.
  static Matrix scalar(const char* name, Type type, const void* pointer, bool is_on_device);

  const char* name = nullptr;  ///< As cuBLAS's manual has it.
  Type type = Type::kF32;
  Address address = 0;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t leading = 1;  ///< From column to column, in elements.

  std::int64_t batch_stride = 0;  ///< In elements.
  bool is_list = false;           ///< `address` leads to a pointer for each product of the batch.
  std::vector<std::byte> held;    ///< If not empty, the elements themselves.

  bool is_reversed = false;  ///< The last column comes first, as in a vector with a negative step.
  bool is_transposed = false;
  bool is_conjugated = false;
  /// Blackwell's scales lie in tiles of 128 rows and 4 columns, one row of tiles after another.
  /// Element (r, c) of a tile is its number 16 (r % 32) + 4 (r / 32) + c.
  bool is_tiled = false;
  /// Of a factor or an addend: how many rows and columns share one of its elements. Its last row
  /// and column cover all the rest, so a single element applies to a whole matrix.
  std::int64_t shared_rows = 1;
  std::int64_t shared_columns = 1;

  std::int64_t seen_rows() const { return is_transposed ? columns : rows; }
  std::int64_t seen_columns() const { return is_transposed ? rows : columns; }
  /// Refuses sizes that make no sense.
  void validate() const;
};

enum class Input : std::uint8_t {
  kAlpha,
  kBeta,
  kA,
  kB,
  kC,
  kBias,
  kAux,  ///< What the forward pass has left, for the gradient of its activation.
  kScaleA,
  kScaleB,
  kScaleC,
  kScaleD,
  kScaleAux,
};

enum class Output : std::uint8_t {
  kD,
  kAux,  ///< The activation's input, or the mask of a ReLU.
  kRowSumsOfD,
  kRowSumsOfA,
  kColumnSumsOfB,
  kGreatestOfD,  ///< The greatest magnitude, before the scale.
  kGreatestOfAux,
};

enum class Activation : std::uint8_t { kNone, kRelu, kGelu, kReluGradient, kGeluGradient };

/// It needs alpha, beta, A, B, C and D.
struct Product {
  std::map<Input, Matrix> inputs;
  std::map<Output, Matrix> outputs;
  Activation activation = Activation::kNone;
  std::int64_t batch = 1;
};

/// Makes them one task of the stream. Refuses a GPU that has faulted, and a stream that is none.
void submit(const char* function, cuda::Handle stream, std::vector<Product> products);

}  // namespace gpusim::blas
