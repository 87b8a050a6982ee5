// Kernels' attributes, and occupancy.
#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/geometry.h"
#include "sim/core/machine/occupancy.h"
#include "sim/runtime/cuda/driver/driver.h"
#include "sim/runtime/cuda/driver/images.h"

namespace gpusim::cuda {
namespace {

using Attribute = FunctionAttribute;

constexpr int kSharedWithoutOptIn = 48 << 10;
constexpr unsigned kPortableCluster = 8;
/// For a kernel whose own are unknown: the most that still let a multiprocessor fill up.
constexpr int kNominalRegisters = 32;

Resources resources_or_nominal(const Driver& driver, const Kernel& kernel) {
  const Resources* known = kernel.resources();
  remark_on_resources(driver, kernel);
  return known != nullptr ? *known : Resources{.registers = kNominalRegisters};
}

int most_threads(const Driver& driver, const Kernel& kernel) {
  const std::uint64_t declared = kernel.required_block ? volume(*kernel.required_block)
                                                       : kernel.max_block_threads.value_or(~0U);
  return std::min<std::uint64_t>(
      declared,
      most_block_threads(kernel.hardware, resources_or_nominal(driver, kernel).registers));
}

int constant_bytes(const Driver& driver, const Kernel& kernel) {
  return driver.device.memory().allocations().at(kernel.constant_base).bytes.size();
}

int default_attribute(Driver& driver, const Function& function, Attribute attribute) {
  const Kernel& kernel = kernel_of(driver, function);
  const Dim3 cluster = kernel.required_cluster.value_or(Dim3{0, 0, 0});
  // clang-format off
  switch (attribute) {
    case Attribute::kMaxThreads:            return most_threads(driver, kernel);
    case Attribute::kStaticSharedBytes:     return kernel.static_shared_bytes();
    case Attribute::kConstantBytes:         return constant_bytes(driver, kernel);
    case Attribute::kRegisters:             return resources_or_nominal(driver, kernel).registers;
    case Attribute::kLocalBytes:            return resources_or_nominal(driver, kernel).stack_bytes;
    case Attribute::kPtxVersion:            return declared_target(module_of(driver, function).text).sm;
    case Attribute::kBinaryVersion:         return driver.target.sm;
    case Attribute::kMaxDynamicSharedBytes: return std::max(0, kSharedWithoutOptIn - static_cast<int>(kernel.static_shared_bytes()));
    case Attribute::kCarveout:              return -1;
    case Attribute::kClusterMustBeSet:      return kernel.needs_cluster || kernel.required_cluster ? 1 : 0;
    case Attribute::kClusterWidth:          return cluster.x;
    case Attribute::kClusterHeight:         return cluster.y;
    case Attribute::kClusterDepth:          return cluster.z;
    case Attribute::kCacheMode:
    case Attribute::kAllowsLargeClusters:
    case Attribute::kClusterPolicy:         return 0;
  }
  // clang-format on
  throw Refusal{kInvalidValue};
}

bool may_choose(const Kernel& kernel, Attribute attribute, int value) {
  if (attribute == Attribute::kMaxDynamicSharedBytes) {
    return value >= 0 && value <= static_cast<int>(kernel.hardware.max_shared_bytes -
                                                   kernel.static_shared_bytes());
  }
  if (attribute == Attribute::kCarveout) return value >= -1 && value <= 100;
  return attribute >= Attribute::kClusterWidth && attribute <= Attribute::kClusterPolicy &&
         value >= 0;
}

unsigned largest_cluster(Driver& driver, const Function& function) {
  const Kernel& kernel = kernel_of(driver, function);
  const bool any_size = function_attribute(driver, function, Attribute::kAllowsLargeClusters) != 0;
  return std::min({kernel.hardware.max_cluster_blocks, kernel.max_cluster_blocks.value_or(~0U),
                   any_size ? ~0U : kPortableCluster});
}

bool takes_shared_bytes(Driver& driver, const Function& function, std::size_t bytes) {
  const std::size_t allowed =
      function_attribute(driver, function, Attribute::kMaxDynamicSharedBytes);
  return bytes <= allowed;
}

int resident_blocks(Driver& driver, const Function& function, int threads,
                    std::size_t shared_bytes) {
  require(threads > 0);
  if (threads > most_threads(driver, kernel_of(driver, function)) ||
      !takes_shared_bytes(driver, function, shared_bytes)) {
    return 0;
  }
  return blocks_per_multiprocessor(kernel_of(driver, function),
                                   {static_cast<unsigned>(threads), shared_bytes});
}

/// On the current GPU, unless another is named.
Result about_function(Handle function, const std::function<void(Driver&, Function&)>& call,
                      std::optional<int> device = std::nullopt) {
  return after_init([&](Driver& driver) {
    const unsigned gpu = device ? driver.checked_device(*device) : driver.current_device();
    call(driver, function_on(driver, function, gpu));
  });
}

Result read_attribute(int* value, Attribute attribute, Handle function, std::optional<int> device) {
  const auto read = [&](Driver& driver, Function& found) {
    given(value) = function_attribute(driver, found, attribute);
  };
  return about_function(function, read, device);
}

Result choose_attribute(Attribute attribute, int value, Handle function,
                        std::optional<int> device) {
  const auto choose = [&](Driver& driver, Function& found) {
    require(may_choose(kernel_of(driver, found), attribute, value));
    found.choices[attribute] = value;
  };
  return about_function(function, choose, device);
}

}  // namespace

int function_attribute(Driver& driver, const Function& function, Attribute attribute) {
  const auto chosen = function.choices.find(attribute);
  return chosen != function.choices.end() ? chosen->second
                                          : default_attribute(driver, function, attribute);
}

void remark_on_resources(const Driver& driver, const Kernel& kernel) {
  static bool has_remarked = false;
  if (kernel.resources_were_missed() && !std::exchange(has_remarked, true))
    driver.remark(kUnknownResourcesNote);
}

std::span<const LaunchAttribute> attributes_of(const LaunchSettings& settings) {
  require(settings.attributes != nullptr || settings.attribute_count == 0);
  return {settings.attributes, settings.attribute_count};
}

std::optional<Dim3> cluster_for(Driver& driver, const Function& function,
                                const LaunchSettings& settings) {
  const auto extent = [&](Attribute attribute) -> std::uint32_t {
    return function_attribute(driver, function, attribute);
  };
  const Dim3 none{0, 0, 0};
  const Dim3 required{extent(Attribute::kClusterWidth), extent(Attribute::kClusterHeight),
                      extent(Attribute::kClusterDepth)};
  Dim3 cluster = required;
  for (const LaunchAttribute& attribute : attributes_of(settings)) {
    if (attribute.id == LaunchAttribute::kCluster &&
        load_as<Dim3>(attribute.value.data()) != none) {
      cluster = load_as<Dim3>(attribute.value.data());
    }
  }
  if (cluster == none) return std::nullopt;
  require(required == none || cluster == required, kInvalidClusterSize);
  require(volume(cluster) != 0 && volume(cluster) <= largest_cluster(driver, function),
          kInvalidClusterSize);
  const Dim3 grid = settings.grid;
  require(grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0,
          kInvalidClusterSize);
  return cluster;
}

extern "C" {

Result cuFuncGetAttribute(int* value, FunctionAttribute attribute, Handle function) {
  return read_attribute(value, attribute, function, std::nullopt);
}

Result cuFuncSetAttribute(Handle function, FunctionAttribute attribute, int value) {
  return choose_attribute(attribute, value, function, std::nullopt);
}

Result cuFuncSetCacheConfig(Handle function, int /*preference*/) {
  return about_function(function, [](Driver&, Function&) {});
}

// A function is loaded as soon as the program has its handle.

Result cuFuncLoad(Handle function) {
  return about_function(function, [](Driver&, Function&) {});
}

Result cuFuncIsLoaded(int* state, Handle function) {
  return about_function(function, [&](Driver&, Function&) { given(state) = 1; });
}

Result cuFuncGetName(const char** name, Handle function) {
  return about_function(function,
                        [&](Driver&, Function& found) { given(name) = found.name.c_str(); });
}

Result cuFuncGetModule(Handle* module, Handle function) {
  return about_function(function, [&](Driver&, Function& found) { given(module) = found.library; });
}

Result cuFuncGetParamInfo(Handle function, std::size_t index, std::size_t* offset,
                          std::size_t* size) {
  return about_function(function, [&](Driver& driver, Function& found) {
    const std::vector<Parameter>& parameters = kernel_of(driver, found).parameters;
    require(index < parameters.size());
    given(offset) = parameters[index].offset;
    offer(size, parameters[index].size);
  });
}

Result cuKernelGetFunction(Handle* function, Handle kernel) {
  return about_function(kernel, [&](Driver&, Function& found) { given(function) = &found; });
}
Result cuKernelGetAttribute(int* value, FunctionAttribute attribute, Handle kernel, int device) {
  return read_attribute(value, attribute, kernel, device);
}
Result cuKernelSetAttribute(FunctionAttribute attribute, int value, Handle kernel, int device) {
  return choose_attribute(attribute, value, kernel, device);
}
Result cuKernelSetCacheConfig(Handle kernel, int /*preference*/, int device) {
  return about_function(
      kernel, [](Driver&, Function&) {}, device);
}
Result cuKernelGetLibrary(Handle* library, Handle kernel) {
  return cuFuncGetModule(library, kernel);
}
Result cuKernelGetName(const char** name, Handle kernel) { return cuFuncGetName(name, kernel); }
Result cuKernelGetParamInfo(Handle kernel, std::size_t index, std::size_t* offset,
                            std::size_t* size) {
  return cuFuncGetParamInfo(kernel, index, offset, size);
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle function, int threads,
                                                   std::size_t shared_bytes) {
  return about_function(function, [&](Driver& driver, Function& found) {
    given(blocks) = resident_blocks(driver, found, threads, shared_bytes);
  });
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Handle function,
                                                            int threads, std::size_t shared_bytes,
                                                            unsigned /*flags*/) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

Result cuOccupancyMaxPotentialBlockSize(int* grid, int* block, Handle function,
                                        std::size_t (*shared_bytes_for)(int),
                                        std::size_t shared_bytes, int limit) {
  return about_function(function, [&](Driver& driver, Function& found) {
    const Hardware& gpu = driver.device.hardware();
    const int most = most_threads(driver, kernel_of(driver, found));
    given(grid) = given(block) = 0;
    for (int threads = limit > 0 ? std::min(limit, most) : most; threads > 0;
         threads = (threads - 1) / gpu.warp_size * gpu.warp_size) {
      const int blocks =
          gpu.multiprocessors *
          resident_blocks(driver, found, threads,
                          shared_bytes_for != nullptr ? shared_bytes_for(threads) : shared_bytes);
      if (blocks * threads <= *grid * *block) continue;
      *grid = blocks;
      *block = threads;
    }
  });
}

Result cuOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, Handle function, int blocks,
                                               int threads) {
  return about_function(function, [&](Driver& driver, Function& found) {
    require(blocks > 0 && blocks <= resident_blocks(driver, found, threads, 0));
    const Kernel& kernel = kernel_of(driver, found);
    given(bytes) = std::min<std::size_t>(
        kernel.hardware.multiprocessor_shared_bytes() / blocks - kernel.static_shared_bytes(),
        function_attribute(driver, found, Attribute::kMaxDynamicSharedBytes));
  });
}

Result cuOccupancyMaxActiveClusters(int* clusters, Handle function,
                                    const LaunchSettings* settings) {
  return about_function(function, [&](Driver& driver, Function& found) {
    const std::optional<Dim3> cluster = cluster_for(driver, found, given(settings));
    require(cluster.has_value(), kInvalidClusterSize);
    const BlockDemand block{volume(settings->block), settings->shared_bytes};
    require(block.threads > 0);
    const Kernel& kernel = kernel_of(driver, found);
    // The kernel's own bound does not count: CuTe DSL asks for 128 threads of one with .reqntid 1.
    const bool fits = block.threads <= kernel.hardware.max_block_threads &&
                      takes_shared_bytes(driver, found, block.dynamic_shared_bytes);
    given(clusters) = fits ? resident_clusters(kernel, block, volume(*cluster)) : 0;
  });
}

Result cuOccupancyMaxPotentialClusterSize(int* blocks, Handle function,
                                          const LaunchSettings* settings) {
  return about_function(function, [&](Driver& driver, Function& found) {
    cluster_for(driver, found, given(settings));
    const std::optional<Dim3> required = kernel_of(driver, found).required_cluster;
    given(blocks) = required ? volume(*required) : largest_cluster(driver, found);
  });
}
}

}  // namespace gpusim::cuda
