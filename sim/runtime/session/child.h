#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace gpusim::exec {

/// The user's program, which has this process's standard streams and environment. While it runs,
/// the signals that would end this process go to it instead.
class Child {
 public:
  struct Ending {
    int status = 0;  ///< 128 plus the signal, if there is one.
    int signal = 0;
  };

  /// Searches PATH as a shell would. Throws InputError if the program cannot be started.
  explicit Child(std::vector<std::string> command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Waits for a moment at most.
  std::optional<Ending> poll();

 private:
  pid_t id_ = 0;
  sigset_t awaited_{};
  sigset_t blocked_before_{};
};

}  // namespace gpusim::exec
