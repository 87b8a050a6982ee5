// The descriptor of gfx1250's tensor_load_to_lds and tensor_store_from_lds, in the terms of MLIR's
// amdgpu.make_dma_base and amdgpu.make_dma_descriptor.
//
//   encode({.element_bytes = 2, .global_size = {48, 100}, .global_stride = {128, 1},
//           .shared_size = {16, 64}, .pad = {{.amount = 4, .interval = 32}}})[4] == 0x07110000
//
// None of this has met an AMD GPU: docs/descriptor.md says what it was checked against.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpusim/finding.h"

namespace gpusim {

/// Sizes, strides and increments count elements. Lists have the outermost dimension first.
struct TensorDescriptor {
  /// A load skips `amount` dwords of LDS after every `interval`.
  struct Pad {
    std::uint64_t amount = 0;
    std::uint64_t interval = 0;
  };
  struct Iterate {
    std::uint64_t global_increment = 0;
    std::uint64_t lds_increment = 0;
    std::uint64_t count = 1;
  };
  /// Row r of the tile is row `indices[r]` of the tensor.
  struct Gather {
    std::vector<std::uint64_t> indices;
    std::uint64_t index_bits = 32;
  };

  std::uint64_t global_address = 0;  ///< Of the tile's first element.
  std::uint64_t lds_address = 0;
  std::uint64_t element_bytes = 4;
  std::vector<std::uint64_t> global_size;  ///< What remains of the tensor from the tile's start.
  std::vector<std::uint64_t> global_stride;
  std::vector<std::uint64_t> shared_size;  ///< The tile.
  std::optional<Pad> pad;
  std::uint64_t workgroup_mask = 0;
  bool early_timeout = false;
  std::optional<std::uint64_t> atomic_barrier;  ///< Its LDS address.
  std::optional<Iterate> iterate;
  std::optional<Gather> gather;
  bool active = true;  ///< A null descriptor does nothing.
};

/// Groups of 4, 8, 4 and 4 scalar registers, one after the other.
using DescriptorDwords = std::array<std::uint32_t, 20>;

/// An error is an invalid field, and a warning one whose effect is unknown or disputed.
struct DescriptorProblem {
  Severity severity = Severity::kError;
  std::string field;
  std::string message;
};

std::vector<DescriptorProblem> problems_of(const TensorDescriptor& descriptor);
/// Also of the bits that decode() has no field for.
std::vector<DescriptorProblem> problems_of(const DescriptorDwords& dwords);

/// Throws an InputError that names each invalid field.
DescriptorDwords encode(const TensorDescriptor& descriptor);
/// Takes any bits. The rank is that of the outermost dimension that the tile uses.
TensorDescriptor decode(const DescriptorDwords& dwords);

}  // namespace gpusim
