// Where sm_120's mma.block_scale finds its scales.
//
// Each row of A and each column of B has one, two or four scales, a byte each, in one lane's
// register. The operand's selector, {byte-id, thread-id}, says which of the four lanes that hold
// the row gives them, and from which byte on. With {2, 1}, the second scale of A's row 11 is byte 3
// of lane 4 * 3 + 2 * 1 + 1 = 15.
#pragma once

#include "gpusim/layout/fragment.h"

namespace gpusim {

struct ScaleSelector {
  unsigned byte = 0;
  unsigned thread = 0;

  friend constexpr bool operator==(const ScaleSelector&, const ScaleSelector&) = default;
};

struct ScaleSource {
  unsigned lane = 0;
  unsigned byte = 0;

  friend constexpr bool operator==(const ScaleSource&, const ScaleSource&) = default;
};

/// For A or B, with `scales` for each of its rows or columns.
constexpr bool is_valid_selector(MmaOperand operand, unsigned scales, ScaleSelector selector) {
  return selector.byte < 4 && selector.byte % scales == 0 &&
         selector.thread < (operand == MmaOperand::kA ? 2U : 4U);
}

/// Of scale `block` of A's row, or B's column, `line`.
constexpr ScaleSource scale_source(MmaOperand operand, ScaleSelector selector, unsigned line,
                                   unsigned block) {
  const unsigned member =
      operand == MmaOperand::kA ? 2 * selector.thread + line / kTileLines : selector.thread;
  return {line % kTileLines * tile_detail::kLanesPerTileLine + member, selector.byte + block};
}

}  // namespace gpusim
