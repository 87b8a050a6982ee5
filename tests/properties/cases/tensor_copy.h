// One tensor load, store or reduction, through a map that the kernel may edit first.
#pragma once

#include "ref/tensor_copy.h"
#include "tests/properties/cases/bulk_copy.h"

namespace gpusim::cases {

enum class MapKind { kTiled, kIm2col, kEdited };

struct TensorTransfer {
  ref::State initial;
  ref::TensorCopy copy;  ///< With the map as the host encodes it.
  std::vector<ref::MapEdit> edits;
  bool edits_in_shared = false;  ///< On a copy, which tensormap.cp_fenceproxy then publishes.
  bool is_store = false;
  std::optional<ref::Op> op;
  Delivery delivery;

  ref::TensorCopy after_edits() const;
};

TensorTransfer random_tensor_transfer(Dice& dice, MapKind kind, bool is_store);
Trace to_trace(const TensorTransfer& transfer);

}  // namespace gpusim::cases
