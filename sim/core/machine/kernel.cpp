#include "sim/core/machine/kernel.h"

namespace gpusim {

void Kernel::plan_itineraries() {
  for (const bool observed : {false, true}) {
    Itinerary& itinerary = itineraries[observed ? 1 : 0];
    for (const Op& op : ops) {
      itinerary.positions.push_back(itinerary.ops.size());
      if (op.need <= (observed ? Need::kIfObserved : Need::kAlways)) itinerary.ops.push_back(&op);
    }
  }
}

}  // namespace gpusim
