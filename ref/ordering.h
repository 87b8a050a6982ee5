// A naive ordering checker: it forgets nothing, and tries every pair of accesses.
#pragma once

#include <set>
#include <tuple>

#include "ref/ordering_event.h"

namespace gpusim::ref::ordering {

enum class Kind {
  kRace,
  kStaleRead,
  kLostWrite,
  kWarpSynchronous,  ///< The only one that is a warning.
  kAsyncHazard,
  kProxyFence,
  kEarlyExit,
};

/// The lower line comes first. An early exit has the line of the access twice.
struct Violation {
  Kind kind = Kind::kRace;
  int first_line = 0;
  int second_line = 0;
  bool certain = true;  ///< If not, a checker is free to report it or to pass it.

  bool operator<(const Violation& other) const {
    return std::tie(kind, first_line, second_line, certain) <
           std::tie(other.kind, other.first_line, other.second_line, other.certain);
  }
};

std::set<Violation> find_violations(const Execution& events);

}  // namespace gpusim::ref::ordering
