#pragma once

#include <list>
#include <memory>
#include <string>

#include "gpusim/trace.h"
#include "sim/machine/kernel.h"
#include "sim/machine/launch.h"
#include "sim/run/bindings.h"

namespace gpusim {

class GlobalMemory;

/// A launch with its names resolved, which the GPU would accept.
struct PreparedLaunch {
  const Kernel* kernel;
  const std::string* module_text;  ///< The same object for launches that share a module.
  LaunchConfig config;
};

/// The modules of a validated trace. Each is loaded once, so that launches share its variables.
class Modules {
 public:
  Modules(const Trace& trace, GlobalMemory& memory) : trace_(trace), memory_(memory) {}

  /// `launch` must be one of the trace's. Throws InputError or UnsupportedError.
  PreparedLaunch prepare(const Launch& launch, const Bindings& bindings);

 private:
  struct Loaded {
    const Launch* first_use;
    std::string text;
    std::unique_ptr<Module> module;
  };

  Loaded& load(const Launch& launch);

  const Trace& trace_;
  GlobalMemory& memory_;
  std::list<Loaded> loaded_;
};

}  // namespace gpusim
