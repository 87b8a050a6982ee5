#include "sim/core/machine/launch.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpusim/error.h"
#include "sim/core/machine/address.h"
#include "sim/core/machine/code_graph.h"
#include "sim/core/machine/grid_runner.h"
#include "sim/core/machine/launch_context.h"
#include "sim/core/machine/occupancy.h"
#include "sim/core/machine/weak/weak_memory.h"

namespace gpusim {
namespace {

void check_extent(std::string_view what, Dim3 extent, Dim3 limit) {
  if (extent.x == 0 || extent.y == 0 || extent.z == 0) {
    throw InputError(fmt::format("{} {} is empty", what, describe(extent)));
  }
  if (extent.x > limit.x || extent.y > limit.y || extent.z > limit.z) {
    throw InputError(
        fmt::format("{} {} exceeds the limit of {}", what, describe(extent), describe(limit)));
  }
}

void check_block(const Kernel& kernel, Dim3 block) {
  check_extent("block", block, kernel.hardware.max_block);
  const std::uint64_t limit = std::min<std::uint64_t>(
      kernel.hardware.max_block_threads, kernel.max_block_threads.value_or(~std::uint64_t{0}));
  if (volume(block) > limit) {
    throw InputError(fmt::format("block {} has {} threads, but kernel '{}' allows at most {}",
                                 describe(block), volume(block), kernel.name, limit));
  }
  if (kernel.required_block && block != *kernel.required_block) {
    throw InputError(fmt::format("block is {}, but kernel '{}' requires {}", describe(block),
                                 kernel.name, describe(*kernel.required_block)));
  }
}

std::optional<Dim3> cluster_of(const Kernel& kernel, const LaunchConfig& config) {
  return config.cluster ? config.cluster : kernel.required_cluster;
}

void check_cluster(const Kernel& kernel, const LaunchConfig& config) {
  const std::optional<Dim3> cluster = cluster_of(kernel, config);
  if (!cluster) {
    if (!kernel.needs_cluster) return;
    throw InputError(fmt::format("kernel '{}' must be launched with a cluster", kernel.name));
  }
  check_extent("cluster", *cluster, kernel.hardware.max_grid);
  if (kernel.required_cluster && *cluster != *kernel.required_cluster) {
    throw InputError(fmt::format("cluster is {}, but kernel '{}' requires {}", describe(*cluster),
                                 kernel.name, describe(*kernel.required_cluster)));
  }
  const std::uint32_t limit =
      std::min(kernel.hardware.max_cluster_blocks, kernel.max_cluster_blocks.value_or(~0U));
  if (volume(*cluster) > limit) {
    throw InputError(
        fmt::format("cluster {} has {} blocks, but the arch and kernel allow at most {}",
                    describe(*cluster), volume(*cluster), limit));
  }
  const Dim3 grid = config.grid;
  if (grid.x % cluster->x != 0 || grid.y % cluster->y != 0 || grid.z % cluster->z != 0) {
    throw InputError(
        fmt::format("grid {} is not a multiple of cluster {}", describe(grid), describe(*cluster)));
  }
}

void check_shared(const Kernel& kernel, std::uint64_t dynamic_bytes) {
  const std::uint32_t static_bytes = kernel.static_shared_bytes();
  const std::uint32_t limit = kernel.hardware.max_shared_bytes;
  if (dynamic_bytes > limit || static_bytes + dynamic_bytes > limit) {
    throw InputError(fmt::format(
        "{} dynamic and {} static bytes of shared memory exceed the arch's limit of {} for a block",
        dynamic_bytes, static_bytes, limit));
  }
}

void check_registers(const Kernel& kernel, Dim3 block) {
  if (has_registers_for(kernel, volume(block))) return;
  const unsigned registers = kernel.resources()->registers;
  throw OutOfRegisters(fmt::format(
      "block {} has {} threads, but kernel '{}' takes {} registers for each, so at most {} fit",
      describe(block), volume(block), kernel.name, registers,
      most_block_threads(kernel.hardware, registers)));
}

// The kernel's parameters live in memory for the length of the launch.
class ParameterBank {
 public:
  ParameterBank(GlobalMemory& memory, std::span<std::byte> bytes) : memory_(memory) {
    while (memory.allocations().contains(address_)) address_ += kSpacing;  // A paused launch's.
    memory.insert({"the kernel's parameters", address_, bytes, /*read_only=*/true});
  }
  ParameterBank(const ParameterBank&) = delete;
  ParameterBank& operator=(const ParameterBank&) = delete;
  ~ParameterBank() { memory_.release(address_); }

  std::uint64_t address() const { return address_; }

 private:
  static constexpr std::uint64_t kSpacing = 1 << 24;

  GlobalMemory& memory_;
  std::uint64_t address_ = 0x1F00 * kWindowBytes;
};

/// Whether a block may wait for what another writes to global memory.
bool may_await_blocks(const Kernel& kernel) {
  if (!kernel.may_wait()) return false;
  for (Pc pc = 0; pc < kernel.ops.size(); ++pc) {
    const Traits& traits = kernel.traits[pc];
    const bool observes =
        traits.effect == Effect::kUpdates ||
        (traits.effect == Effect::kLoads && (traits.is_strong || traits.skips_cache));
    const CodeGraph& graph = CodeGraph::of(kernel);
    if (!observes || is_shared(traits.space) || graph.is_retry(pc)) continue;
    const auto is_read = [&](RegisterNumber result) {
      return !graph.values().readers(result).empty();
    };
    // The graph follows no value out of a function, and knows no poll whose value passes through
    // memory.
    if (graph.function_of(pc) != graph.function_of(kernel.entry)
            ? std::ranges::any_of(graph.values().results(pc), is_read)
            : graph.steers(pc) && innermost_loop(kernel, pc))
      return true;
  }
  return false;
}

/// The model lets a request cancel any cluster, so that a small grid also reaches its second tiles.
/// But blocks that wait for each other may rely on the GPU starting all that fit.
std::uint64_t uncancellable_clusters(const LaunchContext& launch) {
  if (std::ranges::none_of(launch.kernel.traits, &Traits::requests_cluster)) return launch.chosen;
  if (!may_await_blocks(launch.kernel)) return 0;
  const BlockDemand block{volume(launch.config.block), launch.config.dynamic_shared_bytes};
  return std::max<std::uint64_t>(resident_clusters(launch.kernel, block, volume(launch.cluster)),
                                 1);
}

/// Refuses launches that a GPU takes, but that would need gigabytes for a block or hours to run.
void check_size_is_bearable(const Kernel& kernel, const LaunchConfig& config, bool is_sampled) {
  constexpr std::uint64_t kMaxRegisters = 1 << 18;
  constexpr std::uint64_t kMaxWarps = 1 << 28;
  if (kernel.initial_registers.size() / kernel.hardware.warp_size > kMaxRegisters) {
    throw UnsupportedError(fmt::format("kernel '{}' keeps over {} registers and constants",
                                       kernel.name, kMaxRegisters));
  }
  const std::uint64_t warps =
      is_sampled ? 1 : (volume(config.block) - 1) / kernel.hardware.warp_size + 1;
  if (volume(config.grid) <= kMaxWarps / warps) return;
  throw UnsupportedError(
      fmt::format("the grid of kernel '{}' has {} blocks, but gpusim runs at most {} of this size",
                  kernel.name, volume(config.grid), kMaxWarps / warps));
}

}  // namespace

void validate_launch(const Kernel& kernel, const LaunchConfig& config) {
  check_extent("grid", config.grid, kernel.hardware.max_grid);
  check_block(kernel, config.block);
  check_cluster(kernel, config);
  check_shared(kernel, config.dynamic_shared_bytes);
  check_registers(kernel, config.block);
}

std::optional<std::string> cooperative_obstacle(const Kernel& kernel, const LaunchConfig& config) {
  const BlockDemand block{volume(config.block), config.dynamic_shared_bytes};
  const std::uint64_t size = volume(cluster_of(kernel, config).value_or(Dim3{}));
  if (holds_at_once(kernel, block, size, volume(config.grid) / size)) return std::nullopt;
  return fmt::format("it is cooperative, and the GPU holds only {} of its {} blocks",
                     resident_clusters(kernel, block, size) * size, volume(config.grid));
}

LaunchResult launch(GlobalMemory& memory, const Kernel& kernel, const LaunchConfig& config,
                    const ExecutionOptions& options) {
  validate_launch(kernel, config);
  const std::optional<Dim3> cluster = cluster_of(kernel, config);
  const std::uint64_t clusters = volume(config.grid) / volume(cluster.value_or(Dim3{}));
  const bool exceeds_sample = options.sample != 0 && options.sample < clusters;
  const bool is_sampled = exceeds_sample && !may_await_blocks(kernel);
  check_size_is_bearable(kernel, config, is_sampled);
  std::vector<std::byte> bytes = config.parameters;
  if (kernel.add_hidden_parameters) kernel.add_hidden_parameters(config, bytes);
  const ParameterBank parameters(memory, bytes);
  const auto shared_end = static_cast<std::uint32_t>(
      config.dynamic_shared_bytes == 0
          ? kernel.static_shared_end
          : kernel.dynamic_shared_start + kernel.dynamic_shared_skew + config.dynamic_shared_bytes);
  ExecutionOptions own_options = options;
  LaunchContext context{memory,
                        kernel,
                        config,
                        own_options,
                        cluster.value_or(Dim3{}),
                        cluster.has_value(),
                        parameters.address(),
                        shared_end};
  context.chosen = is_sampled ? std::max<std::uint64_t>(options.sample, 2) : clusters;
  context.uncancellable = uncancellable_clusters(context);
  std::optional<WeakMemory> weak_memory;
  if (config.interleaves && volume(config.grid) * context.block_warps() > 1) {
    context.op_marks = switch_points(kernel, options.seed != 0);
    // Its model is that of PTX, and knows nothing of wait counters.
    if (options.seed != 0 && kernel.wait_queues.empty()) {
      context.weak_memory = &weak_memory.emplace();
      own_options.observers.push_back(context.weak_memory);
    }
    context.may_pause = weak_memory || std::any_of(context.op_marks.begin(), context.op_marks.end(),
                                                   [](OpMarks marks) { return marks != 0; });
  }
  LaunchResult result = run_grid(context);
  result.had_to_run_whole = exceeds_sample && !is_sampled;
  return result;
}

}  // namespace gpusim
