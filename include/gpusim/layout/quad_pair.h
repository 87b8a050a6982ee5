// The fragments of mma.m8n8k4 on f16, the one shape that is not made of tiles.
//
// The warp computes four separate products. Product p belongs to a pair of quads: lanes 4p to
// 4p + 3, and those 16 above. Lane 22 is thus the third lane of the upper quad of product 1.
// It has row 4 + 2 = 6 of a k_contig A, or rows 4 to 7 in column 2 of an mn_contig one.
#pragma once

#include "gpusim/layout/fragment.h"

namespace gpusim {

inline constexpr unsigned kQuadPairs = 4;

/// Which of the four products `lane` takes part in.
constexpr unsigned quad_pair(unsigned lane) { return lane / 4 % kQuadPairs; }

/// Element `index` (0 to 3) of A, or of the transpose of B. k_contig is .row for A, .col for B.
constexpr MatrixIndex quad_pair_multiplicand(Contiguity contiguity, unsigned lane, unsigned index) {
  const unsigned upper = lane / 16 * 4;
  if (contiguity == Contiguity::kKContig) return {upper + lane % 4, index};
  return {upper + index, lane % 4};
}

/// Element `index` (0 to 7) of an accumulator that is 16 or 32 `bits` wide.
constexpr MatrixIndex quad_pair_accumulator(unsigned bits, unsigned lane, unsigned index) {
  const unsigned upper = lane / 16 * 4;
  if (bits == 16) return {upper + lane % 4, index};
  return {upper + (lane & 1) + (index & 2), (index & 4) + (lane & 2) + (index & 1)};
}

}  // namespace gpusim
