#include "ref/amd/wave.h"

namespace gpusim::ref::amd {
namespace {

/// The whole bytes that hold a field, as one integer.
Type bytes_around(const Field& field) {
  return {"b", static_cast<unsigned>(field.first % 8 + field.bits + 7) / 8 * 8};
}

Word mask_of(const Field& field) { return ((Word{1} << field.bits) - 1) << field.first % 8; }

}  // namespace

std::uint64_t Field::get(Place start) const {
  if (bits == 0) return 0;
  return ((start + first / 8).get(bytes_around(*this)) & mask_of(*this)) >> first % 8;
}

void Field::set(Place start, std::uint64_t value) const {
  if (bits == 0) return;
  const Place place = start + first / 8;
  const Word others = place.get(bytes_around(*this)) & ~mask_of(*this);
  place.set(bytes_around(*this), 0, others | (Word{value} << first % 8 & mask_of(*this)));
}

}  // namespace gpusim::ref::amd
