// The TOML for one kernel: its buffers, tensor maps and launch, with a comment on each guess.
#pragma once

#include <string>

#include "sim/isa/amd/syntax/assembly.h"
#include "sim/tools/init_trace/guess.h"
#include "sim/tools/init_trace/usage.h"

namespace gpusim::init_trace {

struct Subject : Setting {
  const ptx::Function& kernel;
  Usage usage;
};

std::string launch_text(const Subject& subject, Choice choice);

/// AMDGCN's metadata tells pointers from numbers, and no more.
struct AmdSubject : Setting {
  std::string kernel;
  amd::KernelMetadata metadata;
};

std::string launch_text(const AmdSubject& subject, Choice choice);

}  // namespace gpusim::init_trace
