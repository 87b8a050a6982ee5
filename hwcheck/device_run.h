// What running a trace takes on any vendor's GPU.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "hwcheck/gpu.h"
#include "sim/tools/run/modules.h"

namespace gpusim::hwcheck {

/// One trace's memory and modules on the GPU.
class DeviceRun {
 public:
  DeviceRun() = default;
  DeviceRun(const DeviceRun&) = delete;
  DeviceRun& operator=(const DeviceRun&) = delete;
  virtual ~DeviceRun() = default;

  /// As Gpu::run(), once.
  std::vector<Bytes> finish(const Trace& trace);

 protected:
  /// Throws GpuError if `kernel` still runs after `limit`.
  static void await(const std::string& kernel, std::chrono::milliseconds limit,
                    const std::function<bool()>& is_running);

 private:
  virtual std::uint64_t allocate(std::size_t bytes) = 0;
  virtual void upload(std::uint64_t address, std::span<const std::byte> bytes) = 0;
  virtual void download(std::uint64_t address, std::span<std::byte> bytes) = 0;
  /// Returns when the kernel has ended.
  virtual void execute(PreparedLaunch prepared) = 0;

  // Only NVIDIA's traces can have these, so by default they throw.
  virtual std::uint64_t find_variable(const std::string& module_text, const std::string& name);
  virtual tensor_map::MapBytes encode(const TensorMapSpec& spec);
};

}  // namespace gpusim::hwcheck
