#include "hwcheck/cuda/driver.h"

#include <boost/dll/shared_library.hpp>

#include "hwcheck/gpu.h"

namespace gpusim::hwcheck::cuda {

Driver::Driver() : library_(std::make_shared<boost::dll::shared_library>()) {
  boost::dll::fs::error_code error;
  library_->load("libcuda.so.1", error, boost::dll::load_mode::search_system_folders);
  if (error) throw NoGpu("libcuda.so.1 cannot be loaded");
  const Status status = try_call("cuInit", 0U);
  if (status != kSuccess) throw NoGpu("cuInit failed with " + name_of(status));
}

std::string Driver::release() const {
  constexpr std::string_view kStem = "libcuda.so.";
  std::error_code ignored;
  const std::string name = std::filesystem::canonical(library_->location(), ignored).filename();
  return name.starts_with(kStem) && name.size() > kStem.size() + 1 ? name.substr(kStem.size())
                                                                   : "unknown";
}

void Driver::check(Status status, const std::string& what) const {
  if (status != kSuccess) throw GpuError(what + " failed with " + name_of(status));
}

std::string Driver::name_of(Status status) const {
  const char* name = nullptr;
  try_call("cuGetErrorName", status, &name);
  return name != nullptr ? name : std::to_string(status);
}

void* Driver::find(const char* name) const {
  if (!library_->has(name)) {
    throw GpuError(std::string("the CUDA driver is too old: it lacks ") + name);
  }
  return reinterpret_cast<void*>(&library_->get<void()>(name));
}

}  // namespace gpusim::hwcheck::cuda
