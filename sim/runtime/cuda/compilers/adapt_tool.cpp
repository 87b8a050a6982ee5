// The adapter, which becomes the tool that the auditor has caught. See tools.h.
// Usage: adapt-tool PROGRAM NAME ARGUMENTS...
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "sim/runtime/cuda/compilers/arguments.h"
#include "sim/runtime/cuda/compilers/tools.h"

namespace gpusim::cuda {
namespace {

Words adapt(Tool tool, const Words& arguments) {
  if (tool == Tool::kNvcc) return adapt_nvcc(arguments);
  if (tool == Tool::kPtxas) return adapt_ptxas(arguments);
  return tool == Tool::kLinker ? adapt_linker(arguments) : arguments;
}

/// Returns only if it cannot.
void become(const char* program, char* name, Words arguments) {
  std::vector<char*> words{name};
  for (std::string& word : arguments) words.push_back(word.data());
  words.push_back(nullptr);
  setenv(kAdaptedVariable, std::to_string(getpid()).c_str(), 1);
  execv(program, words.data());
  std::perror(program);
}

}  // namespace
}  // namespace gpusim::cuda

int main(int argc, char** argv) {
  using namespace gpusim::cuda;
  constexpr int kBadInput = 2;
  if (argc < 3 || argv[1][0] != '/') {
    std::fputs("error: only gpusim runs this program; use `gpusim build -- COMMAND`\n", stderr);
    return kBadInput;
  }
  try {
    become(argv[1], argv[2], adapt(tool_at(argv[1]), {argv + 3, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return kBadInput;
}
