// Which variable an address was derived from, and what arithmetic makes of that. A front end
// applies these rules to registers, and the bounds check to the lanes of those that it left open.
#pragma once

#include <cstdint>

#include "sim/core/machine/traits.h"

namespace gpusim {

/// A value of Traits::variables, kFirstArray plus one of Traits::array, or one of the constants.
using AddressSource = std::int32_t;

namespace address_source {

inline constexpr AddressSource kNumber = Traits::kNoVariable;  ///< No address went into it.
inline constexpr AddressSource kUnseen = -3;                   ///< Not worked out yet.
inline constexpr AddressSource kMixed = -4;
inline constexpr AddressSource kFirstArray = 1 << 30;

constexpr bool is_array(AddressSource source) { return source >= kFirstArray; }
constexpr bool is_shared_variable(AddressSource source) {
  return (source >= 0 && !is_array(source)) || source == Traits::kDynamicShared;
}
constexpr bool is_variable(AddressSource source) {
  return is_array(source) || is_shared_variable(source);
}

constexpr AddressSource either(AddressSource a, AddressSource b) {
  return a == kUnseen || a == b ? b : b == kUnseen ? a : kMixed;
}

constexpr AddressSource sum(AddressSource a, AddressSource b) {
  if (a == kUnseen || b == kUnseen) return kUnseen;
  return a == kNumber ? b : b == kNumber ? a : kMixed;
}

/// Any other use of an address, such as the distance between two, could lead anywhere.
constexpr AddressSource scrambled(AddressSource a) {
  return a == kUnseen || a == kNumber ? a : kMixed;
}

}  // namespace address_source
}  // namespace gpusim
