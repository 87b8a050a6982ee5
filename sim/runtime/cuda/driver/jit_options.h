#pragma once

#include <cstddef>
#include <string>

namespace gpusim::cuda {

/// The program's buffer for a compiler's messages, if it has given one.
struct JitLog {
  char* buffer = nullptr;
  std::size_t room = 0;
  void** length = nullptr;

  void write(const std::string& text) const;
};

/// The options of a just-in-time compilation, of which only the logs and the registers matter.
struct JitOptions {
  unsigned count = 0;
  const int* keys = nullptr;
  void** values = nullptr;

  /// Null if the program has not given that option.
  void** find(int key) const;
  /// Empties both logs, and returns that for errors.
  JitLog start_logs() const;
};

}  // namespace gpusim::cuda
