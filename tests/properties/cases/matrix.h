// One ldmatrix, stmatrix or movmatrix; and a wmma product from memory to memory.
#pragma once

#include <array>

#include "ref/matrix.h"
#include "tests/properties/cases/kernel.h"

namespace gpusim::cases {

struct MatrixMove {
  enum Kind { kLoad, kStore, kMove };

  ref::State initial;
  Kind kind = kLoad;
  unsigned matrices = 1;
  bool transpose = false;
  Addressing addressing;
  std::vector<unsigned> row_offsets;
};

MatrixMove random_matrix_move(Dice& dice);
Trace to_trace(const MatrixMove& move);

struct Wmma {
  ref::State initial;
  Addressing addressing;
  std::array<ref::Tile, 4> tiles;  ///< A, B, C and D.
  bool omits_strides = false;      ///< Then each is the default.
};

Wmma random_wmma(Dice& dice);
Trace to_trace(const Wmma& wmma);

}  // namespace gpusim::cases
