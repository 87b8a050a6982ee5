// The vocabulary of loads that deal out elements between lanes, and of the stores that undo them.
#pragma once

namespace gpusim {

/// The element that lies `offset` elements past the address that `from_lane` gave.
struct LaneSource {
  unsigned from_lane = 0;
  unsigned offset = 0;

  friend constexpr bool operator==(const LaneSource&, const LaneSource&) = default;
};

/// Where an element starts among a lane's 32-bit registers.
struct RegisterPart {
  unsigned reg = 0;
  unsigned element = 0;  ///< Among those that start in this register, from its low bits.
  unsigned bit = 0;      ///< Its lowest. A 6- or 64-bit element may go on in the next register.

  friend constexpr bool operator==(const RegisterPart&, const RegisterPart&) = default;
};

/// Of element `index` of a lane, where elements of `bits` bits are packed without gaps.
constexpr RegisterPart register_part(unsigned index, unsigned bits) {
  const unsigned bit = index * bits % 32;
  return {index * bits / 32, bit / bits, bit};
}

}  // namespace gpusim
