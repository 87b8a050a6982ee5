// The pairs of steps in a timeline that touch the same bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "tests/analysis/mutation/timeline.h"

namespace gpusim::test {

struct Touch {
  std::size_t time = 0;  ///< The index of the step.
  unsigned lane = 0;
  bool writes = false;
  std::uint64_t lanes = 0;  ///< With those that touched the same bytes before it, at the same line.
};

/// Whether it is an atomic, a reduction, or a load or store with semantics.
bool is_strong(const Step& step);

/// Visits each pair of which one writes, unless a plain write lies between. An mbarrier's init and
/// inval count as writes, and its other uses as reads.
void each_conflict(const Timeline& timeline, const std::function<void(Touch, Touch)>& visit);

}  // namespace gpusim::test
