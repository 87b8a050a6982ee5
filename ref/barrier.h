// bar and barrier.
//
// A barrier completes when its count of threads has arrived. Those that wait there, with sync or
// red, then see what every arriving thread stored before it arrived. bar.arrive does not wait.
#pragma once

#include <vector>

namespace gpusim::ref {

enum class BarrierReduction { kPopc, kAnd, kOr };

/// What bar.red gives every thread, from the predicates of all that arrived.
unsigned reduce_predicates(BarrierReduction reduction, const std::vector<bool>& predicates);

}  // namespace gpusim::ref
