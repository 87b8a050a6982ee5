#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "gpusim/trace.h"
#include "sim/runtime/device/device.h"
#include "sim/tools/run/bindings.h"

namespace gpusim {

/// A launch with its names resolved, which the GPU would accept.
struct PreparedLaunch {
  const Kernel* kernel;
  const std::string* module_text;  ///< The same object for launches that share a module.
  LaunchConfig config;
};

/// The modules of a validated trace. Each is loaded once, so that launches share its variables.
class Modules {
 public:
  Modules(const Trace& trace, Device& device) : trace_(trace), device_(device) {}

  /// `launch` must be one of the trace's. Throws InputError or UnsupportedError.
  PreparedLaunch prepare(const Launch& launch, const Bindings& bindings);
  /// The module that defines a buffer's `variable`, and where it lies there. Throws InputError.
  std::pair<const LoadedModule*, ModuleVariable> variable_of(const Buffer& buffer);

 private:
  /// A file's device and inode, or else the name and any text.
  using Identity = std::variant<std::pair<std::uint64_t, std::uint64_t>,
                                std::pair<std::filesystem::path, std::optional<std::string_view>>>;

  static Identity identity_of(const Launch& launch);

  const LoadedModule& load(const Launch& launch);

  const Trace& trace_;
  Device& device_;
  std::map<Identity, const LoadedModule*> loaded_;
};

}  // namespace gpusim
