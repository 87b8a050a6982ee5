#include "hwcheck/hip/runtime.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "hwcheck/gpu.h"

namespace gpusim::hwcheck::hip {
namespace {

/// ROCm's own folder comes first, since a distribution's library may be too old for our targets.
void* load_runtime_library() {
  const char* rocm = std::getenv("ROCM_PATH");
  const std::string own_folder = std::string(rocm != nullptr ? rocm : "/opt/rocm") + "/lib/";
  for (const std::string& folder : {own_folder, std::string()}) {
    for (const char* version : {".7", ".6", "", ".5"}) {
      const std::string path = folder + "libamdhip64.so" + version;
      if (void* library = dlopen(path.c_str(), RTLD_NOW)) return library;
      if (!folder.empty() && access(path.c_str(), F_OK) == 0) throw NoGpu(dlerror());
    }
  }
  throw NoGpu("libamdhip64.so cannot be loaded");
}

}  // namespace

Runtime::Runtime() : library_(load_runtime_library()) {
  int devices = 0;
  Status status = try_call(kInit, 0U);
  if (status == kSuccess) status = try_call(kGetDeviceCount, &devices);
  if (devices == 0) {
    throw NoGpu("HIP finds no AMD GPU (" + name_of(status == kSuccess ? kNoDevice : status) + ")");
  }
}

void Runtime::check(Status status, const std::string& what) const {
  if (status != kSuccess) throw GpuError(what + " failed with " + name_of(status));
}

std::string Runtime::name_of(Status status) const {
  const char* name = try_call(kGetErrorName, status);
  return name != nullptr ? name : std::to_string(status);
}

void* Runtime::find(const char* name) const { return dlsym(library_, name); }

void* Runtime::require(const char* name) const {
  if (void* function = find(name)) return function;
  throw GpuError(std::string("the HIP runtime is too old: it lacks ") + name);
}

}  // namespace gpusim::hwcheck::hip
