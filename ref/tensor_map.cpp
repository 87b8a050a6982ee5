#include "ref/tensor_map.h"

namespace gpusim::ref {
namespace {

/// A field that holds its value less one, in so many bits.
std::int64_t wrap_from_one(std::uint64_t value, unsigned bits) {
  return (value - 1) % (std::uint64_t{1} << bits) + 1;
}

/// Nothing undoes tf32: after it, the f32 types mean the tf32 ones.
unsigned next_element(const TensorMap& map, unsigned element) {
  constexpr unsigned kFromF32ToTf32 = 4;
  const bool stays_tf32 = map.type() == kTf32 && kTensorElements.at(element).type == kF32;
  return stays_tf32 ? element + kFromF32ToTf32 : element;
}

}  // namespace

void replace(TensorMap& map, const MapEdit& edit) {
  const auto& [field, value, ordinal] = edit;
  if (field == MapField::kGlobalAddress) map.address = value;
  if (field == MapField::kRank) map.rank = value % 8 + 1;
  if (field == MapField::kBoxDim) map.box.at(ordinal) = wrap_from_one(value, 8);
  if (field == MapField::kGlobalDim) map.dims.at(ordinal) = wrap_from_one(value, 32);
  if (field == MapField::kGlobalStride) map.strides.at(ordinal) = value & 0xFF'FFFF'FFF0;
  if (field == MapField::kElementStride) map.element_strides.at(ordinal) = wrap_from_one(value, 3);
  if (field == MapField::kElemtype) map.element = next_element(map, value);
  if (field == MapField::kInterleaveLayout) map.interleave = 16 * value;
  if (field == MapField::kSwizzleMode) map.swizzle = value == 0 ? 0 : 16 << value;
  if (field == MapField::kFillMode) map.nan_fill = value != 0;
  if (field == MapField::kSwizzleAtomicity) {
    map.atom = value == 0 ? 16 : value == 3 ? 64 : 32;
    map.flips = value == 2;
  }
}

}  // namespace gpusim::ref
