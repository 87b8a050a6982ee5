// Running one kernel on the machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpusim/dim3.h"
#include "gpusim/error.h"
#include "gpusim/finding.h"

namespace gpusim {

class GlobalMemory;
class Heap;
class Observer;
struct Kernel;
struct TensorArguments;

/// A thread's stack, unless the host sets another limit.
inline constexpr std::uint64_t kDefaultStackBytes = 1024;

struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  std::optional<Dim3> cluster;  ///< Default: what the kernel declares, else none.
  std::uint64_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;  ///< Kernel::parameter_bytes of them.
  bool cooperative = true;            ///< Only a cooperative launch has a grid barrier.
  bool hand_written = false;          ///< See Launch::hand_written.
  std::uint64_t stack_bytes = kDefaultStackBytes;
  unsigned device = 0;
  bool interleaves = true;  ///< If false, a warp gives way only when it has to wait.
  std::shared_ptr<const TensorArguments> tensors;  ///< Null unless the caller knows of views.
};

/// A launch's offer to let other launches and the host go first.
struct Pause {
  enum class Reason : std::uint8_t {
    kWorks,        ///< It has polled for long, between other things.
    kAwaitsClock,  ///< It waits for memory, or for a time-out.
    kAwaitsMemory,
  };

  Reason reason = Reason::kWorks;
  bool has_written = false;  ///< Since its last pause.
};
/// Returns the nanoseconds that have passed, or nothing if nobody else will change memory.
using PauseHandler = std::function<std::optional<std::uint64_t>(const Pause&)>;

struct ExecutionOptions {
  unsigned threads = 1;
  std::uint64_t seed = 0;  ///< 0 is the plain order; any other picks another legal schedule.
  std::uint64_t max_steps = 100'000'000;  ///< Warp instructions that one cluster may execute.
  std::vector<Observer*> observers;       ///< With any, the launch runs on one thread.
  /// Hears of each cluster that starts, on any thread. Every few milliseconds it is also called
  /// with `started` 0, on the launching thread. What it throws ends the launch.
  std::function<void(std::uint64_t started, std::uint64_t total)> progress;
  PauseHandler pause;  ///< With none, the launch is all that runs.
  /// If not 0, only so many clusters run: the first, the last and seeded others. All of them do if
  /// one may wait for another.
  std::uint64_t sample = 0;
  /// In place of `observers`: makes some that hear of one cluster at a time, and only of some. They
  /// may be called on any thread, but never on two at once.
  std::function<std::vector<Observer*>()> recruit_observers;
  Heap* heap = nullptr;  ///< In the launch's memory. Without one, malloc is not modelled.
};

struct LaunchResult {
  std::optional<Finding> fault;  ///< What stopped the kernel, if anything did.
  Stats stats;
  std::string printed;       ///< What the kernel's printf calls wrote.
  bool was_steered = false;  ///< A strong access could decide a branch, and others ran beside it.
  std::uint64_t skipped_blocks = 0;  ///< See ExecutionOptions::sample.
  bool had_to_run_whole = false;     ///< In spite of a smaller sample.
};

/// The refusal of a block whose threads need more registers than a multiprocessor has.
class OutOfRegisters : public InputError {
 public:
  using InputError::InputError;
};

/// Throws InputError, with no file or line, if the GPU would refuse this launch.
void validate_launch(const Kernel& kernel, const LaunchConfig& config);

/// Why a valid launch cannot be cooperative; nothing if the GPU holds all its blocks at once.
std::optional<std::string> cooperative_obstacle(const Kernel& kernel, const LaunchConfig& config);

/// Validates and runs. Throws UnsupportedError if the kernel executes what is not modelled.
LaunchResult launch(GlobalMemory& memory, const Kernel& kernel, const LaunchConfig& config,
                    const ExecutionOptions& options);

}  // namespace gpusim
