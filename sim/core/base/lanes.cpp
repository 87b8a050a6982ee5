#include "sim/core/base/lanes.h"

namespace gpusim {

std::string describe_lanes(LaneMask lanes) {
  std::string text = lane_count(lanes) == 1 ? "lane " : "lanes ";
  while (lanes != 0) {
    const unsigned first = lowest_lane(lanes);
    const unsigned end = first + std::countr_one(lanes >> first);
    text += std::to_string(first);
    if (end > first + 1) text += "-" + std::to_string(end - 1);
    lanes &= ~first_lanes(end);
    if (lanes != 0) text += ", ";
  }
  return text;
}

}  // namespace gpusim
