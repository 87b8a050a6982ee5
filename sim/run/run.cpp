// One trace, from fresh memory to its report.
#include "gpusim/run.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "sim/amd/target.h"
#include "sim/base/bytes.h"
#include "sim/code/expand.h"
#include "sim/machine/global_memory.h"
#include "sim/report/catalogue.h"
#include "sim/report/policy.h"
#include "sim/report/prose.h"
#include "sim/run/compare.h"
#include "sim/run/fill.h"
#include "sim/run/modules.h"
#include "sim/run/observers.h"
#include "sim/run/shown.h"
#include "sim/trace/elements.h"
#include "sim/trace/validate.h"

namespace gpusim {
namespace {

/// Zeros cost nothing until they are written. Filling more than the host has would get us killed.
void check_host_has_room(const Trace& trace) {
  const auto available = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  std::uint64_t needed = 0;
  for (const Buffer& buffer : trace.buffers) {
    if (!std::holds_alternative<Zeros>(buffer.init)) needed += byte_size(buffer);
    if (needed > available) {
      key_of(trace, buffer)["shape"].fail(fmt::format(
          "the buffers need {} MiB, but this machine has {} MiB", needed >> 20, available >> 20));
    }
  }
}

/// A run of a validated trace with one seed.
class Run {
 public:
  Run(const Trace& trace, const RunOptions& options, std::uint64_t seed)
      : trace_(trace),
        observers_(options, trace.arch),
        execution_{options.threads != 0 ? options.threads
                                        : std::max(1U, std::thread::hardware_concurrency()),
                   seed, options.max_steps, observers_.all()},
        modules_(trace, memory_),
        report_{.seed = seed} {}

  /// All bad input is found before the first kernel runs. `written` is the trace before its code
  /// was expanded.
  Report finish(const Trace& written) && {
    for (const Buffer& buffer : trace_.buffers) allocate(buffer);
    for (const TensorMap& map : trace_.tensor_maps) encode(map);
    bindings_.copy_map = [this](const std::string& name) { return copy_map(name); };
    std::vector<PreparedLaunch> launches;
    for (const Launch& launch : trace_.launches) {
      launches.push_back(modules_.prepare(launch, bindings_));
    }
    for (const Buffer& buffer : trace_.buffers) {
      if (buffer.expect) expected(buffer);
      fill_buffer(trace_, buffer, bindings_, bytes_of(buffer), execution_.threads);
    }

    const bool finished = !report_.has_errors() &&
                          std::all_of(launches.begin(), launches.end(),
                                      [this](const PreparedLaunch& each) { return execute(each); });
    if (finished) compare_buffers();
    observers_.add_results_to(report_);
    add_notes(finished);
    restore_view_of(written, finished, report_);
    return std::move(report_);
  }

 private:
  void allocate(const Buffer& buffer) {
    Allocation& allocation = key_of(trace_, buffer).blame([&]() -> Allocation& {
      return memory_.allocate(fmt::format("buffer '{}'", buffer.name), byte_size(buffer));
    });
    allocation.initialized = !std::holds_alternative<Uninitialized>(buffer.init);
    bindings_.buffers[buffer.name] = allocation.address;
    report_.buffers.push_back(
        {buffer.name, buffer.dtype, buffer.shape, allocation.bytes, allocation.storage});
  }

  void encode(const TensorMap& map) {
    const TensorMapSpec spec = bindings_.spec_of(map);
    const std::optional<TensorMapRejection> rejection = validate_tensor_map(spec);
    bindings_.maps[map.name] = rejection ? tensor_map::MapBytes{} : tensor_map::encode(spec);
    if (!rejection) return;
    add_fault({.kind = FindingKind::kTensorMap,
               .message = fmt::format("the driver rejects tensor map '{}': {}", map.name,
                                      rejection->message())});
  }

  std::uint64_t copy_map(const std::string& name) {
    const tensor_map::MapBytes& map = bindings_.maps.at(name);
    const Allocation& copy = memory_.allocate(fmt::format("tensor map '{}'", name), sizeof map);
    store_as(copy.bytes.data(), map);
    return copy.address;
  }

  std::span<std::byte> bytes_of(const Buffer& buffer) const {
    return memory_.find(bindings_.buffers.at(buffer.name))->bytes;
  }

  ValueReader expected(const Buffer& buffer) const {
    return {*buffer.expect, buffer, key_of(trace_, buffer)["expect"]};
  }

  /// False if a fault stopped the kernel.
  bool execute(const PreparedLaunch& prepared) {
    const LaunchResult result = launch(memory_, *prepared.kernel, prepared.config, execution_);
    report_.stats.warp_instructions += result.stats.warp_instructions;
    report_.stats.thread_instructions += result.stats.thread_instructions;
    report_.printed += result.printed;
    if (result.fault) add_fault(*result.fault);
    return !result.fault;
  }

  void add_fault(Finding fault) {
    std::erase_if(fault.sites, [](const Site& site) { return site.line == 0; });  // Generated.
    fault.code = to_string(fault.kind);
    if (fault.help.empty()) fault.help = as_clause(require_code(fault.code).repair);
    report_.findings.push_back(std::move(fault));
  }

  void compare_buffers() {
    for (const Buffer& buffer : trace_.buffers) {
      if (!buffer.expect) continue;
      if (std::optional<Mismatch> mismatch = compare(buffer, bytes_of(buffer), expected(buffer))) {
        report_.mismatches.push_back(std::move(*mismatch));
      }
    }
  }

  void add_notes(bool finished) {
    if (!finished) {
      report_.notes.emplace_back(
          "the run stopped there: no later launch ran, no buffer was compared");
    }
    if (!observers_.coverage().empty()) report_.notes.emplace_back(observers_.coverage());
    if (amd::parse_target(trace_.arch)) {
      report_.notes.emplace_back("gpusim's AMD rules have not been compared with an AMD GPU");
    } else if (target_of(trace_).sm != ptx::kSm90.sm) {
      report_.notes.push_back(
          fmt::format("values are those of Hopper (sm_90), and may differ on {}", trace_.arch));
    }
  }

  const Trace& trace_;
  Observers observers_;
  ExecutionOptions execution_;
  GlobalMemory memory_;
  Modules modules_;
  Bindings bindings_;
  Report report_;
};

}  // namespace

Report run(const Trace& trace, const RunOptions& options) {
  validate(trace);
  const std::optional<Trace> expanded =
      has_code(trace) ? std::optional(expand_code(trace)) : std::nullopt;
  const Trace& ordinary = expanded ? *expanded : trace;
  check_host_has_room(ordinary);
  if (options.seeds == 0) throw InputError("'seeds' must be at least 1");
  if (options.seeds > 1 && options.log != nullptr) throw InputError("a log takes only one seed");
  const Policy policy(options.allow, options.deny);
  for (std::uint64_t tried = 1;; ++tried) {
    Report report = Run(ordinary, options, options.seed + tried - 1).finish(trace);
    policy.apply(report);
    if (tried == options.seeds || !report.clean()) return report;
  }
}

}  // namespace gpusim
