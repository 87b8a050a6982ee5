#include "ref/amd/tensor.h"

#include <optional>
#include <vector>

#include "ref/amd/atomic.h"

namespace gpusim::ref::amd::tensor {
namespace {

/// Both count elements from the start of the tile.
struct Element {
  std::uint64_t packed = 0;
  std::optional<std::uint64_t> global;  ///< Empty outside the tensor.
};

unsigned rank_of(Place descriptor) {
  if (kGathers.get(descriptor) != 0) return 2;
  unsigned rank = kIterates.get(descriptor) != 0 ? 3 : kMostDimensions;
  while (rank > 1 && kTileSize.at(rank - 1).get(descriptor) == 0) --rank;
  return rank;
}

/// From the outermost dimension in, each element so far becomes a run of the next dimension's.
std::vector<Element> tile_of(Place descriptor) {
  std::vector<Element> tile{{0, 0}};
  for (unsigned dimension = rank_of(descriptor); dimension-- > 0;) {
    const bool is_listed = dimension == 1 && kGathers.get(descriptor) != 0;
    const std::uint64_t size = kTileSize.at(dimension).get(descriptor);
    const std::uint64_t bound = kTensorSize.at(dimension).get(descriptor);
    const std::uint64_t stride = dimension == 0 ? 1 : kStride.at(dimension).get(descriptor);
    std::vector<Element> finer;
    for (const Element& outer : tile) {
      for (unsigned i = 0; i < size; ++i) {
        const std::uint64_t x =
            is_listed ? row_index(i, kHasWideIndices.get(descriptor) != 0).get(descriptor) : i;
        Element& element = finer.emplace_back(Element{outer.packed * size + i});
        if (outer.global && x < bound) element.global = *outer.global + x * stride;
      }
    }
    tile = finer;
  }
  return tile;
}

std::vector<Element> with_repeats(Place descriptor) {
  const bool iterates = kIterates.get(descriptor) != 0 && kGathers.get(descriptor) == 0;
  std::vector<Element> all;
  for (unsigned repeat = 0; repeat <= (iterates ? kLastRepeat.get(descriptor) : 0); ++repeat) {
    for (Element element : tile_of(descriptor)) {
      element.packed += repeat * kLdsIncrement.get(descriptor);
      if (element.global) *element.global += repeat * kGlobalIncrement.get(descriptor);
      all.push_back(element);
    }
  }
  return all;
}

/// Where a load puts a byte of the packed tile.
std::uint64_t padded(Place descriptor, std::uint64_t byte) {
  if (kPads.get(descriptor) == 0) return byte;
  const std::uint64_t interval = std::uint64_t{4} << (kPadInterval.get(descriptor) + 1);
  return byte + byte / interval * 4 * (kPadAmount.get(descriptor) + 1);
}

void copy_tile(bool loads, Place descriptor, Memory& memory, std::uint64_t origin, Place lds) {
  if (kCount.get(descriptor) == 0) return;
  const Type type{"b", 8U << kLogElementBytes.get(descriptor)};
  const Place global{memory, kGlobalAddress.get(descriptor) - origin};
  const Place tile = lds + kLdsAddress.get(descriptor);
  for (const Element& element : with_repeats(descriptor)) {
    if (loads) {
      (tile + padded(descriptor, element.packed * type.bytes()))
          .set(type, 0, element.global ? global.get(type, *element.global) : 0);
    } else if (element.global) {
      global.set(type, *element.global, tile.get(type, element.packed));
    }
  }
  if (kHasBarrier.get(descriptor) != 0) arrive(lds + 8 * kBarrierAddress.get(descriptor), 1);
}

}  // namespace

void load(Memory& descriptor, Memory& memory, std::uint64_t origin, Place lds) {
  copy_tile(true, {descriptor}, memory, origin, lds);
}

void store(Memory& descriptor, Memory& memory, std::uint64_t origin, Place lds) {
  copy_tile(false, {descriptor}, memory, origin, lds);
}

}  // namespace gpusim::ref::amd::tensor
