// Part of the auditor: hands a build tool to the adapter before any of the tool's code runs.
#include <alloca.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

#include "sim/runtime/cuda/compilers/tools.h"
#include "sim/runtime/cuda/redirect.h"

namespace gpusim::cuda {
namespace {

bool is_adapted() {
  const char* process = std::getenv(kAdaptedVariable);
  return process != nullptr && std::strtol(process, nullptr, 10) == getpid();
}

// glibc gives constructors the arguments of main().
[[gnu::constructor]] void catch_tool(int count, char** words, char** environment) {
  char program[PATH_MAX] = {};
  if (count < 1 || readlink("/proc/self/exe", program, sizeof program - 1) <= 0) return;
  if (tool_at(program) == Tool::kNone || is_adapted()) return;
  char adapter[PATH_MAX];
  if (!find_beside_auditor(kAdapterFile, std::strlen(kAdapterFile), adapter)) return;
  auto** command = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  command[0] = adapter;
  command[1] = program;
  for (int i = 0; i <= count; ++i) command[i + 2] = words[i];
  execve(adapter, command, environment);
  std::perror(adapter);
}

}  // namespace
}  // namespace gpusim::cuda
