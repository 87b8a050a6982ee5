// mma.sync on floats, with 16 rows and 8 columns.
#pragma once

#include "ref/dot_product.h"
#include "ref/matrix.h"

namespace gpusim::ref {

/// The operands of .block_scale for A or for B.
struct BlockScales {
  WarpRegisters data;
  unsigned byte_id = 0;
  unsigned thread_id = 0;
};

struct WarpProduct {
  DotProduct form;  ///< Without numbers.
  std::uint32_t (*dot)(const DotProduct&) = native_dot;
  unsigned k = 0;
  unsigned element_bits = 0;  ///< With the padding.
  unsigned scale_count = 0;   ///< For each row of A, and each column of B.
  WarpRegisters a, b, c;
  BlockScales a_scales, b_scales;
};

/// Returns D.
WarpRegisters mma(WarpProduct product);

}  // namespace gpusim::ref
