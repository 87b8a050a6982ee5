// Puts a launch's claims into the ledger, for other tasks to be compared with.
#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <optional>

#include "sim/analysis/check/program/ledger.h"
#include "sim/analysis/check/quick/claims.h"

namespace gpusim::check {

/// A launch's strong accesses to global memory.
struct StrongAccesses {
  /// For each operation, what its first was like.
  boost::container::flat_map<const Op*, Record> records;
  std::array<std::optional<Manner>, 2> manners;  ///< Of the first read, and of the first write.
  /// A word's note names only one operation, which then cannot stand for the others.
  bool has_mixed_manners = false;

  void add(const Kernel& kernel, const Record& record);
  void add(const Kernel& kernel, const StrongAccesses& others);
};

inline bool may_overlap(const Task& task, const Ledger& ledger) {
  return ledger.has_streams || task.about.is_node;
}

/// Adds nothing and throws a Setback if the launch has met a task that nothing orders it with, or
/// if another may need to know more than the claims tell. See Touch::is_rough.
void sum_up(Claims& claims, const StrongAccesses& strong, const std::shared_ptr<Task>& task,
            Ledger& ledger, bool may_be_rough);

}  // namespace gpusim::check
