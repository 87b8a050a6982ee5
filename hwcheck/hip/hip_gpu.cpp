// Running a trace on an AMD GPU. No AMD GPU has met this code yet, only a stand-in runtime.
#include <fmt/core.h>

#include <exception>
#include <map>

#include "hwcheck/device_run.h"
#include "hwcheck/hip/runtime.h"
#include "sim/isa/amd/llvm_tools.h"

namespace gpusim::hwcheck::hip {
namespace {

constexpr int kDevice = 0;

class HipRun : public DeviceRun {
 public:
  HipRun(const Runtime& runtime, amd::Target target, std::chrono::milliseconds kernel_limit)
      : runtime_(runtime), target_(target), kernel_limit_(kernel_limit) {}
  ~HipRun() override {
    // After a failure the process ends, and these calls could wait for a kernel that never does.
    if (std::uncaught_exceptions() > 0) return;
    for (void* allocation : allocations_) runtime_.try_call(kFree, allocation);
    for (const auto& [text, module] : loaded_) runtime_.try_call(kModuleUnload, module.handle);
  }

 private:
  struct LoadedModule {
    std::string code_object;  ///< HIP may read it until the module is unloaded.
    Handle handle = nullptr;
  };

  std::uint64_t allocate(std::size_t bytes) override {
    void* allocation = nullptr;
    runtime_.call(kMalloc, &allocation, bytes);
    return reinterpret_cast<std::uintptr_t>(allocations_.emplace_back(allocation));
  }

  void upload(std::uint64_t address, std::span<const std::byte> bytes) override {
    runtime_.call(kMemcpy, pointer_to(address), bytes.data(), bytes.size(), kHostToDevice);
  }

  void download(std::uint64_t address, std::span<std::byte> bytes) override {
    runtime_.call(kMemcpy, bytes.data(), pointer_to(address), bytes.size(), kDeviceToHost);
  }

  Handle load(const std::string& text) {
    LoadedModule& module = loaded_[&text];
    if (module.handle == nullptr) {
      module.code_object = amd::assemble(text, target_);
      runtime_.call(kModuleLoadData, &module.handle, module.code_object.data());
    }
    return module.handle;
  }

  void start(Handle function, LaunchConfig& config, Dim3 cluster) const {
    std::size_t bytes = config.parameters.size();
    std::array<void*, 5> extra{pointer_to(kArgumentBuffer), config.parameters.data(),
                               pointer_to(kArgumentBytes), &bytes, pointer_to(kEndOfExtra)};
    const auto shared_bytes = static_cast<unsigned>(config.dynamic_shared_bytes);
    const Dim3 grid = config.grid;
    const Dim3 block = config.block;
    if (cluster == Dim3{}) {
      return runtime_.call(kModuleLaunchKernel, function, grid.x, grid.y, grid.z, block.x, block.y,
                           block.z, shared_bytes, nullptr, nullptr, extra.data());
    }
    const LaunchAttribute attribute = cluster_attribute(cluster);
    const LaunchSettings settings{grid, block, shared_bytes, nullptr, &attribute, 1};
    runtime_.call(kLaunchKernelEx, &settings, function, nullptr, extra.data());
  }

  void execute(PreparedLaunch prepared) override {
    const Kernel& kernel = *prepared.kernel;
    Handle function = nullptr;
    runtime_.call(kModuleGetFunction, &function, load(*prepared.module_text), kernel.name.c_str());
    start(function, prepared.config,
          prepared.config.cluster.value_or(kernel.required_cluster.value_or(Dim3{})));
    await(kernel.name, kernel_limit_,
          [this] { return runtime_.try_call(kStreamQuery, nullptr) == Result::kNotReady; });
    runtime_.check(runtime_.try_call(kDeviceSynchronize),
                   "on the GPU, kernel '" + kernel.name + "'");
  }

  const Runtime& runtime_;
  amd::Target target_;
  std::chrono::milliseconds kernel_limit_;
  std::vector<void*> allocations_;
  std::map<const std::string*, LoadedModule> loaded_;
};

template <class Layout>
GpuIdentity identify(const Runtime& runtime, Function<Result(Layout*, int)> get_properties) {
  Layout properties;
  runtime.call(get_properties, &properties, kDevice);
  properties.name.back() = properties.target.back() = 0;
  const std::string_view features = properties.target.data();
  const std::string target(features.substr(0, features.find(':')));
  int version = 0;
  runtime.call(kRuntimeGetVersion, &version);
  return {
      fmt::format("{} {}", properties.name.data(), target),
      fmt::format("HIP {}.{}.{}", version / 10'000'000, version / 100'000 % 100, version % 100'000),
      target};
}

amd::Target require_modelled(const GpuIdentity& gpu) {
  if (const std::optional<amd::Target> target = amd::parse_target(gpu.target)) return *target;
  throw GpuError(
      fmt::format("the GPU is {}, but of AMD's targets gpusim models only gfx942, gfx950 and "
                  "gfx1250; HIP_VISIBLE_DEVICES picks another GPU",
                  describe(gpu)));
}

class HipGpu : public Gpu {
 public:
  explicit HipGpu(std::chrono::milliseconds kernel_limit)
      : kernel_limit_(kernel_limit),
        identity_(runtime_.has(kGetRocm6Properties) ? identify(runtime_, kGetRocm6Properties)
                                                    : identify(runtime_, kGetRocm5Properties)),
        target_(require_modelled(identity_)) {
    amd::assemble("", target_);  // A missing tool must not pass for a failure of each kernel.
  }

  GpuIdentity identity() override { return identity_; }

  std::vector<Bytes> run(const Trace& trace) override {
    return HipRun(runtime_, target_, kernel_limit_).finish(trace);
  }

  Bytes encode(const Trace& /*trace*/) override { throw GpuError("an AMD GPU has no tensor maps"); }

 private:
  std::chrono::milliseconds kernel_limit_;
  Runtime runtime_;
  GpuIdentity identity_;
  amd::Target target_;
};

}  // namespace
}  // namespace gpusim::hwcheck::hip

namespace gpusim::hwcheck {

std::unique_ptr<Gpu> open_hip_gpu(std::chrono::milliseconds kernel_limit) {
  return std::make_unique<hip::HipGpu>(kernel_limit);
}

}  // namespace gpusim::hwcheck
