// Sets of lanes. Nothing here assumes a warp of 32.
#pragma once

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

}  // namespace gpusim
