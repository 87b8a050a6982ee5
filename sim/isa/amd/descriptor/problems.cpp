// What is invalid in a tensor descriptor, and what in it no source settles.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "sim/isa/amd/descriptor/fields.h"
#include "sim/isa/amd/descriptor/walk.h"

namespace gpusim {
namespace {

using namespace amd::field;

constexpr std::uint64_t kMostIterations = 256;

struct Problems {
  std::vector<DescriptorProblem> all;

  void require(bool holds, const char* field, const char* message) {
    if (!holds) all.push_back({Severity::kError, field, message});
  }
  void warn_if(bool holds, const char* field, const char* message) {
    if (holds) all.push_back({Severity::kWarning, field, message});
  }
  void within(const char* field, std::uint64_t value, std::uint64_t least, std::uint64_t most) {
    if (value >= least && value <= most) return;
    all.push_back({Severity::kError, field,
                   least == most ? fmt::format("must be {}, but is {}", least, value)
                                 : fmt::format("must be {} to {}, but is {}", least, most, value)});
  }
  void fits(const char* name, std::uint64_t value, const Field& field) {
    within(name, value, 0, field.largest());
  }
};

/// False if the lists cannot be read side by side.
bool check_dimensions(const TensorDescriptor& descriptor, Problems& problems) {
  const std::size_t rank = descriptor.shared_size.size();
  problems.require(rank >= 1 && rank <= kMaxRank, "shared_size", "needs 1 to 5 dimensions");
  problems.require(descriptor.global_size.size() == rank, "global_size",
                   "needs as many dimensions as shared_size");
  problems.require(descriptor.global_stride.size() == rank, "global_stride",
                   "needs as many dimensions as shared_size, the innermost included");
  if (!problems.all.empty()) return false;
  problems.require(descriptor.global_stride.back() == 1, "global_stride",
                   "the innermost, which comes last, must be 1");
  for (unsigned dim = 0; dim < rank; ++dim) {
    problems.fits("global_size", descriptor.global_size.rbegin()[dim], kTensorDims[dim]);
    problems.fits("shared_size", descriptor.shared_size.rbegin()[dim], kTileDims[dim]);
    if (dim != 0)
      problems.fits("global_stride", descriptor.global_stride.rbegin()[dim], kStrides[dim - 1]);
  }
  return true;
}

void check_pad(const TensorDescriptor& descriptor, TensorDescriptor::Pad pad, Problems& problems) {
  problems.within("pad.amount", pad.amount, 1, kPadAmount.largest() + 1);
  problems.require(std::has_single_bit(pad.interval) && pad.interval >= 2 && pad.interval <= 256,
                   "pad.interval", "must be a power of two from 2 to 256 dwords");
  problems.require(descriptor.shared_size.back() * descriptor.element_bytes % 4 == 0, "pad",
                   "a padded tile's rows must be whole dwords");
  problems.warn_if((pad.amount == 1) != (pad.interval == 2), "pad",
                   "the padding applies though just one of its two fields encodes as zero, which "
                   "AMD's manual rules out and Triton does");
}

void check_iterate(const TensorDescriptor& descriptor, TensorDescriptor::Iterate iterate,
                   Problems& problems) {
  const std::size_t rank = descriptor.shared_size.size();
  problems.require(rank == 2 || rank == 3, "iterate", "needs a tile of 2 or 3 dimensions");
  problems.require(!descriptor.gather, "iterate", "cannot go with a gather");
  problems.within("iterate.count", iterate.count, 1, kMostIterations);
  problems.fits("iterate.global_increment", iterate.global_increment, kGlobalIncrement);
  problems.fits("iterate.lds_increment", iterate.lds_increment, kLdsIncrement);
  if (iterate.count == 1 || iterate.count > kMostIterations) return;
  problems.warn_if(
      amd::iteration_meets_bounds(descriptor), "iterate",
      "the tensor's bounds stay in place while the repeats move the tile towards them");
  problems.warn_if(descriptor.pad.has_value(), "pad",
                   "padding counts from the first repeat's start, through the LDS increments");
}

void check_gather(const TensorDescriptor& descriptor, const TensorDescriptor::Gather& gather,
                  Problems& problems) {
  const bool has_index_size = gather.index_bits == 16 || gather.index_bits == 32;
  problems.require(has_index_size, "gather.index_bits", "must be 16 or 32");
  problems.require(descriptor.shared_size.size() == 2, "gather", "needs a tile of 2 dimensions");
  if (!has_index_size) return;
  const std::uint64_t rows = descriptor.shared_size.front();
  const bool has_room = rows <= kAllIndexBits / gather.index_bits;
  problems.require(has_room, "shared_size",
                   "a gather has at most 16 rows with 16-bit indices, and 8 with 32-bit ones");
  problems.require(!has_room || gather.indices.size() == rows, "gather.indices",
                   "needs one for each row of shared_size");
  if (gather.indices.empty()) return;
  const std::uint64_t largest = *std::max_element(gather.indices.begin(), gather.indices.end());
  problems.fits("gather.indices", largest, gather_index(0, gather.index_bits));
  problems.warn_if(largest >= descriptor.global_size.front() &&
                       !std::is_sorted(gather.indices.begin(), gather.indices.end()),
                   "gather.indices",
                   "each is checked against the tensor's rows, which is promised only if they "
                   "never decrease");
}

void check_bits(const DescriptorDwords& dwords, Problems& problems) {
  const bool gathers = kGathers.in(dwords) != 0;
  problems.within("count", kCount.in(dwords), 0, 1);
  problems.within("type", kType.in(dwords), kTensorType, kTensorType);
  for (const Field& field : kReserved) {
    if (field.in(dwords) == 0 || (gathers && field.group == 3)) continue;
    problems.all.push_back({Severity::kError, "reserved",
                            fmt::format("bits {}:{} of group {} must be zero",
                                        field.first + field.bits - 1, field.first, field.group)});
  }
  problems.require(!gathers || kTileDims[2].in(dwords) == 0, "gather",
                   "needs a tile of 2 dimensions, but tile_dim2 is set");
  problems.require(gathers || kIterates.in(dwords) == 0 || kTileDims[4].in(dwords) == 0, "iterate",
                   "needs a tile of 2 or 3 dimensions, but tile_dim4 is set");
  problems.warn_if(!gathers && kWideIndices.in(dwords) != 0, "gather",
                   "bit 30 of group 0 is the index size, and without bit 31 there is no gather; "
                   "MLIR 22 swaps the two, and means a gather with 16-bit indices by this");
}

}  // namespace

std::vector<DescriptorProblem> problems_of(const TensorDescriptor& descriptor) {
  Problems problems;
  const bool has_dimensions = check_dimensions(descriptor, problems);
  problems.fits("global_address", descriptor.global_address, kGlobalAddress);
  problems.fits("lds_address", descriptor.lds_address, kLdsAddress);
  problems.fits("workgroup_mask", descriptor.workgroup_mask, kWorkgroupMask);
  problems.require(std::has_single_bit(descriptor.element_bytes) && descriptor.element_bytes <= 8,
                   "element_bytes", "must be 1, 2, 4 or 8");
  const std::uint64_t barrier = descriptor.atomic_barrier.value_or(0);
  problems.require(barrier % 8 == 0, "atomic_barrier", "must be a multiple of 8");
  problems.within("atomic_barrier", barrier, 0, 8 * kBarrierQwords.largest());
  if (!has_dimensions) return problems.all;
  const std::vector<std::uint64_t>& tile = descriptor.shared_size;
  problems.warn_if(
      tile.front() != 0 && tile.back() != 0 && std::find(tile.begin(), tile.end(), 0) != tile.end(),
      "shared_size", "a dimension of size 0 is unused, and those outside it still count");
  if (descriptor.pad) check_pad(descriptor, *descriptor.pad, problems);
  if (descriptor.iterate) check_iterate(descriptor, *descriptor.iterate, problems);
  if (descriptor.gather) check_gather(descriptor, *descriptor.gather, problems);
  return problems.all;
}

std::vector<DescriptorProblem> problems_of(const DescriptorDwords& dwords) {
  if (kCount.in(dwords) == 0) return {};
  Problems problems{problems_of(decode(dwords))};
  check_bits(dwords, problems);
  return problems.all;
}

}  // namespace gpusim
