// Sets of lanes. Nothing here assumes a warp of 32.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>

namespace gpusim {

using LaneMask = std::uint64_t;
inline constexpr unsigned kMaxLanes = 64;

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr LaneMask first_lanes(unsigned count) {
  return count >= kMaxLanes ? ~LaneMask{0} : lane_bit(count) - 1;
}
constexpr bool has_lane(LaneMask lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }
constexpr unsigned lowest_lane(LaneMask lanes) { return std::countr_zero(lanes); }
constexpr unsigned lane_count(LaneMask lanes) { return std::popcount(lanes); }

/// `for (unsigned lane : EachLane(mask))` visits the lanes of a mask, lowest first.
class EachLane {
 public:
  constexpr explicit EachLane(LaneMask lanes) : rest_(lanes) {}
  constexpr EachLane begin() const { return *this; }
  constexpr EachLane end() const { return EachLane(0); }
  constexpr unsigned operator*() const { return lowest_lane(rest_); }
  constexpr void operator++() { rest_ &= rest_ - 1; }
  constexpr bool operator==(const EachLane&) const = default;

 private:
  LaneMask rest_;
};

/// "lane 3", or "lanes 0-7, 16".
std::string describe_lanes(LaneMask lanes);

/// Each lane's bit in a mask. A loop that looks it up vectorises on any CPU; a shift would not.
alignas(64) inline constexpr std::array<std::uint32_t, 32> kLaneBits = [] {
  std::array<std::uint32_t, 32> bits{};
  for (unsigned lane = 0; lane < bits.size(); ++lane) bits[lane] = std::uint32_t{1} << lane;
  return bits;
}();

/// Those of the first 32 lanes for which `holds(lane)`, by a loop that vectorises.
template <class Holds>
LaneMask lanes_where(Holds holds) {
  std::uint32_t lanes = 0;
  for (std::size_t lane = 0; lane < kLaneBits.size(); ++lane)
    lanes |= kLaneBits[lane] & (0U - static_cast<std::uint32_t>(holds(lane)));
  return lanes;
}

}  // namespace gpusim
