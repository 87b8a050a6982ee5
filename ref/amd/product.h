// Where MFMA and WMMA keep their matrices. The elements are integers so small that nothing rounds.
#pragma once

#include <vector>

#include "ref/amd/wave.h"

namespace gpusim::ref::amd {

/// gfx942 has the FNUZ variants of these, whose exponents have a bias that is higher by one.
inline constexpr Type kFp8{"fp8", 8, 3}, kBf8{"bf8", 8, 2};

/// D = A B + C in each block. A is m x k, and the others have n = m columns.
struct Product {
  Chip chip = Chip::kGfx942;
  unsigned m = 0;
  unsigned k = 0;
  unsigned blocks = 1;
};

/// Block after block, and row after row. B is given transposed, like a second A.
using Matrices = std::vector<int>;

Matrices multiply_add(const Product& product, const Matrices& a, const Matrices& b, Matrices c);

/// The wave's registers that hold A or B; and C or D.
Memory pack_factor(const Product& product, Type type, const Matrices& factor);
Memory pack_sum(const Product& product, Type type, const Matrices& sum);

}  // namespace gpusim::ref::amd
