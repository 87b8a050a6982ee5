// What the code of a branch says about a stale value that steers it.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "sim/analysis/check/values/detours.h"

namespace gpusim::check {

class Retries {
 public:
  explicit Retries(const Kernel& kernel) : kernel_(kernel) {}

  /// Whether one way of the branch repeats `load`, or goes on to poll in its place.
  bool repeats(const Detour& detour, Pc load);

  struct Ways {
    /// If exactly one way does nothing but move registers, whether it is the jump.
    std::optional<bool> jump_is_idle;
    bool may_trap = false;
  };
  const Ways& ways_of(const Detour& detour);

 private:
  bool polls_in_place_of(const Detour& detour, Pc other, Pc load) const;
  bool is_idle(const Detour& detour, Pc start) const;

  const Kernel& kernel_;
  std::map<std::pair<Pc, Pc>, bool> repeats_;  // By branch and load.
  std::map<Pc, Ways> ways_;
};

}  // namespace gpusim::check
