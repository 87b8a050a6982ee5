// One trace, from fresh memory to its report.
#include "gpusim/run.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/geometry.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/snippet/expand.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/validate.h"
#include "sim/runtime/device/launches.h"
#include "sim/runtime/device/repeat.h"
#include "sim/tools/run/compare.h"
#include "sim/tools/run/fill.h"
#include "sim/tools/run/modules.h"
#include "sim/tools/run/old_capture.h"
#include "sim/tools/run/run_launches.h"
#include "sim/tools/run/shown.h"

namespace gpusim {
namespace {

/// Where blocks are sure to be skipped, a larger pattern repeats its start, which costs no memory.
constexpr std::uint64_t kLargestWholePattern = 64 << 20;

/// A run of a validated trace with one seed.
class Run {
 public:
  Run(const Trace& trace, const RunOptions& options)
      : trace_(trace), device_(trace.arch), launches_(device_, options), modules_(trace, device_) {
    Key(trace.source)["sms"].blame([&] { device_.configure({.sms = trace.sms}); });
    device_.configure({.sms = options.sms != 0 ? options.sms : trace.sms,
                       .sample = options.sample != 0 ? options.sample : trace.sample});
  }

  /// All bad input is found before the first kernel runs. `written` is the trace before its code
  /// was expanded. For `interleaves`, see LaunchConfig.
  Report finish(const Trace& written, bool interleaves = true) && {
    will_skip_ = device_.sample() != 0;  // Until the kernels are known.
    check_host_has_room();
    for (const Buffer& buffer : trace_.buffers) allocate(buffer);
    bool finished = true;
    for (const TensorMap& map : trace_.tensor_maps) finished &= encode(map);
    bindings_.copy_map = [this](const std::string& name) { return copy_map(name); };
    std::vector<PreparedLaunch> prepared;
    for (const Launch& launch : trace_.launches) {
      prepared.push_back(modules_.prepare(launch, bindings_));
      prepared.back().config.interleaves = interleaves;
    }
    will_skip_ = std::ranges::any_of(prepared, [&](auto& one) { return is_sure_to_skip(one); });
    check_host_has_room();
    for (const Buffer& buffer : trace_.buffers) {
      if (buffer.expect) expected(buffer);
      fill(buffer);
    }

    finished = finished && run_launches(trace_, prepared, device_, launches_);
    if (finished) launches_.expose_all_memory();
    Report report = std::move(launches_).report();
    for (const Buffer& buffer : trace_.buffers) report.buffers.push_back(contents_of(buffer));
    if (!finished) {
      report.notes.emplace(report.notes.begin(),
                           "the run stopped there: no later launch ran, no buffer was compared");
    } else if (!report.partial()) {
      compare_buffers(report);
    } else if (std::ranges::any_of(trace_.buffers, [](auto& one) { return bool(one.expect); })) {
      report.notes.emplace_back("no buffer was compared, since blocks were skipped");
    }
    restore_view_of(written, finished, report);
    return report;
  }

 private:
  bool is_sure_to_skip(const PreparedLaunch& launch) const {
    const Kernel& kernel = *launch.kernel;
    const std::uint64_t clusters = volume(launch.config.grid) / kernel.hardware.max_cluster_blocks;
    return device_.sample() != 0 && clusters > device_.sample() + 1 && !kernel.may_wait();
  }

  bool repeats(const Buffer& buffer) const {
    return will_skip_ && has_pattern(buffer) && byte_size(buffer) > kLargestWholePattern;
  }

  /// Zeros cost nothing until they are written. Filling more than the host has would get us killed.
  void check_host_has_room() const {
    const auto available = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
    std::uint64_t needed = 0;
    for (const Buffer& buffer : trace_.buffers) {
      const bool is_free = std::holds_alternative<Zeros>(buffer.init) || repeats(buffer) ||
                           (will_skip_ && std::holds_alternative<Uninitialized>(buffer.init));
      if (!is_free) needed += byte_size(buffer);
      if (needed > available) {
        key_of(trace_, buffer)["shape"].fail(fmt::format(
            "the buffers need {} MiB, but this machine has {} MiB", needed >> 20, available >> 20));
      }
    }
  }

  void allocate(const Buffer& buffer) {
    if (!buffer.variable.empty()) {
      bindings_.buffers[buffer.name] = modules_.variable_of(buffer).second.address;
      return;
    }
    const Contents contents =
        std::holds_alternative<Uninitialized>(buffer.init) ? Contents::kFiller : Contents::kWritten;
    bindings_.buffers[buffer.name] = key_of(trace_, buffer).blame([&] {
      return device_.allocate(fmt::format("buffer '{}'", buffer.name), byte_size(buffer), contents)
          .address;
    });
  }

  void fill(const Buffer& buffer) {
    const std::uint64_t address = bindings_.buffers.at(buffer.name);
    if (repeats(buffer)) {
      device_.fill(address, byte_size(buffer), start_of_pattern(buffer, kLongestPattern));
      // Random numbers may repeat, but a kernel may rely on it that those of a count do not.
      if (std::holds_alternative<Iota>(buffer.init))
        device_.gaps().add(address + kLongestPattern, byte_size(buffer) - kLongestPattern);
    }
    if (repeats(buffer) || std::holds_alternative<Uninitialized>(buffer.init)) {
      return store_references(buffer, bindings_, [&](std::uint64_t at, std::uint64_t size) {
        return device_.writable(address + at, size).data();
      });
    }
    const std::span<std::byte> bytes = device_.writable(address, byte_size(buffer));
    if (!buffer.variable.empty()) std::fill(bytes.begin(), bytes.end(), std::byte{0});
    fill_buffer(trace_, buffer, bindings_, bytes, launches_.threads());
  }

  /// False if the driver would reject it.
  bool encode(const TensorMap& map) {
    const TensorMapSpec spec = bindings_.spec_of(map);
    const std::optional<TensorMapRejection> rejection = validate_tensor_map(spec, trace_.arch);
    bindings_.maps[map.name] = rejection ? tensor_map::MapBytes{} : tensor_map::encode(spec);
    if (!rejection) return true;
    launches_.add_fault({.kind = FindingKind::kTensorMap,
                         .message = fmt::format("the driver rejects tensor map '{}': {}", map.name,
                                                rejection->message())});
    return false;
  }

  std::uint64_t copy_map(const std::string& name) {
    const tensor_map::MapBytes& map = bindings_.maps.at(name);
    const Allocation& copy =
        device_.allocate(fmt::format("tensor map '{}'", name), sizeof map, Contents::kWritten);
    store_as(copy.bytes.data(), map);
    return copy.address;
  }

  BufferContents contents_of(const Buffer& buffer) const {
    const std::uint64_t address = bindings_.buffers.at(buffer.name);
    return {buffer.name, buffer.dtype, buffer.shape, device_.readable(address, byte_size(buffer)),
            device_.memory().find(address)->storage};
  }

  ValueReader expected(const Buffer& buffer) const {
    return {*buffer.expect, buffer, key_of(trace_, buffer)["expect"]};
  }

  void compare_buffers(Report& report) const {
    for (const Buffer& buffer : trace_.buffers) {
      if (!buffer.expect) continue;
      std::optional<Mismatch> mismatch =
          compare(buffer, contents_of(buffer).bytes, expected(buffer));
      if (mismatch) report.mismatches.push_back(std::move(*mismatch));
    }
  }

  const Trace& trace_;
  Device device_;
  Launches launches_;
  Modules modules_;
  Bindings bindings_;
  bool will_skip_ = false;
};

/// A capture expects the values of the schedule that made it: the default one, or in older captures
/// the one without pauses. If that still gives a buffer's values, the order has made the
/// difference.
void excuse_order(const Trace& capture, const RunOptions& options, Report& report) {
  const RunOptions plain{.check = false,
                         .threads = options.threads,
                         .max_steps = options.max_steps,
                         .sms = options.sms};
  for (const bool interleaves : {true, false}) {
    if (report.mismatches.empty() || (interleaves && options.seed == 0)) continue;
    const Report original = Run(capture, plain).finish(capture, interleaves);
    std::erase_if(report.mismatches, [&](const Mismatch& mismatch) {
      const auto is_same = [&](const Mismatch& other) { return other.buffer == mismatch.buffer; };
      if (original.has_errors() || std::ranges::any_of(original.mismatches, is_same)) return false;
      report.notes.push_back(fmt::format(
          "buffer '{}' differs from the capture in {}, as the order of the threads may make it",
          mismatch.buffer, counted(mismatch.differing, "element")));
      return true;
    });
  }
}

}  // namespace

Report run(const Trace& trace, const RunOptions& options) {
  validate(trace);
  const std::optional<Trace> expanded =
      has_code(trace) ? std::optional(expand_code(trace)) : std::nullopt;
  const Trace& ordinary = expanded ? *expanded : trace;
  if (options.seeds == 0) throw InputError("'seeds' must be at least 1");
  if (options.seeds > 1 && options.log != nullptr) throw InputError("a log takes only one seed");
  RunOptions attempt = options;
  for (std::uint64_t tried = 1;; ++tried, ++attempt.seed) {
    Report report = Run(ordinary, attempt).finish(trace);
    if (!expanded && is_capture(trace) && !report.has_errors())
      excuse_order(trace, attempt, report);
    if (tried == options.seeds || !report.clean()) return report;
  }
}

}  // namespace gpusim
