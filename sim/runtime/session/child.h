#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace gpusim::exec {

/// The user's program, which has this process's environment. While it runs,
/// the signals that would end this process go to it instead.
class Child {
 public:
  struct Ending {
    int status = 0;  ///< 128 plus the signal, if there is one.
    int signal = 0;
  };

  /// The descriptors that become its standard input, output and error.
  using Streams = std::array<int, 3>;
  static constexpr Streams kOwnStreams{0, 1, 2};

  /// Searches PATH as a shell would. Throws InputError if the program cannot be started.
  Child(std::vector<std::string> command, const Streams& streams);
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
