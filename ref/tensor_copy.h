// cp.async.bulk.tensor and cp.reduce.async.bulk.tensor, by the rules of docs/tensor-maps.md.
// Shared memory is taken to start on a multiple of 1024, the period of the widest swizzle.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ref/memory.h"
#include "ref/reduction.h"
#include "ref/tensor_map.h"

namespace gpusim::ref {

struct TensorCopy {
  TensorMap map;
  Coordinates start{};
  Coordinates offsets{};  ///< Of an im2col load, W first. If it is wide, the halo and the offset.
  std::size_t tile = 0;   ///< An offset in shared memory.
  std::vector<std::int64_t> rows;  ///< For gather4 and scatter4, in place of start[1].
};

/// What a load adds to its mbarrier.
std::size_t transaction_bytes(const TensorCopy& copy);
/// The end of the tile in shared memory.
std::size_t tile_end(const TensorCopy& copy);

/// The block whose mbarrier counts a multicast's bytes for `receiver`. The instruction names the
/// mbarrier of block `named`.
unsigned signalled_block(unsigned cta_group, unsigned receiver, unsigned named);

void tensor_load(const TensorCopy& copy, Memory& global, Memory& shared);
void tensor_store(const TensorCopy& copy, Memory& global, Memory& shared, std::optional<Op> op);

}  // namespace gpusim::ref
