#include "sim/tools/init_trace/init_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "gpusim/run.h"
#include "sim/core/base/files.h"
#include "sim/core/base/spelling.h"
#include "sim/core/machine/global_memory.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/trace/toml.h"
#include "sim/isa/amd/module.h"
#include "sim/isa/ptx/module.h"
#include "sim/tools/init_trace/launch_text.h"

namespace gpusim {
namespace {

namespace fs = std::filesystem;

using LaunchText = std::function<std::string(init_trace::Choice)>;

constexpr std::size_t kMaxTrials = 40;
constexpr std::uint64_t kTrialSteps = 500'000;
constexpr std::uint32_t kDynamicSharedAlignment = 1024;

constexpr const char* kIntroduction =
    "# A starter trace. A module does not say how large a buffer is or what a number means: put "
    "the\n"
    "# values of your own launch in place of each guess, or findings may be the guesses' fault.\n";

ptx::Target arch_for(const ptx::ModuleSyntax& syntax, const fs::path& module) {
  if (ptx::kSm75.runs(syntax.target)) return ptx::kSm75;
  if (ptx::parse_target(syntax.target.name())) return syntax.target;
  throw UnsupportedError(module.string(), syntax.target_line,
                         fmt::format("the target {} is not modelled", syntax.target.name()));
}

std::vector<std::string> chosen_kernels(const Module& loaded, const std::string& wanted,
                                        const fs::path& module) {
  std::vector<std::string> names = loaded.kernel_names();
  if (names.empty()) throw InputError(module.string(), 0, "the module has no kernel");
  if (wanted.empty()) return names;
  if (std::find(names.begin(), names.end(), wanted) != names.end()) return {wanted};
  const std::vector<std::string_view> known(names.begin(), names.end());
  throw InputError(module.string(), 0, describe_unknown("kernel", wanted, known));
}

std::uint64_t free_shared_bytes(const Kernel& kernel) {
  const std::uint32_t limit = kernel.hardware.max_shared_bytes;
  const std::uint32_t used = kernel.static_shared_bytes();
  return (limit - std::min(used, limit)) / kDynamicSharedAlignment * kDynamicSharedAlignment;
}

/// Symbolic links are resolved in the folders, since ".." must lead where the system takes it.
std::string path_from(const fs::path& folder, const fs::path& module) {
  const fs::path path =
      fs::proximate(fs::absolute(module).parent_path(), folder) / module.filename();
  std::string text = path.lexically_normal().string();
  if (valid_utf8(text) != text) {
    throw InputError(module.string(), 0, "a trace cannot name this file: its path is not UTF-8");
  }
  return text;
}

/// The first error of a trial run; empty if there is none.
std::string obstacle(const std::string& toml, const fs::path& module) {
  try {
    Trace trace = parse_trace(toml, "trace");
    trace.launches.front().module = module;
    trace.source = {};
    for (const Finding& finding : run(trace, {.max_steps = kTrialSteps}).findings) {
      if (finding.severity != Severity::kError) continue;
      const std::string place =
          finding.sites.empty() ? "" : fmt::format(" at line {}", finding.sites.front().line);
      return fmt::format("{}{}: {}", finding.code, place, excerpt(finding.message));
    }
    return "";
  } catch (const Error& error) {
    return excerpt(error.cause());
  }
}

std::string as_comment(const std::string& text) {
  std::string comment;
  std::istringstream lines(wrapped("", text));
  for (std::string line; std::getline(lines, line);) comment += "# " + line + "\n";
  return comment;
}

/// The likeliest first, and then those that differ least from it.
std::vector<init_trace::Choice> choices() {
  std::vector<init_trace::Choice> all;
  for (const unsigned integer : {64U, 128U, 16U, 1U, 0U}) {
    for (const unsigned threads : {128U, 64U, 256U, 32U}) {
      for (const unsigned cluster : {2U, 4U}) {
        for (const double box : {1.0, 2.0, 0.5, 4.0, 0.25}) {
          all.push_back({threads, integer, cluster, box});
        }
      }
    }
  }
  const auto changes = [first = all.front()](const init_trace::Choice& choice) {
    return int{choice.threads != first.threads} + int{choice.integer != first.integer} +
           int{choice.cluster != first.cluster} + int{choice.leading_box != first.leading_box};
  };
  std::stable_sort(all.begin(), all.end(),
                   [&](const auto& a, const auto& b) { return changes(a) < changes(b); });
  return all;
}

/// Appends the first guesses that run clean, or else the likeliest. A guess may run clean only
/// because it hides a bug, so what the likeliest met is always told.
void add_launch(Starter& result, const LaunchText& launch_text, const std::string& kernel,
                const std::string& head, const fs::path& module) {
  const init_trace::Choice likeliest = choices().front();
  std::string text = launch_text(likeliest);
  const std::string error = obstacle(head + text, module);
  if (error.empty()) {
    result.toml += text;
    return;
  }
  std::string outcome = "Other guesses did no better.";
  std::set<std::string> tried{text};
  for (const init_trace::Choice choice : choices()) {
    const std::string other = launch_text(choice);
    if (tried.size() == kMaxTrials) break;
    if (!tried.insert(other).second || !obstacle(head + other, module).empty()) continue;
    text = other;
    outcome = "The trace has other guesses, which run clean but may hide a bug.";
    break;
  }
  result.warnings.push_back(fmt::format("The first guesses for kernel '{}' gave {}. {}",
                                        printable(kernel), error, outcome));
  result.toml += "\n" + as_comment(result.warnings.back()) + text;
}

/// A module of either vendor.
struct Described {
  std::string arch_line;
  std::unique_ptr<Module> loaded;
  std::function<LaunchText(const Kernel& kernel, const init_trace::Setting&)> study;
};

Described describe_ptx(const std::string& text, const fs::path& module, GlobalMemory& memory) {
  const ptx::ModuleSyntax syntax = ptx::parse_module(text, module.string());
  const ptx::Target arch = arch_for(syntax, module);
  return {fmt::format("arch = \"{}\"  # From .target {}.", arch.name(), syntax.target.name()),
          ptx::load_module(text, module.string(), arch, memory),
          [](const Kernel& kernel, const init_trace::Setting& setting) -> LaunchText {
            const auto& program = static_cast<const ptx::Program&>(kernel);
            const ptx::Function& function =
                program.syntax->functions[program.syntax->function_index.at(kernel.name)];
            const init_trace::Subject subject{setting, function, init_trace::usage_of(program)};
            return [subject](init_trace::Choice choice) { return launch_text(subject, choice); };
          }};
}

Described describe_amdgcn(const std::string& text, const fs::path& module, GlobalMemory& memory) {
  const amd::Target target = amd::target_of_module(text, module.string());
  const auto assembly = std::make_shared<amd::Assembly>(amd::Assembly{module.string(), text});
  amd::read_module(*assembly, target);
  return {fmt::format("arch = \"{}\"  # The module's target.", to_string(target)),
          amd::load_module(text, module.string(), target, memory),
          [assembly](const Kernel& kernel, const init_trace::Setting& setting) -> LaunchText {
            const init_trace::AmdSubject subject{
                setting, kernel.name, assembly->kernels.at(kernel.name).metadata.value()};
            return [subject](init_trace::Choice choice) { return launch_text(subject, choice); };
          }};
}

}  // namespace

Starter starter_trace(const fs::path& module, const std::string& kernel, const fs::path& folder) {
  const std::string text = read_text(module, kMaxModuleBytes);
  GlobalMemory memory;
  const Described described =
      (amd::is_amdgcn(text) ? describe_amdgcn : describe_ptx)(text, module, memory);
  const std::vector<std::string> names = chosen_kernels(*described.loaded, kernel, module);

  const std::string head = fmt::format("{}version = 1\n{}\n", kIntroduction, described.arch_line);
  Starter result{.toml = head};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Kernel& decoded = described.loaded->kernel(names[i]);
    const init_trace::Setting setting{path_from(folder, module),
                                      names.size() == 1 ? "" : fmt::format("k{}_", i),
                                      free_shared_bytes(decoded)};
    add_launch(result, described.study(decoded, setting), names[i], head, module);
  }
  return result;
}

}  // namespace gpusim
