// Where the program has lately freed memory, for the reports of its later uses.
#pragma once

#include <boost/circular_buffer.hpp>
#include <memory_resource>

#include "sim/analysis/check/program/task.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim {

class FreedMemory {
 public:
  struct Entry {
    std::pmr::string name;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::function<Site()> call;  ///< May be empty.
    /// False for a graph's memory that has never been there. `call` has then added its node.
    bool was_allocated = true;
  };

  void note(std::string_view name, std::uint64_t address, std::uint64_t size,
            std::function<Site()> call, bool was_allocated = true);
  /// The latest that held `address`, and had this name if one is given. May be null.
  const Entry* find(std::uint64_t address, std::string_view name = {}) const;

  /// Adds the free and the launch to a kernel's fault, if that is about freed memory.
  void explain(Finding& fault, const check::TaskDescription& launch) const;
  /// The fault of a task that is no launch, whose memory at `address` was called `name`.
  Finding describe_use(const check::TaskDescription& task, std::uint64_t address,
                       const std::string& name, bool writes) const;

 private:
  static constexpr std::size_t kRemembered = 4096;

  // Small blocks that stay on the heap would keep it from reusing the launches' large ones.
  std::pmr::unsynchronized_pool_resource names_;
  boost::circular_buffer<Entry> entries_{kRemembered};  // The latest first.
};

}  // namespace gpusim
