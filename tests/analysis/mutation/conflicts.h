// The pairs of steps in a timeline that touch the same bytes.
#pragma once

#include <cstddef>
#include <functional>

#include "tests/analysis/mutation/timeline.h"

namespace gpusim::test {

struct Touch {
  std::size_t time = 0;  ///< The index of the step.
  unsigned lane = 0;
  bool writes = false;
};

/// Whether it is an atomic, a reduction, or a load or store with semantics.
bool is_strong(const Step& step);

/// Visits each pair of which one writes, unless a plain write lies between. An mbarrier's init and
/// inval count as writes, and its other uses as reads.
void each_conflict(const Timeline& timeline, const std::function<void(Touch, Touch)>& visit);

}  // namespace gpusim::test
