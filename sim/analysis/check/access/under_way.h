// Accesses that a clock shows to be over, although the machine may not have finished them.
#pragma once

#include <algorithm>

#include "sim/analysis/check/access/record.h"

namespace gpusim::check {

inline bool returns_a_value(const Kernel& kernel, const Op& op) {
  const std::span<const RegisterUse> uses = kernel.uses_of(op);
  return std::any_of(uses.begin(), uses.end(), [](const RegisterUse& use) { return use.writes; });
}

/// Whether a thread's access can still be under way, for a copy or for another block, although
/// signals have followed it. An arrival goes to block `target`. See SignalLog for the
/// rest.
inline bool is_under_way(const Kernel& kernel, const ClusterOrder& cluster, const Record& access,
                         unsigned target, const SignalLog::Knows& knows, const Op* next) {
  const auto outlasts = [&] {
    return cluster.signals().outlasts(*access.op, access.done, knows, next);
  };
  if (access.role == Role::kData && !access.writes()) return outlasts();
  if (returns_a_value(kernel, *access.op) && access.role == Role::kData && !outlasts())
    return false;
  const bool keeps_order = access.role != Role::kData;
  return cluster.signals().lacks_fence(access.done, knows) &&
         !(keeps_order && cluster.has_reached(target, access.done, knows));
}

}  // namespace gpusim::check
