#include <algorithm>
#include <bit>

#include "gpusim/error.h"
#include "gpusim/layout/amd.h"
#include "sim/isa/amd/descriptor/fields.h"

namespace gpusim {
namespace {

using namespace amd::field;

void put_modes(const TensorDescriptor& descriptor, DescriptorDwords& dwords) {
  if (const auto& pad = descriptor.pad) {
    kPads.put(dwords, 1);
    kPadInterval.put(dwords, std::countr_zero(pad->interval) - 1);
    kPadAmount.put(dwords, pad->amount - 1);
  }
  if (descriptor.atomic_barrier) {
    kArrives.put(dwords, 1);
    kBarrierQwords.put(dwords, *descriptor.atomic_barrier / 8);
  }
  if (const auto& iterate = descriptor.iterate) {
    kIterates.put(dwords, 1);
    kGlobalIncrement.put(dwords, iterate->global_increment);
    kLdsIncrement.put(dwords, iterate->lds_increment);
    kFurtherIterations.put(dwords, iterate->count - 1);
  }
  if (const auto& gather = descriptor.gather) {
    kGathers.put(dwords, 1);
    kWideIndices.put(dwords, gather->index_bits == 32 ? 1 : 0);
    for (unsigned row = 0; row < gather->indices.size(); ++row)
      gather_index(row, gather->index_bits).put(dwords, gather->indices[row]);
  }
}

void take_modes(const DescriptorDwords& dwords, TensorDescriptor& descriptor) {
  if (kPads.in(dwords) != 0) {
    const Padding bytes = decode_padding(kPadInterval.in(dwords), kPadAmount.in(dwords));
    descriptor.pad = {.amount = bytes.amount / 4, .interval = bytes.interval / 4};
  }
  if (kArrives.in(dwords) != 0) descriptor.atomic_barrier = 8 * kBarrierQwords.in(dwords);
  if (kGathers.in(dwords) != 0) {
    const unsigned bits = kWideIndices.in(dwords) != 0 ? 32 : 16;
    const unsigned rows = std::min<unsigned>(kTileDims[1].in(dwords), kAllIndexBits / bits);
    descriptor.gather = {.index_bits = bits};
    for (unsigned row = 0; row < rows; ++row)
      descriptor.gather->indices.push_back(gather_index(row, bits).in(dwords));
  } else if (kIterates.in(dwords) != 0) {
    descriptor.iterate = {kGlobalIncrement.in(dwords), kLdsIncrement.in(dwords),
                          kFurtherIterations.in(dwords) + 1};
  }
}

unsigned rank_in(const DescriptorDwords& dwords) {
  if (kGathers.in(dwords) != 0) return 2;
  unsigned rank = kIterates.in(dwords) != 0 ? 3 : kMaxRank;
  while (rank > 1 && kTileDims[rank - 1].in(dwords) == 0) --rank;
  return rank;
}

}  // namespace

DescriptorDwords encode(const TensorDescriptor& descriptor) {
  std::string errors;
  for (const DescriptorProblem& problem : problems_of(descriptor)) {
    if (problem.severity != Severity::kError) continue;
    errors += (errors.empty() ? "" : "; ") + problem.field + ": " + problem.message;
  }
  if (!errors.empty()) throw InputError(errors);

  DescriptorDwords dwords{};
  kCount.put(dwords, descriptor.active ? 1 : 0);
  kLdsAddress.put(dwords, descriptor.lds_address);
  kGlobalAddress.put(dwords, descriptor.global_address);
  kType.put(dwords, kTensorType);
  kWorkgroupMask.put(dwords, descriptor.workgroup_mask);
  kLog2ElementBytes.put(dwords, std::countr_zero(descriptor.element_bytes));
  kEarlyTimeout.put(dwords, descriptor.early_timeout ? 1 : 0);
  for (unsigned dim = 0; dim < descriptor.shared_size.size(); ++dim) {
    kTensorDims[dim].put(dwords, descriptor.global_size.rbegin()[dim]);
    kTileDims[dim].put(dwords, descriptor.shared_size.rbegin()[dim]);
    if (dim != 0) kStrides[dim - 1].put(dwords, descriptor.global_stride.rbegin()[dim]);
  }
  put_modes(descriptor, dwords);
  return dwords;
}

TensorDescriptor decode(const DescriptorDwords& dwords) {
  TensorDescriptor descriptor{.global_address = kGlobalAddress.in(dwords),
                              .lds_address = kLdsAddress.in(dwords),
                              .element_bytes = 1U << kLog2ElementBytes.in(dwords),
                              .workgroup_mask = kWorkgroupMask.in(dwords),
                              .early_timeout = kEarlyTimeout.in(dwords) != 0,
                              .active = kCount.in(dwords) != 0};
  for (unsigned dim = rank_in(dwords); dim-- > 0;) {
    descriptor.global_size.push_back(kTensorDims[dim].in(dwords));
    descriptor.shared_size.push_back(kTileDims[dim].in(dwords));
    descriptor.global_stride.push_back(dim == 0 ? 1 : kStrides[dim - 1].in(dwords));
  }
  take_modes(dwords, descriptor);
  return descriptor;
}

}  // namespace gpusim
