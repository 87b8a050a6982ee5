#include <algorithm>

#include "sim/formats/trace/literals.h"
#include "sim/tools/init_trace/launch_text.h"

namespace gpusim::init_trace {
namespace {

Guess amd_block(const amd::KernelMetadata& metadata, Choice choice) {
  constexpr std::uint64_t kHipDefault = 1024;
  if (metadata.required_block) {
    return {list(*metadata.required_block), "From .reqd_workgroup_size."};
  }
  const std::uint64_t most = metadata.max_block_threads.value_or(kHipDefault);
  if (most >= kHipDefault) return {list(Dim3{choice.threads}), "Guess: the kernel declares none."};
  return {list(Dim3{static_cast<std::uint32_t>(most)}),
          "Guess: the most that .max_flat_workgroup_size allows."};
}

Guess amd_number(const amd::KernelArgument& argument, Choice choice) {
  if (argument.size == 4 || argument.size == 8) {
    return {std::to_string(choice.integer), "Guess: some integer. A float needs a point."};
  }
  if (argument.size == 1 || argument.size == 2) return {"1", "Guess: some integer."};
  return {fmt::format("{{ size = {}, fields = [] }}", argument.size), "Guess: a struct of zeros."};
}

}  // namespace

std::string launch_text(const AmdSubject& subject, Choice choice) {
  std::string tables;
  std::string args;
  unsigned index = 0;
  for (const amd::KernelArgument& argument : subject.metadata.arguments) {
    if (argument.kind.starts_with("hidden_")) continue;
    Guess guess = amd_number(argument, choice);
    if (argument.kind == "global_buffer") {
      const std::string name = fmt::format("{}arg{}", subject.prefix, index);
      tables += fmt::format("\n[buffers.{}]\n", name) +
                line("dtype", {"\"u32\"", "Guess: the metadata has no types."}) +
                line("shape", {fmt::format("[{}]", kBufferBytes / 4), "Guess: 1 MiB."}) +
                line("init", {"\"zeros\"", "Guess."});
      guess = {literal::string(name), "A pointer."};
    }
    args += fmt::format("  {},  # {}: {}\n", guess.value, index++, guess.reason);
  }
  const std::optional<Dim3>& cluster = subject.metadata.cluster;
  return fmt::format("{}\n[[launch]]\nmodule = {}\nkernel = {}\n{}{}{}args = [\n{}]\n", tables,
                     literal::string(subject.module), literal::string(subject.kernel),
                     line("grid", {list(cluster.value_or(Dim3{})), "Guess: the least."}),
                     line("block", amd_block(subject.metadata, choice)),
                     all_shared_memory(subject.free_shared_bytes), args);
}

}  // namespace gpusim::init_trace
