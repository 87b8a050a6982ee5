// Flags in memory that a stream writes or waits for, with no kernel.
#pragma once

#include "sim/runtime/queue/queue.h"

namespace gpusim {

struct ValueOperation {
  /// The waits are numbered as CUDA and HIP do.
  enum class Kind : std::uint8_t { kAtLeast, kEqual, kAnd, kNor, kWrite };

  Kind kind = Kind::kWrite;
  std::uint64_t address = 0;
  std::uint64_t size = 0;  ///< 4 or 8.
  std::uint64_t value = 0;
};

/// Does it for a running task, which must be able to pause if it waits. A wait orders what the
/// flag's writers had done. Returns the deadlock if nothing can end it.
std::optional<Finding> run_value_operation(Device& device, Queue& queue, const TaskPtr& task,
                                           const ValueOperation& operation);

}  // namespace gpusim
