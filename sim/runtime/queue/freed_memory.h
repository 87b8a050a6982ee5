// Where the program has lately freed memory, for the reports of its later uses.
#pragma once

#include <deque>

#include "sim/analysis/check/program/task.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim {

class FreedMemory {
 public:
  struct Entry {
    std::string name;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::function<Site()> call;  ///< May be empty.
    /// False for a graph's memory that has never been there. `call` has then added its node.
    bool was_allocated = true;
  };

  void note(Entry entry);
  /// The latest that held `address`, and had this name if one is given. May be null.
  const Entry* find(std::uint64_t address, std::string_view name = {}) const;

  /// Adds the free and the launch to a kernel's fault, if that is about freed memory.
  void explain(Finding& fault, const check::TaskDescription& launch) const;
  /// The fault of a task that is no launch, whose memory at `address` was called `name`.
  Finding describe_use(const check::TaskDescription& task, std::uint64_t address,
                       const std::string& name, bool writes) const;

 private:
  std::deque<Entry> entries_;  // The latest first.
};

}  // namespace gpusim
