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

Runtime::Runtime() : GpuLibrary(load_runtime_library(), "the HIP runtime") {
  int devices = 0;
  Result result = try_call(kInit, 0U);
  if (result == Result::kSuccess) result = try_call(kGetDeviceCount, &devices);
  if (devices == 0) {
    throw NoGpu("HIP finds no AMD GPU (" +
                name_of(result == Result::kSuccess ? Result::kNoDevice : result) + ")");
  }
}

}  // namespace gpusim::hwcheck::hip
