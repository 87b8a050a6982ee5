// tcgen05.mma and tcgen05.mma.ws: where each operand lies. ref/dot_product.h has the arithmetic.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ref/tcgen05/product_form.h"
#include "ref/tcgen05/tensor_memory.h"

namespace gpusim::ref::tcgen05 {

/// As the instruction takes them. Those of 32 bits are addresses in tensor memory.
struct ProductOperands {
  std::uint32_t d = 0;
  std::optional<std::uint32_t> a;  ///< Or else `a_descriptor`.
  std::uint64_t a_descriptor = 0;
  std::uint64_t b_descriptor = 0;
  std::uint32_t metadata = 0;
  std::uint32_t a_scales = 0;
  std::uint32_t b_scales = 0;
  std::array<std::uint32_t, 8> disabled_lanes{};
  bool accumulates = true;
  unsigned input_shift = 0;  ///< scale-input-d.
  std::uint64_t zero_columns = 0;
  bool shifts_a = false;
};

/// What one block has.
struct Block {
  TensorMemory& memory;
  Memory a;  ///< Shared memory, as each descriptor counts it.
  Memory b;
};

/// `group` is one block, or a pair with the even one first.
void multiply(const ProductForm& form, const ProductOperands& operands, std::vector<Block>& group);

}  // namespace gpusim::ref::tcgen05
