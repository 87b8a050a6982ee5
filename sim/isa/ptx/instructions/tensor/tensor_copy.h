// From a tensor instruction's operands to a transfer.
#pragma once

#include <cstdint>

#include "sim/core/machine/transfer.h"
#include "sim/isa/ptx/registers.h"
#include "sim/isa/tensor_map/copy.h"

namespace gpusim::ptx {

/// The [map, {coordinates}] of an instruction, and the im2col offsets that may go with it.
struct TensorOperand {
  AddressOperand map;
  tensor_map::CopyForm form;
  std::uint8_t coordinates = 0;  ///< The first of them in Op::slots.
  std::uint8_t offsets = 0;      ///< Likewise, for an im2col instruction that does not store.
};

/// One lane's use of a tensor map.
class TensorCopy {
 public:
  /// Reads the map. Stops the run if the hardware would fault.
  TensorCopy(Warp& warp, const Op& op, unsigned lane, const TensorOperand& tensor);

  TensorType dtype() const { return *map_.dtype; }

  /// The pieces that move the box to or from `tile`, with their addresses checked.
  Transfer transfer(const AddressOperand& tile) const;
  /// For a store that is no reduction.
  void caution_repeated_rows() const;

 private:
  void point_out_guesses() const;
  void point_out_traps(std::uint64_t tile, bool moves_anything) const;

  Warp& warp_;
  const Op& op_;
  unsigned lane_;
  std::uint64_t map_address_;
  tensor_map::Map map_;
  tensor_map::Copy copy_;
};

}  // namespace gpusim::ptx
