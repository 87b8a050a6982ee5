// A value in a starter trace, with the comment that says why it was chosen.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "gpusim/dim3.h"

namespace gpusim::init_trace {

inline constexpr std::uint64_t kBufferBytes = 1 << 20;

struct Guess {
  std::string value;  ///< In TOML.
  std::string reason;
};

inline std::string line(std::string_view key, const Guess& guess) {
  return fmt::format("{} = {}  # {}\n", key, guess.value, guess.reason);
}

inline std::string list(Dim3 extent) {
  return extent.y == 1 && extent.z == 1 ? fmt::format("[{}]", extent.x)
                                        : fmt::format("[{}, {}, {}]", extent.x, extent.y, extent.z);
}

inline std::string all_shared_memory(std::uint64_t free_bytes) {
  return line("shared_bytes", {std::to_string(free_bytes),
                               "Guess: all there is. With the true size, overruns are found."});
}

/// Where a kernel's launch goes in the trace.
struct Setting {
  std::string module;  ///< The path from the trace.
  std::string prefix;  ///< Of the names of its buffers and maps.
  std::uint64_t free_shared_bytes = 0;
};

/// What the module says nothing about.
struct Choice {
  std::uint32_t threads = 0;  ///< Unless the kernel declares its block.
  unsigned integer = 0;       ///< For every integer argument.
  std::uint32_t cluster = 0;  ///< If the kernel uses clusters, but declares no size.
  double leading_box = 1;  ///< How many times larger than the others the first box of a stage is.
};

}  // namespace gpusim::init_trace
