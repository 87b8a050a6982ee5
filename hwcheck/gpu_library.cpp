#include "hwcheck/gpu_library.h"

#include <dlfcn.h>

#include "hwcheck/gpu.h"
#include "sim/core/base/bytes.h"

namespace gpusim::hwcheck {

LaunchAttribute cluster_attribute(Dim3 extent) {
  LaunchAttribute attribute{LaunchAttribute::kCluster, {}};
  store_as(attribute.value.data(), extent);
  return attribute;
}

void GpuLibrary::check(Result result, const std::string& what) const {
  if (result != Result::kSuccess) throw GpuError(what + " failed with " + name_of(result));
}

std::string GpuLibrary::name_of(Result result) const {
  const char* name = error_name(result);
  return name != nullptr ? name : std::to_string(result);
}

void* GpuLibrary::find(const char* name) const { return dlsym(library_, name); }

void* GpuLibrary::require(const char* name) const {
  if (void* function = find(name)) return function;
  throw GpuError(std::string(title_) + " is too old: it lacks " + name);
}

}  // namespace gpusim::hwcheck
