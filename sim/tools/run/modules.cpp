#include "sim/tools/run/modules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>

#include "sim/core/base/files.h"
#include "sim/core/base/spelling.h"
#include "sim/formats/trace/elements.h"
#include "sim/tools/run/arguments.h"
#include "sim/tools/run/old_capture.h"

namespace gpusim {
namespace {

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

Modules::Identity Modules::identity_of(const Launch& launch) {
  struct stat file {};
  if (launch.module_text || stat(launch.module.c_str(), &file) != 0) {
    return Identity(std::in_place_index<1>, launch.module, launch.module_text);
  }
  return Identity(std::in_place_index<0>, file.st_dev, file.st_ino);
}

const LoadedModule& Modules::load(const Launch& launch) {
  const LoadedModule*& module = loaded_[identity_of(launch)];
  if (module != nullptr) return *module;
  key_of(trace_, launch)["module"].blame([&] {
    module = &device_.load(
        launch.module_text ? *launch.module_text : read_text(launch.module, kMaxModuleBytes),
        launch.module.empty() ? "<module>" : launch.module.string());
  });
  return *module;
}

std::pair<const LoadedModule*, ModuleVariable> Modules::variable_of(const Buffer& buffer) {
  const Key key = key_of(trace_, buffer)["variable"];
  for (const Launch& launch : trace_.launches) {
    const LoadedModule& module = load(launch);
    for (const ModuleVariable& variable : module.code->variables()) {
      if (variable.name != buffer.variable) continue;
      if (variable.size == byte_size(buffer)) return {&module, variable};
      key.fail(fmt::format("the variable has {} bytes, but the buffer has {}", variable.size,
                           byte_size(buffer)));
    }
  }
  key.fail(
      fmt::format("no launch's module has a .global or .const variable '{}'", buffer.variable));
}

PreparedLaunch Modules::prepare(const Launch& launch, const Bindings& bindings) {
  const Key key = key_of(trace_, launch);
  const LoadedModule& loaded = load(launch);
  const Kernel& kernel =
      loaded.kernel(choose_kernel(loaded.code->kernel_names(), launch.kernel, key));
  const bool old_capture = is_old_capture(trace_);
  LaunchConfig config{launch.grid, launch.block, launch.cluster, launch.shared_bytes,
                      pack_arguments(launch.args, kernel, bindings, key["args"], old_capture)};
  config.device = launch.place.device;
  config.hand_written = launch.hand_written;
  config.stack_bytes =
      launch.stack_bytes.value_or(old_capture ? kStackOfOldCapture : kDefaultStackBytes);
  key.blame([&] { validate_launch(kernel, config); });
  return {&kernel, &loaded.text, std::move(config)};
}

}  // namespace gpusim
