// Launches: what the driver refuses, and how the others are run, captured and reported.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/core/base/symbols.h"
#include "sim/core/machine/geometry.h"
#include "sim/formats/report/catalogue.h"
#include "sim/isa/ptx/module.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

/// `extra` is a list of keys and values, which ends in a null key.
std::span<const std::byte> packed_in(void** extra) {
  constexpr Address kBuffer = 1;
  constexpr Address kSize = 2;
  const std::byte* buffer = nullptr;
  const std::size_t* size = nullptr;
  for (; extra[0] != nullptr; extra += 2) {
    require(address_of(extra[0]) == kBuffer || address_of(extra[0]) == kSize);
    if (address_of(extra[0]) == kBuffer) buffer = static_cast<const std::byte*>(extra[1]);
    if (address_of(extra[0]) == kSize) size = static_cast<const std::size_t*>(extra[1]);
  }
  return {&given(buffer), given(size)};
}

/// A kernel with __block_size__ is launched as <<<clusters>>>, which leaves the block at 1.
LaunchSettings in_blocks(const Kernel& kernel, LaunchSettings settings) {
  if (!kernel.grid_counts_clusters) return settings;
  const auto times = [](std::uint64_t clusters, std::uint32_t blocks) -> std::uint32_t {
    return std::min<std::uint64_t>(clusters * blocks, UINT32_MAX);
  };
  const Dim3 grid = settings.grid;
  const Dim3 cluster = kernel.required_cluster.value();
  settings.grid = {times(grid.x, cluster.x), times(grid.y, cluster.y), times(grid.z, cluster.z)};
  if (volume(settings.block) == 1) settings.block = kernel.required_block.value();
  return settings;
}

/// All but the parameters.
LaunchConfig accept_launch(Driver& driver, const Function& function, const LaunchSettings& asked,
                           bool cooperative) {
  const Kernel& kernel = kernel_of(driver, function);
  const LaunchSettings settings = in_blocks(kernel, asked);
  LaunchConfig config{settings.grid, settings.block, {}, settings.shared_bytes, {}, cooperative};
  config.device = function.device;
  try {
    config.cluster = cluster_for(driver, function, settings);
  } catch (const Refusal& refusal) {
    throw Refusal{refusal.result,
                  "its cluster must divide the grid, be what the kernel declares, and have at most "
                  "8 blocks unless cudaFuncAttributeNonPortableClusterSizeAllowed is set"};
  }
  try {
    validate_launch(kernel, config);
  } catch (const OutOfRegisters& error) {
    throw Refusal{kLaunchOutOfResources, error.cause()};
  } catch (const InputError& error) {
    throw Refusal{kernel.needs_cluster && !config.cluster ? kInvalidClusterSize : kInvalidValue,
                  error.cause()};
  }
  const unsigned allowed =
      function_attribute(driver, function, FunctionAttribute::kMaxDynamicSharedBytes);
  if (settings.shared_bytes > allowed) {
    throw Refusal{kInvalidValue, fmt::format("it asks for {} bytes of dynamic shared memory, but "
                                             "cudaFuncAttributeMaxDynamicSharedMemorySize is {}",
                                             settings.shared_bytes, allowed)};
  }
  if (const auto obstacle = cooperative ? cooperative_obstacle(kernel, config) : std::nullopt) {
    throw Refusal{kCooperativeLaunchTooLarge, *obstacle};
  }
  return config;
}

/// What a GPU makes of a finding that stops a kernel. Where it would hang, the launch times out.
Result error_for(const Finding& fault) {
  switch (fault.kind) {
    case FindingKind::kOutOfBounds:
      return kIllegalAddress;
    case FindingKind::kMisaligned:
      return kMisalignedAddress;
    case FindingKind::kTrap:
      return fault.message.starts_with("assertion") ? kAssert : kLaunchFailed;
    case FindingKind::kDeadlock:
    case FindingKind::kStepLimit:
      return kLaunchTimeout;
    default:
      return kIllegalInstruction;
  }
}

/// A new one, such as "0003_scale". Other processes, and earlier runs, may use the same parent.
std::filesystem::path make_capture_folder(const std::filesystem::path& parent,
                                          const std::string& kernel) {
  static std::size_t number = std::distance(std::filesystem::directory_iterator(parent), {});
  std::string name = brief_kernel_name(kernel);
  name = name.substr(0, name.find('<'));
  name = name.substr(name.rfind(':') + 1);
  std::erase_if(name,
                [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  for (;;) {
    std::filesystem::path folder = parent / fmt::format("{:04}_{}", ++number, name);
    if (std::filesystem::create_directory(folder)) return folder;
  }
}

void note_fault(Driver& driver, unsigned gpu, const Report& report) {
  if (report.findings.empty() || !require_code(report.findings.back().code).stops_the_run()) return;
  driver.set_fault(gpu, error_for(report.findings.back()));
}

/// The driver raises the limit, for good, to what a kernel is known to need. That is seldom of any
/// consequence, and so is not worth running ptxas for.
std::size_t stack_limit_for(Driver& driver, const Function& function) {
  std::size_t& limit = limit_of(driver, kStackLimit);
  if (!function.library->machine_code.cubin) return limit;
  if (const Resources* known = kernel_of(driver, function).resources())
    limit = std::max<std::size_t>(limit, known->stack_bytes);
  return limit;
}

void run_launch(Driver& driver, const Function& function, const LaunchConfig& config,
                const Site* script_call, const TaskPtr& task) {
  const Kernel& kernel = kernel_of(driver, function);
  RunOptions options = driver.settings.options;
  options.check &= function.is_selected;
  const ScriptLaunch script(driver, kernel, config, options);
  std::optional<Capture> capture;
  if (function.is_selected && !driver.settings.capture_folder.empty()) {
    const std::filesystem::path folder =
        make_capture_folder(driver.settings.capture_folder, function.name);
    capture.emplace(driver.device, module_of(driver, function), kernel, config, folder,
                    driver.capture_order.add(*task, module_of(driver, function), config, folder));
  }
  const Heap::Moment heap_before = driver.device.heap().now();
  Report report = driver.device.launch(kernel, config, options, driver.queue.launch_task(task));
  if (capture) driver.capture_order.finished();
  if (capture && driver.device.heap().now() != heap_before) {
    driver.remark(fmt::format("kernel '{}' calls malloc or free, and its capture holds no heap",
                              brief_kernel_name(kernel.name)));
  } else if (capture && report.clean() && !report.partial() && !task->has_paused()) {
    capture->expect_results();
  }
  if (!report.findings.empty()) driver.freed.explain(report.findings.back(), task->about);
  driver.unflushed += report.printed;
  if (script_call != nullptr && !report.printed.empty()) driver.flush_printed();
  remark_on_resources(driver, kernel);
  driver.launch_log.add(report, function.is_selected, script_call);
  note_fault(driver, config.device, report);
  if (driver.gpus[config.device].fault == kLaunchFailed && !config.cooperative &&
      ptx::uses_grid_barrier(kernel)) {
    driver.remark("a kernel that synchronises its grid needs cudaLaunchCooperativeKernel");
  }
}

/// What a launch's attributes ask for, besides a cluster.
struct LaunchWishes {
  bool cooperative = false;
  bool overlaps = false;                              ///< It is a programmatic dependent launch.
  std::vector<std::pair<Handle, Edge::Port>> events;  ///< To record in its course.
};

// The other attributes only tune speed.
LaunchWishes wishes_in(const LaunchSettings& settings) {
  LaunchWishes wishes;
  for (const LaunchAttribute& attribute : attributes_of(settings)) {
    if (attribute.id == LaunchAttribute::kCooperative) {
      wishes.cooperative |= load_as<int>(attribute.value.data()) != 0;
    } else if (attribute.id == LaunchAttribute::kOverlap) {
      wishes.overlaps = load_as<int>(attribute.value.data()) != 0;
    } else if (attribute.id == LaunchAttribute::kProgrammaticEvent ||
               attribute.id == LaunchAttribute::kCompletionEvent) {
      const bool is_at_start = attribute.id == LaunchAttribute::kCompletionEvent;
      wishes.events.emplace_back(load_as<Handle>(attribute.value.data()),
                                 is_at_start ? Edge::Port::kStart : Edge::Port::kTrigger);
    } else if (attribute.id == LaunchAttribute::kUpdatableNode ||
               attribute.id > LaunchAttribute::kLast) {
      gpusim_not_modelled(
          fmt::format("a launch with attribute {}", static_cast<int>(attribute.id)).c_str());
    }
  }
  return wishes;
}

Job launch_job(Driver& driver, Function& function, LaunchConfig config) {
  const Kernel& kernel = kernel_of(driver, function);
  config.stack_bytes = stack_limit_for(driver, function);
  config.tensors = driver.thread().script.tensors;
  Job job = driver.job(TaskKind::kLaunch, &kernel);
  job.may_pause = kernel.may_wait();
  job.run = [&driver, handle = Handle{&function}, config = std::move(config),
             call = driver.thread().script.site](const TaskPtr& task) {
    run_launch(driver, driver.functions.at(handle), config, call, task);
  };
  return job;
}

/// What becomes of a node's job once the program has unloaded its kernel.
Job job_without_code(Driver& driver, Job job, const std::string& kernel) {
  job.about.kernel = nullptr;
  job.run = [&driver, kernel](const TaskPtr& task) {
    Finding finding{
        .kind = FindingKind::kOutOfBounds,
        .message = fmt::format("{} launches kernel '{}', whose module has been unloaded",
                               task->about.stream, brief_kernel_name(kernel)),
        .kernel = kernel,
        .code = std::string(to_string(FindingKind::kOutOfBounds)),
        .help = "keep the module loaded until the graph's last launch"};
    if (task->about.call)
      finding.sites.emplace_back(task->about.call()).label = "its node is made here";
    driver.report({std::move(finding)});
    driver.set_fault(task->about.device, kIllegalAddress);
  };
  return job;
}

/// Returns whether the stream is capturing.
bool capture_launch(Driver& driver, const LaunchSettings& settings, const LaunchWishes& wishes,
                    Function& function, void** arguments, void** extra) {
  if (!stream_at(driver, settings.stream).capture.is_open()) return false;
  NodeAttributes attributes;
  for (const LaunchAttribute& attribute : attributes_of(settings)) {
    if (is_node_attribute(attribute.id)) attributes[attribute.id] = attribute.value;
  }
  if (wishes.cooperative) attributes[LaunchAttribute::kCooperative] = {std::byte{1}};
  NodeParameters node(NodeType::kKernel, NodeLaunch{&function, settings.grid, settings.block,
                                                    settings.shared_bytes, arguments, extra});
  return capture_node(driver, settings.stream, node, attributes, wishes.overlaps);
}

Result submit_launch(const LaunchSettings& settings, Handle function, void** arguments,
                     void** extra, bool cooperative) {
  after_init([](Driver& driver) { driver.thread().refused_launch.reset(); });
  return in_context([&](Driver& driver) {
    const Function& named = driver.functions.at(function);
    try {
      launch_function(driver, settings, function, arguments, extra, cooperative);
    } catch (const Refusal& refusal) {
      note_refused_launch(driver, named, refusal);
      throw;
    }
  });
}

}  // namespace

void launch_function(Driver& driver, const LaunchSettings& settings, Handle function,
                     void** arguments, void** extra, bool cooperative) {
  LaunchWishes wishes = wishes_in(settings);
  wishes.cooperative |= cooperative;
  Function& found = function_to_launch(driver, function, settings.stream);
  if (!capture_launch(driver, settings, wishes, found, arguments, extra)) {
    LaunchConfig config = accept_launch(driver, found, settings, wishes.cooperative);
    config.parameters = pack_parameters(kernel_of(driver, found), arguments, extra);
    driver.submit(settings.stream, launch_job(driver, found, std::move(config)), wishes.overlaps);
  }
  for (const auto& [event, port] : wishes.events)
    record_event(driver, event, settings.stream, port);
}

std::vector<std::byte> pack_parameters(const Kernel& kernel, void** arguments, void** extra) {
  require(arguments == nullptr || extra == nullptr);
  std::vector<std::byte> bytes(kernel.parameter_bytes);
  if (bytes.empty()) return bytes;
  if (extra != nullptr) {
    const std::span<const std::byte> packed = packed_in(extra);
    std::copy_n(packed.begin(), std::min(packed.size(), bytes.size()), bytes.begin());
    return bytes;
  }
  require(arguments != nullptr);
  for (const Parameter& parameter : kernel.parameters) {
    require(*arguments != nullptr);
    std::memcpy(&bytes[parameter.offset], *arguments++, parameter.size);
  }
  return bytes;
}

NodeWork launch_work(Driver& driver, Function& function, const LaunchSettings& settings,
                     const std::vector<std::byte>& parameters) {
  const bool cooperative = wishes_in(settings).cooperative;
  LaunchConfig config = accept_launch(driver, function, settings, cooperative);
  config.parameters = parameters;
  // A reset loads the kernel anew. After an unload, another function may have taken its handle.
  const auto jobs = [&driver, job = launch_job(driver, function, std::move(config)),
                     handle = Handle{&function}, name = function.name, size = parameters.size()] {
    const bool is_loaded = driver.functions.has(handle) && driver.functions.at(handle).name == name;
    const Kernel* kernel = is_loaded ? &kernel_of(driver, driver.functions.at(handle)) : nullptr;
    if (kernel == nullptr || kernel->parameter_bytes != size)
      return std::vector{job_without_code(driver, job, name)};
    std::vector current{job};
    current.front().about.kernel = kernel;
    return current;
  };
  return {.jobs = jobs, .is_cooperative = cooperative};
}

extern "C" {

Result cuLaunchKernelEx(const LaunchSettings* settings, Handle function, void** arguments,
                        void** extra) {
  return settings != nullptr ? submit_launch(*settings, function, arguments, extra, false)
                             : kInvalidValue;
}

Result cuLaunchKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      Handle stream, void** arguments, void** extra) {
  return submit_launch(
      {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream}, function,
      arguments, extra, false);
}

Result cuLaunchCooperativeKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z,
                                 unsigned shared_bytes, Handle stream, void** arguments) {
  return submit_launch(
      {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream}, function,
      arguments, nullptr, true);
}
}

}  // namespace gpusim::cuda
