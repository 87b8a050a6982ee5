// clusterlaunchcontrol.query_cancel. A try_cancel may take any cluster that has not started, or
// none, so all that a model can say of it is that each cluster either runs or is cancelled, once.
#pragma once

#include "ref/memory.h"

namespace gpusim::ref {

/// `answer` has the 16 bytes that a try_cancel wrote.
inline bool is_canceled(Place answer) { return answer.get(kU32, 2) % 2 == 1; }

/// `axis` is 0, 1 or 2 for x, y or z.
inline Word first_ctaid(Place answer, unsigned axis) {
  return axis == 0 ? answer.get(kU32) : answer.get(kU16, 1 + axis);
}

}  // namespace gpusim::ref
