#include "ref/barrier.h"

#include <algorithm>

namespace gpusim::ref {

unsigned reduce_predicates(BarrierReduction reduction, const std::vector<bool>& predicates) {
  const unsigned true_count = std::count(predicates.begin(), predicates.end(), true);
  if (reduction == BarrierReduction::kAnd) return true_count == predicates.size();
  if (reduction == BarrierReduction::kOr) return true_count != 0;
  return true_count;
}

}  // namespace gpusim::ref
