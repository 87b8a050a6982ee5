// The TOML for one kernel: its buffers, tensor maps and launch, with a comment on each guess.
#pragma once

#include <string>

#include "sim/starter/usage.h"

namespace gpusim::starter {

struct Subject {
  const ptx::Function& kernel;
  Usage usage;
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

std::string launch_text(const Subject& subject, Choice choice);

}  // namespace gpusim::starter
