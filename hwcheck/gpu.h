// A real GPU, whoever made it.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "gpusim/error.h"
#include "gpusim/trace.h"
#include "sim/isa/tensor_map/encode.h"

namespace gpusim::hwcheck {

/// The driver refused something, or a kernel faulted or ran out of time.
class GpuError : public Error {
 public:
  using Error::Error;
};

/// One vendor's driver is missing, or has no GPU.
class NoGpu : public GpuError {
 public:
  explicit NoGpu(const std::string& why)
      : GpuError("there is no GPU to check against: " + why), why(why) {}

  std::string why;
};

inline constexpr std::chrono::seconds kKernelTimeLimit{10};

struct GpuIdentity {
  std::string name;
  std::string driver;
  std::string target;  ///< With all of its features, such as "gfx942" or "sm_100a".

  bool is_amd() const { return target.starts_with("gfx"); }
};

inline std::string describe(const GpuIdentity& gpu) { return gpu.name + ", driver " + gpu.driver; }

class Gpu {
 public:
  virtual ~Gpu() = default;
  virtual GpuIdentity identity() = 0;
  /// The final bytes of each buffer. The trace must have no `code`, and the simulator must have
  /// run it without an error.
  virtual std::vector<Bytes> run(const Trace& trace) = 0;
  /// What the driver makes of each tensor map, as encode_each() lays them out. Launches nothing.
  virtual Bytes encode(const Trace& trace) = 0;
};

/// The first NVIDIA GPU, in this process. Throws GpuError if there is none, or no driver. It is of
/// no more use once it has thrown: see isolation/isolated_gpu.h.
std::unique_ptr<Gpu> open_cuda_gpu();
/// Likewise the first AMD GPU. It also throws if there is no LLVM to assemble for that.
std::unique_ptr<Gpu> open_hip_gpu(std::chrono::milliseconds kernel_limit = kKernelTimeLimit);
/// Whichever there is. If there are both, NVIDIA's unless `prefers_amd`.
std::unique_ptr<Gpu> open_any_gpu(bool prefers_amd = false);

/// The trace's maps one after another, as if every buffer were at one fixed address. `encode` gives
/// zeros for a map that it rejects.
template <class Encode>
Bytes encode_each(const Trace& trace, Encode encode) {
  constexpr std::uint64_t kBufferAddress = 0x7F12'3456'7800;
  Bytes all;
  for (TensorMap map : trace.tensor_maps) {
    map.spec.address += kBufferAddress;
    const tensor_map::MapBytes bytes = encode(map.spec);
    all.insert(all.end(), bytes.begin(), bytes.end());
  }
  return all;
}

}  // namespace gpusim::hwcheck
