// What only a kernel's machine code can say: how much of a multiprocessor each thread takes.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

namespace gpusim {

struct Resources {
  unsigned registers = 0;  ///< Of a thread, when it starts.
  unsigned barriers = 0;   ///< Of a block.
  /// Of a thread, without recursion and alloca. The driver always provides that much.
  std::uint32_t stack_bytes = 0;
  /// What a call adds to the stack, by the function's name.
  std::map<std::string, std::uint32_t, std::less<>> frame_bytes;
  bool moves_registers = false;  ///< The assembler has kept the kernel's setmaxnreg.
};

/// Looks a kernel's resources up on first use, since that may mean running an assembler.
class LazyResources {
 public:
  using Find = std::function<std::optional<Resources>()>;

  LazyResources(Find find, unsigned register_ceiling)
      : find_(std::move(find)), register_ceiling_(register_ceiling) {}

  /// Null if they are unknown. Any thread may call it.
  const Resources* get() {
    std::call_once(looked_, [this] {
      found_ = find_();
      missed_ = !found_;
    });
    return found_ ? &*found_ : nullptr;
  }
  /// Costs nothing. Where this many registers would change nothing, there is no need for get().
  unsigned register_ceiling() const { return register_ceiling_; }
  /// Whether get() has returned null, so that something went unchecked.
  bool were_missed() const { return missed_; }

 private:
  Find find_;
  unsigned register_ceiling_;
  std::once_flag looked_;
  std::optional<Resources> found_;
  std::atomic<bool> missed_ = false;
};

}  // namespace gpusim
