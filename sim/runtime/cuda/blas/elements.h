// The types of matrices' elements, and those that cuBLAS multiplies in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace gpusim::blas {

/// cudaDataType. Only those that cuBLAS has products of.
enum class Type : int {
  kUnset = -1,
  kF32 = 0,
  kF64 = 1,
  kF16 = 2,
  kI8 = 3,
  kComplexF32 = 4,
  kComplexF64 = 5,
  kComplexI8 = 7,
  kI32 = 10,
  kBf16 = 14,
  kE4m3 = 28,
  kE5m2 = 29,
  kUe8m0 = 30,
  kE2m1 = 33,
  kUe4m3 = -3,  ///< gpusim's own, since cudaDataType gives it the number of kE4m3.
  kBit = -2,    ///< gpusim's own, for the mask of a ReLU.
};

/// cublasComputeType_t, without its variants. They permit less precision, or forbid it.
enum class Compute : int { kF16 = 64, kF32 = 68, kF64 = 70, kI32 = 72 };

constexpr bool is_complex(Type type) {
  return type == Type::kComplexF32 || type == Type::kComplexF64 || type == Type::kComplexI8;
}
constexpr bool is_fp8(Type type) { return type == Type::kE4m3 || type == Type::kE5m2; }
constexpr bool is_narrow(Type type) { return is_fp8(type) || type == Type::kE2m1; }

/// A real element has one *part*, and a complex one two.
unsigned part_bits(Type type);
inline unsigned element_bits(Type type) { return part_bits(type) * (is_complex(type) ? 2 : 1); }
double load_part(Type type, std::span<const std::byte> run, std::uint64_t index);
/// Rounds to the nearest. The types of 8 bits saturate, and kI32 wraps. `run` starts as zeros.
void store_part(Type type, std::span<std::byte> run, std::uint64_t index, double value);

/// Takes the variants too, and the cudaDataType that old programs pass. Refuses anything else.
Compute compute_named(int number);
/// The type of alpha and beta, if both libraries multiply `in` by `in` to `out` that way.
std::optional<Type> scalar_type(Compute compute, Type in, Type out);

}  // namespace gpusim::blas
