// Products for which Hopper and sm_100 have no instruction. The assembler expands each into
// several, and every one of those rounds.
#pragma once

#include "sim/isa/tensor_core/product.h"

namespace gpusim::tensor_core {

/// wmma on tf32: one fused step for each tile along k.
void multiply_stepwise(const Arithmetic& arithmetic, const Product& product);

/// mma on 8-bit floats, with 16 rows and 8 columns. They become f16, and two fused steps from zero
/// take the low and then the high half of every register. An ordinary addition follows.
void multiply_as_halves(const Arithmetic& arithmetic, const Product& product);

/// wmma on f16 with one f16 and one f32 accumulator. `arithmetic` names the type of C. The product
/// is always that into f32, with an ordinary conversion before or after it.
void multiply_changing_accumulator(const Arithmetic& arithmetic, const Product& product);

/// mma.m8n8k4 on f16, which runs on the ordinary f32 units.
struct QuadPairProduct {
  Contiguity a = Contiguity::kKContig;
  Contiguity b = Contiguity::kKContig;
  std::uint8_t c_bits = 0;
  std::uint8_t d_bits = 0;
};

/// `accumulator` holds C before and D after.
void multiply_quad_pairs(const QuadPairProduct& form, const Row* a, const Row* b, Row* accumulator);

}  // namespace gpusim::tensor_core
