// Turning one tiled map into another inside a kernel.
#pragma once

#include <string>
#include <vector>

#include "hwcheck/families/tensor_shapes.h"
#include "hwcheck/fuzz/case.h"
#include "hwcheck/fuzz/mnemonic.h"

namespace gpusim::hwcheck {

/// Replaces every field of %map and publishes it. The fields that take only immediates are the same
/// in all cases; the others are drawn.
class MapEdits {
 public:
  /// `op` is a tensormap.replace, a tensormap.cp_fenceproxy, a tensormap fence or a prefetch.
  MapEdits(Probe& probe, Dice& dice, const Mnemonic& op, const TensorUse& use);

  /// A copy that the fixed fields suit.
  ref::TensorCopy draw_copy(Dice& dice) const;
  /// Draws edits that lead to `wanted`, some with bits that their field drops, and another map for
  /// them to start from. Returns what the reference model makes of that.
  ref::TensorMap draw_edits(Dice& dice, Case& drawn, const ref::TensorMap& wanted) const;

 private:
  TensorUse use_;
  ref::TensorMap fixed_;
};

}  // namespace gpusim::hwcheck
