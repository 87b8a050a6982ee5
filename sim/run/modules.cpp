#include "sim/run/modules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/amd/module.h"
#include "sim/base/files.h"
#include "sim/base/spelling.h"
#include "sim/ptx/module.h"
#include "sim/run/arguments.h"
#include "sim/trace/validate.h"

namespace gpusim {
namespace {

bool same_module(const Launch& one, const Launch& other) {
  if (one.module_text != other.module_text) return false;
  std::error_code ignored;
  return one.module == other.module ||
         (!one.module_text && std::filesystem::equivalent(one.module, other.module, ignored));
}

std::string choose_kernel(const std::vector<std::string>& names, const std::string& wanted,
                          const Key& key) {
  if (names.empty()) key["module"].fail("the module has no kernel");
  if (wanted.empty()) {
    if (names.size() == 1) return names.front();
    key.fail(fmt::format("the module has several kernels, so 'kernel' must name one of: {}",
                         fmt::join(names, ", ")));
  }
  if (std::find(names.begin(), names.end(), wanted) == names.end()) {
    const std::vector<std::string_view> known(names.begin(), names.end());
    key["kernel"].fail(describe_unknown("kernel", wanted, known));
  }
  return wanted;
}

}  // namespace

Modules::Loaded& Modules::load(const Launch& launch) {
  for (Loaded& loaded : loaded_) {
    if (same_module(*loaded.first_use, launch)) return loaded;
  }
  const std::optional<amd::Target> amd_target = amd::parse_target(trace_.arch);
  return key_of(trace_, launch)["module"].blame([&]() -> Loaded& {
    std::string text = launch.module_text ? *launch.module_text : read_file(launch.module);
    const std::string file = launch.module.empty() ? "<module>" : launch.module.string();
    std::unique_ptr<Module> module = amd_target
                                         ? amd::load_module(text, file, *amd_target, memory_)
                                         : ptx::load_module(text, file, target_of(trace_), memory_);
    return loaded_.emplace_back(Loaded{&launch, std::move(text), std::move(module)});
  });
}

PreparedLaunch Modules::prepare(const Launch& launch, const Bindings& bindings) {
  const Key key = key_of(trace_, launch);
  const Loaded& loaded = load(launch);
  const Kernel& kernel =
      loaded.module->kernel(choose_kernel(loaded.module->kernel_names(), launch.kernel, key));
  LaunchConfig config{launch.grid, launch.block, launch.cluster, launch.shared_bytes,
                      pack_arguments(launch.args, kernel, bindings, key["args"])};
  key.blame([&] { validate_launch(kernel, config); });
  return {&kernel, &loaded.text, std::move(config)};
}

}  // namespace gpusim
