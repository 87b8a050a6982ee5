// The programs of a build whose arguments gpusim adapts. It needs only the C library.
//
// Builds call nvcc by its absolute path, and CMake links through the host's compiler, so a wrapper
// on PATH would miss them. Instead the dynamic linker's auditor catches each tool as it starts
// (catch_tools.cpp), and replaces the process with the adapter (adapt_tool.cpp), which starts the
// tool again with other arguments.
#pragma once

#include <cstring>
#include <initializer_list>

namespace gpusim::cuda {

enum class Tool { kNone, kNvcc, kPtxas, kLinker };

/// The adapter's file, beside the auditor's.
inline constexpr const char* kAdapterFile = "adapt-tool";
/// Holds the id of a process whose arguments are adapted already. Its children's are not.
inline constexpr const char* kAdaptedVariable = "GPUSIM_ADAPTED_PROCESS";

/// `program` is an absolute path.
inline Tool tool_at(const char* program) {
  const char* file = std::strrchr(program, '/') + 1;
  if (std::strcmp(file, "nvcc") == 0) return Tool::kNvcc;
  if (std::strcmp(file, "ptxas") == 0) return Tool::kPtxas;
  // A linker's name may start with its target, as x86_64-linux-gnu-ld.bfd does.
  if (const char* dash = std::strrchr(file, '-')) file = dash + 1;
  for (const char* linker : {"ld", "ld.bfd", "ld.gold", "ld.lld", "lld", "ld.mold", "mold"}) {
    if (std::strcmp(file, linker) == 0) return Tool::kLinker;
  }
  return Tool::kNone;
}

}  // namespace gpusim::cuda
