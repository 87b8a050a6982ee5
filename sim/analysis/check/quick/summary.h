// Puts a launch's claims into the ledger, for other tasks to be compared with.
#pragma once

#include <boost/container/flat_map.hpp>

#include "sim/analysis/check/program/ledger.h"
#include "sim/analysis/check/quick/claims.h"

namespace gpusim::check {

/// For each operation that has made strong accesses to global memory, what they were like.
using StrongRecords = boost::container::flat_map<const Op*, Record>;

inline bool may_overlap(const Task& task, const Ledger& ledger) {
  return ledger.has_streams || task.about.is_node;
}

/// Adds nothing and throws a Setback if the launch has met a task that nothing orders it with, or
/// if another may need to know what its flags have published.
void sum_up(Claims& claims, const StrongRecords& strong, const std::shared_ptr<Task>& task,
            Ledger& ledger);

}  // namespace gpusim::check
