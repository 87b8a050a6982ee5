#include "hwcheck/cuda/driver.h"

#include <boost/dll/shared_library.hpp>

#include "hwcheck/gpu.h"

namespace gpusim::hwcheck::cuda {

Driver::Driver() : library_(std::make_shared<boost::dll::shared_library>()) {
  boost::dll::fs::error_code error;
  library_->load("libcuda.so.1", error, boost::dll::load_mode::search_system_folders);
  if (error) throw GpuError("there is no GPU to check against: libcuda.so.1 cannot be loaded");
  check(try_call("cuInit", 0U), "there is no GPU to check against: cuInit");
}

std::string Driver::release() const {
  constexpr std::string_view kStem = "libcuda.so.";
  std::error_code ignored;
  const std::string name = std::filesystem::canonical(library_->location(), ignored).filename();
  return name.starts_with(kStem) && name.size() > kStem.size() + 1 ? name.substr(kStem.size())
                                                                   : "unknown";
}

void Driver::check(Status status, const std::string& what) const {
  if (status == kSuccess) return;
  const char* name = nullptr;
  try_call("cuGetErrorName", status, &name);
  throw GpuError(what + " failed with " + (name != nullptr ? name : std::to_string(status)));
}

void* Driver::find(const char* name) const {
  if (!library_->has(name)) {
    throw GpuError(std::string("the CUDA driver is too old: it lacks ") + name);
  }
  return reinterpret_cast<void*>(&library_->get<void()>(name));
}

}  // namespace gpusim::hwcheck::cuda
