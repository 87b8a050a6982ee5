#include "sim/isa/amd/llvm_tools.h"

#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "gpusim/error.h"
#include "sim/core/base/process.h"

namespace gpusim::amd {
namespace {

/// What stands around a tool's name in one installation.
struct Installation {
  std::string folder;
  std::string suffix;

  std::string find(const std::string& tool) const { return find_program(folder + tool + suffix); }
};

std::vector<Installation> installations() {
  constexpr int kNewest = 40;
  constexpr int kOldest = 17;  // The first with gfx942.
  if (const char* chosen = std::getenv("GPUSIM_LLVM")) return {{std::string(chosen) + '/'}};
  std::vector<Installation> all;
  for (int version = kNewest; version >= kOldest; --version) {
    all.push_back({"", fmt::format("-{}", version)});
  }
  const char* rocm = std::getenv("ROCM_PATH");
  all.push_back({std::string(rocm != nullptr ? rocm : "/opt/rocm") + "/llvm/bin/"});
  all.emplace_back();
  return all;
}

std::vector<std::string> assembler_flags(Target target) {
  return {"-triple=amdgcn-amd-amdhsa", fmt::format("-mcpu={}", to_string(target))};
}

/// An LLVM that does not know a processor warns, and goes on as if for another.
bool knows(const std::string& assembler, Target target) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, Target>, bool> answers;
  const std::lock_guard lock(mutex);
  const auto [answer, is_new] = answers.try_emplace({assembler, target});
  if (is_new) {
    std::vector<std::string> command = assembler_flags(target);
    command.insert(command.begin(), assembler);
    const ProcessResult result = run_process(command);
    answer->second = result.status == 0 && result.err.empty();
  }
  return answer->second;
}

}  // namespace

std::string find_llvm_tool(const std::string& tool, Target target) {
  for (const Installation& installation : installations()) {
    const std::string assembler = installation.find("llvm-mc");
    std::string path = installation.find(tool);
    if (!path.empty() && !assembler.empty() && knows(assembler, target)) return path;
  }
  return "";
}

std::string run_llvm_tool(const std::string& tool, Target target,
                          std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), find_llvm_tool(tool, target));
  if (arguments[0].empty()) {
    throw UnsupportedError(
        fmt::format("this needs {} from an LLVM that knows {}; install llvm-22 and lld-22, or set "
                    "GPUSIM_LLVM to their folder",
                    tool, to_string(target)));
  }
  ProcessResult result = run_process(arguments, input);
  if (result.status != 0) {
    constexpr std::size_t kLongestMessage = 2000;
    result.err.erase(std::min(result.err.find_last_not_of('\n') + 1, kLongestMessage));
    throw InputError(fmt::format("{} failed: {}", tool, result.err));
  }
  return std::move(result.out);
}

bool is_code_object(std::string_view module) {
  return module.starts_with("\177ELF") || module.starts_with("__CLANG_OFFLOAD_BUNDLE__") ||
         module.starts_with("CCOB");
}

std::string assemble(std::string_view module, Target target) {
  if (is_code_object(module)) return std::string(module);
  std::vector<std::string> flags = assembler_flags(target);
  flags.emplace_back("-filetype=obj");
  const std::string object = run_llvm_tool("llvm-mc", target, flags, module);
  return run_llvm_tool("ld.lld", target, {"-shared", "/dev/stdin", "-o", "-"}, object);
}

}  // namespace gpusim::amd
