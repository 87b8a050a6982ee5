// gpusim._core: the simulator in plain values. What users see is built on it in Python, and
// gpusim/_core.pyi has the signatures.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "gpusim/tensor_descriptor.h"
#include "python/journal.h"
#include "sim/core/base/files.h"
#include "sim/core/base/spelling.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/report/finding_text.h"
#include "sim/formats/report/policy.h"
#include "sim/formats/report/problems.h"
#include "sim/formats/report/text.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/spellings.h"
#include "sim/isa/amd/module.h"
#include "sim/isa/layout/catalogue.h"
#include "sim/isa/layout/picture.h"
#include "sim/isa/tensor_map/encode.h"
#include "sim/runtime/device/device.h"
#include "sim/runtime/device/snapshot.h"

namespace gpusim {
namespace {

namespace nb = nanobind;
using Sizes = std::vector<std::uint64_t>;
using Triple = std::array<std::uint32_t, 3>;

nb::bytes to_python(std::span<const std::byte> bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

Bytes from_python(const nb::bytes& bytes) {
  const auto* first = static_cast<const std::byte*>(bytes.data());
  return {first, first + bytes.size()};
}

Dim3 to_dim3(const Triple& sides) { return {sides[0], sides[1], sides[2]}; }

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const bool unsupported = dynamic_cast<const UnsupportedError*>(&error) != nullptr;
    const nb::object type = nb::module_::import_("gpusim._errors")
                                .attr(unsupported ? "UnsupportedError" : "InputError");
    PyErr_SetString(type.ptr(), printable(error.what()).c_str());
  }
}

// ---- The caller's memory ----

/// The caller's memory: its name, address and size, and whether kernels may write it.
using Loan = std::tuple<std::string, std::uintptr_t, std::size_t, bool>;

std::span<std::byte> bytes_at(std::uintptr_t address, std::size_t size) {
  return {reinterpret_cast<std::byte*>(address), size};  // NOLINT(performance-no-int-to-ptr)
}

/// Lends memory to a device while it lives.
class Loans {
 public:
  explicit Loans(Device& device) : device_(device) {}
  Loans(const Loans&) = delete;
  Loans& operator=(const Loans&) = delete;
  ~Loans() {
    for (const std::span<std::byte> bytes : lent_) device_.unwrap(bytes);
  }

  void add(const std::vector<Loan>& loans) {
    for (const auto& [name, address, size, writable] : loans) {
      device_.wrap(name, bytes_at(address, size),
                   writable ? Contents::kWritten : Contents::kConstant);
      lent_.push_back(bytes_at(address, size));
    }
  }

 private:
  Device& device_;
  std::vector<std::span<std::byte>> lent_;
};

/// The gaps that sampled launches have left in the caller's memory, which all modules share.
class HostGaps {
 public:
  /// Calls `work(gaps)` alone.
  template <class Work>
  static auto with(Work work) {
    const std::lock_guard lock(only().mutex_);
    return work(only().gaps_);
  }

  /// Brings the device's gaps up to date with these, or these with the device's.
  static void exchange(Device& device, bool to_device) {
    with([&](ByteSet& host) {
      for (const std::uint64_t address : device.memory().mapped()) {
        const std::size_t size = device.memory().allocations().at(address).bytes.size();
        to_device ? device.gaps().copy(address, host, address, size)
                  : host.copy(address, device.gaps(), address, size);
      }
    });
  }

 private:
  static HostGaps& only() {
    static auto* const gaps = new HostGaps;  // Finalizers may still call at exit.
    return *gaps;
  }

  std::mutex mutex_;
  ByteSet gaps_;
};

// ---- Signals ----

constexpr std::chrono::milliseconds kSignalInterval(50);

/// Lets Python handle its signals, and throws what a handler raises.
void check_signals() {
  const nb::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// For a launch on the calling thread.
RunOptions heeding_signals(RunOptions options) {
  using Clock = std::chrono::steady_clock;
  options.progress = [due = Clock::now() + kSignalInterval](std::uint64_t started,
                                                            std::uint64_t /*total*/) mutable {
    if (started != 0 || Clock::now() < due) return;
    check_signals();
    due = Clock::now() + kSignalInterval;
  };
  return options;
}

/// A trace's launches may run on other threads, and only this one can handle signals. So it stays
/// free for that.
Report run_heeding_signals(const Trace& trace, RunOptions options) {
  struct Interrupted {};
  std::atomic<bool> must_stop = false;
  options.progress = [&](std::uint64_t /*started*/, std::uint64_t /*total*/) {
    if (must_stop) throw Interrupted{};
  };
  std::future<Report> report = std::async(std::launch::async, [&] { return run(trace, options); });
  try {
    while (report.wait_for(kSignalInterval) != std::future_status::ready) check_signals();
  } catch (...) {
    must_stop = true;
    throw;
  }
  return report.get();
}

// ---- Modules ----

ptx::MachineCode machine_code_of(const nb::bytes& cubin) {
  if (cubin.size() == 0) return {};
  return {std::make_shared<const std::string>(cubin.c_str(), cubin.size())};
}

/// Its name, offset and size, and what it is declared to hold.
using PythonParameter = std::tuple<std::string, unsigned, unsigned, std::string>;

/// A module on a device of its own. The mutex stands in for the GIL.
class PythonModule {
 public:
  PythonModule(const std::string& arch, const nb::bytes& code, const std::string& file,
               const nb::bytes& cubin)
      : device_(arch),
        module_(device_.load({code.c_str(), code.size()}, file, machine_code_of(cubin))) {}

  std::vector<std::string> kernel_names() const { return module_.code->kernel_names(); }

  std::vector<PythonParameter> parameters(const std::string& kernel) {
    const std::lock_guard lock(mutex_);
    constexpr std::array kKinds{"bits", "integer", "float"};
    std::vector<PythonParameter> all;
    for (const Parameter& each : module_.kernel(kernel).parameters) {
      all.emplace_back(each.name, each.offset, each.size,
                       kKinds.at(static_cast<unsigned>(each.kind)));
    }
    return all;
  }

  Report launch(const std::string& name, LaunchConfig config, const std::vector<Loan>& memory,
                const RunOptions& options) {
    const std::lock_guard lock(mutex_);
    device_.configure(options);
    const Kernel& kernel = module_.kernel(name);
    config.parameters.resize(kernel.parameter_bytes);
    Loans loans(device_);
    loans.add(memory);
    if (options.sample != 0) HostGaps::exchange(device_, true);
    Report report = launch_with_each_seed(kernel, config, heeding_signals(options));
    if (options.sample != 0) HostGaps::exchange(device_, false);
    return report;
  }

 private:
  /// Each seed starts from the same memory, which ends up as the reported launch left it.
  Report launch_with_each_seed(const Kernel& kernel, const LaunchConfig& config,
                               RunOptions options) {
    std::vector<Snapshot> saved;
    for (const auto& [address, allocation] : device_.memory().allocations()) {
      if (options.seeds > 1 && !allocation.read_only) saved.emplace_back(allocation.bytes);
    }
    const ByteSet gaps = options.seeds > 1 ? device_.gaps() : ByteSet();
    for (std::uint64_t tried = 1;; ++tried, ++options.seed) {
      Report report = device_.launch(kernel, config, options);
      if (tried >= options.seeds || !report.clean()) return report;
      for (const Snapshot& snapshot : saved) snapshot.restore();
      device_.gaps() = gaps;
    }
  }

  std::mutex mutex_;
  Device device_;
  LoadedModule& module_;
};

void make_config(LaunchConfig* config, const Triple& grid, const Triple& block,
                 const std::optional<Triple>& cluster, std::uint64_t shared_bytes,
                 const nb::bytes& parameters) {
  new (config) LaunchConfig{to_dim3(grid), to_dim3(block),
                            cluster ? std::optional(to_dim3(*cluster)) : std::nullopt, shared_bytes,
                            from_python(parameters)};
}

void bind_sampling(nb::module_& core) {
  core.def("has_gaps", [](std::uintptr_t address, std::size_t size) {
    return HostGaps::with([&](const ByteSet& gaps) { return gaps.has_any(address, size); });
  });
  core.def("close_gaps", [](std::uintptr_t address, std::size_t size) {
    HostGaps::with([&](ByteSet& gaps) { gaps.remove(address, size); });
  });
}

void bind_launches(nb::module_& core) {
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<RunOptions>(core, "Options")
      .def(nb::init<>())
      .def_rw("check", &RunOptions::check)
      .def_rw("profile", &RunOptions::profile)
      .def_rw("threads", &RunOptions::threads)
      .def_rw("seed", &RunOptions::seed)
      .def_rw("seeds", &RunOptions::seeds)
      .def_rw("max_steps", &RunOptions::max_steps)
      .def_rw("allow", &RunOptions::allow)
      .def_rw("deny", &RunOptions::deny)
      .def_rw("all_warnings", &RunOptions::all_warnings)
      .def_rw("sms", &RunOptions::sms)
      .def_rw("sample", &RunOptions::sample)
      .def("validate", [](const RunOptions& options) { Policy(options.allow, options.deny); });
  nb::class_<LaunchConfig>(core, "Config")
      .def("__init__", make_config, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def_rw("stack_bytes", &LaunchConfig::stack_bytes);
  nb::class_<PythonModule>(core, "Module")
      .def(nb::init<const std::string&, const nb::bytes&, const std::string&, const nb::bytes&>())
      .def("kernel_names", &PythonModule::kernel_names)
      .def("parameters", &PythonModule::parameters, WithoutGil())
      .def("launch", &PythonModule::launch, WithoutGil());
  core.def("read_module", [](const std::string& file) {
    const std::string text = read_text(file, kMaxModuleBytes);
    return nb::bytes(text.data(), text.size());
  });
  core.def("usual_arch", [](const std::string& arch) { return usual_arch(arch); });
  core.def("amd_target", [](const nb::bytes& code, const std::string& file) {
    const std::string_view text(code.c_str(), code.size());
    return std::string(amd::is_amdgcn(text) ? to_string(amd::target_of_module(text, file)) : "");
  });
}

// ---- Traces and reports ----

nb::list global_buffers(const Trace& trace) {
  nb::list all;
  for (const Buffer& buffer : trace.buffers) {
    if (buffer.space != BufferSpace::kGlobal) continue;
    const DTypeInfo& type = info_of(buffer.dtype);
    all.append(nb::make_tuple(buffer.name, std::string(type.name), std::string(type.npy_descr),
                              buffer.shape));
  }
  return all;
}

/// What the trace expects belongs to its own inputs, so it goes too.
void replace_init(Trace& trace, const std::string& name, const nb::bytes& bytes) {
  for (Buffer& buffer : trace.buffers) {
    if (buffer.name == name) buffer.init = Values(from_python(bytes));
    buffer.expect.reset();
    buffer.tolerance.reset();
  }
  for (Launch& launch : trace.launches) launch.expect.clear();
}

/// The text and the identity of each finding, and then of each counted warning.
std::vector<std::tuple<std::string, std::string>> finding_details(const Report& report) {
  std::vector<std::tuple<std::string, std::string>> details;
  for (const std::vector<Finding>* list : {&report.findings, &report.counted}) {
    for (const Finding& finding : *list)
      details.emplace_back(describe_finding(finding), printable(identity_of(finding)));
  }
  return details;
}

/// The notes, the three statistics and the seed, if that is all. Most launches are spared JSON.
nb::object plain_fields(const Report& report) {
  const bool is_plain = report.findings.empty() && report.counted.empty() &&
                        report.mismatches.empty() && report.shown.empty() && !report.profile &&
                        report.printed.empty() && !report.partial();
  if (!is_plain) return nb::none();
  nb::list notes;
  for (const std::string& note : report.notes) notes.append(printable(note));
  const Stats& stats = report.stats;
  return nb::make_tuple(notes, stats.warp_instructions, stats.thread_instructions,
                        stats.shared_wavefronts, report.seed);
}

/// The simulated memory itself, which may be huge and hardly touched.
nb::ndarray<nb::numpy, std::uint8_t> buffer_of(const Report& report, const std::string& name) {
  using Storage = std::shared_ptr<const void>;
  const BufferContents& buffer = report.buffer(name);
  const nb::capsule owner(new Storage(buffer.storage),
                          [](void* storage) noexcept { delete static_cast<Storage*>(storage); });
  return {const_cast<std::byte*>(buffer.bytes.data()), {buffer.bytes.size()}, owner};
}

void bind_traces(nb::module_& core) {
  nb::class_<Report>(core, "Report")
      .def("json", [](const Report& report) { return to_json(report); })
      .def("text", [](const Report& report) { return to_text(report); })
      .def("finding_details", finding_details)
      .def("plain_fields", plain_fields)
      .def("buffer", buffer_of);
  nb::class_<Trace>(core, "Trace")
      .def("buffers", global_buffers)
      .def("replace_init", replace_init)
      .def("run", run_heeding_signals, nb::call_guard<nb::gil_scoped_release>());
  core.def("describe_counted",
           [](const std::vector<std::string>& codes, const std::string& option) {
             return describe_counted(codes, option);
           });
  core.def("read_trace", [](const std::string& file) { return read_trace(file); });
}

// ---- Descriptors and layouts ----

/// Takes the spellings that a trace does.
template <class Enum>
Enum spelled(std::string_view what, const std::string& name,
             std::span<const std::string_view> names,
             std::string (*respell)(std::string_view) = folded) {
  if (const auto index = find_folded(names, respell(name))) return static_cast<Enum>(*index);
  throw InputError(describe_unknown(what, name, names));
}

using Corner = std::vector<std::int32_t>;
using Im2col = std::tuple<Corner, Corner, std::uint32_t, std::uint32_t, std::string>;

nb::bytes encode_tensor_map(std::uint64_t address, const std::string& dtype, Sizes dims,
                            Sizes strides, std::vector<std::uint32_t> box,
                            const std::optional<Im2col>& im2col,
                            std::vector<std::uint32_t> element_strides,
                            const std::string& interleave, const std::string& swizzle,
                            const std::string& oob_fill) {
  TensorMapSpec spec{.dtype = spelled<TensorType>("dtype", dtype, kTensorTypeNames, usual_dtype),
                     .address = address,
                     .dims = std::move(dims),
                     .strides = std::move(strides),
                     .box = std::move(box),
                     .element_strides = std::move(element_strides),
                     .interleave = spelled<Interleave>("interleave", interleave, kInterleaveNames),
                     .swizzle = spelled<Swizzle>("swizzle", swizzle, kSwizzleNames),
                     .oob_fill = spelled<OobFill>("oob_fill", oob_fill, kOobFillNames)};
  if (im2col) {
    const auto& [lower, upper, channels, pixels, wide] = *im2col;
    spec.im2col = {lower, upper, channels, pixels,
                   spelled<Im2colWide>("im2col.wide", wide, kIm2colWideNames)};
  }
  // A map has no target yet. One that Hopper lacks is a finding when a kernel uses it there.
  if (const std::optional<TensorMapRejection> rejection =
          validate_tensor_map(spec, tensor_map::kMostLenientArch)) {
    throw InputError("the driver rejects this tensor map: " + rejection->message());
  }
  return to_python(tensor_map::encode(spec));
}

nb::bytes encode_amd_descriptor(std::uint64_t address, std::uint64_t element_bytes, Sizes shape,
                                Sizes strides, Sizes tile, std::uint64_t pad_amount,
                                std::uint64_t pad_interval) {
  TensorDescriptor descriptor{.global_address = address,
                              .element_bytes = element_bytes,
                              .global_size = std::move(shape),
                              .global_stride = std::move(strides),
                              .shared_size = std::move(tile)};
  if (pad_amount != 0 && pad_interval != 0) descriptor.pad = {{pad_amount, pad_interval}};
  const DescriptorDwords dwords = encode(descriptor);
  return to_python(std::as_bytes(std::span(dwords)));
}

void bind_geometry(nb::module_& core) {
  core.def("encode_tensor_map", encode_tensor_map, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  core.def("encode_amd_descriptor", encode_amd_descriptor);
  core.def("layout_names", layout::layout_names);
  core.def("layout", [](const std::string& name) {
    const layout::Layout found = layout::find_layout(name);
    return std::tuple(to_json(found), to_text(found), to_svg(found));
  });
}

}  // namespace
}  // namespace gpusim

NB_MODULE(_core, core) {  // NOLINT(performance-unnecessary-value-param)
  // Triton's caches keep modules alive to the very end.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(gpusim::translate_error);
  core.attr("version") = GPUSIM_VERSION;
  gpusim::bind_launches(core);
  gpusim::bind_sampling(core);
  gpusim::bind_traces(core);
  gpusim::bind_geometry(core);
  gpusim::bind_journal(core);
}
