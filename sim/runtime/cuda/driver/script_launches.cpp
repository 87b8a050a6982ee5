// Triton's kernels, for either vendor, and what the checks are told of their tensors.
#include <fmt/core.h>

#include <boost/range/adaptor/reversed.hpp>
#include <csignal>

#include "sim/core/base/bytes.h"
#include "sim/core/base/symbols.h"
#include "sim/core/machine/occupancy.h"
#include "sim/isa/ptx/dataflow.h"
#include "sim/isa/ptx/machine_code/cubin.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

constexpr std::size_t kSlotBytes = 8;

/// Python's handlers cannot run before a launch returns, so Ctrl-C and time-outs would wait for it.
class EndingSignals {
 public:
  static void watch() {
    if (std::exchange(is_watching, true)) return;
    has_come = 0;
    for (std::size_t i = 0; i < kSignals.size(); ++i) {
      sigaction(kSignals[i], nullptr, &originals[i]);
      if (!is_handled(originals[i])) continue;
      struct sigaction noting = originals[i];
      noting.sa_handler = [](int signal) {
        has_come = signal;
        originals[signal == kSignals[0] ? 0 : 1].sa_handler(signal);
      };
      sigaction(kSignals[i], &noting, nullptr);
    }
  }
  static void stop_watching() {
    if (!std::exchange(is_watching, false)) return;
    for (std::size_t i = 0; i < kSignals.size(); ++i) {
      if (is_handled(originals[i])) sigaction(kSignals[i], &originals[i], nullptr);
    }
  }

  static inline volatile std::sig_atomic_t has_come = 0;

 private:
  static bool is_handled(const struct sigaction& action) {
    return (action.sa_flags & SA_SIGINFO) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
  }

  static constexpr std::array kSignals{SIGINT, SIGALRM};
  static inline std::array<struct sigaction, kSignals.size()> originals{};
  static inline bool is_watching = false;
};

bool updates_whole_words(const Kernel& kernel) {
  for (Pc pc = 0; kernel.may_poll && pc < kernel.ops.size(); ++pc) {
    const Traits& traits = kernel.traits[pc];
    if (traits.effect != Effect::kUpdates) continue;
    if (traits.guess >= 0 || kernel.origins[pc].mnemonic.find("_pk_") != std::string_view::npos)
      return true;
  }
  return false;
}

/// What gpusim_launch() is given, apart from the lists.
struct ScriptLaunchSettings {
  Handle function;
  Handle stream;
  std::uint64_t site;
  std::uint64_t gpu;
  std::array<std::uint64_t, 3> grid;
  std::uint64_t threads;
  std::uint64_t cluster_blocks;
  std::uint64_t shared_bytes;
  std::uint64_t is_cooperative;
  std::uint64_t overlaps;
  std::uint64_t are_all_pointers;
};

std::vector<LaunchAttribute> attributes_for(const ScriptLaunchSettings& given) {
  std::vector<LaunchAttribute> attributes;
  const auto add = [&](LaunchAttribute::Id id, auto value) {
    store_as(attributes.emplace_back(LaunchAttribute{id}).value.data(), value);
  };
  if (given.cluster_blocks > 1)
    add(LaunchAttribute::kCluster, Dim3{static_cast<std::uint32_t>(given.cluster_blocks), 1, 1});
  if (given.is_cooperative != 0) add(LaunchAttribute::kCooperative, 1);
  if (given.overlaps != 0) add(LaunchAttribute::kOverlap, 1);
  return attributes;
}

/// Each parameter takes whole slots, and has its low bytes first.
std::vector<void*> split_slots(const Kernel& kernel, std::byte* slots, std::size_t bytes) {
  std::vector<void*> arguments;
  std::size_t used = 0;
  for (const Parameter& parameter : kernel.parameters) {
    arguments.push_back(slots + std::min(used, bytes));
    used += round_up(parameter.size, kSlotBytes);
  }
  if (used == bytes) return arguments;
  throw UnsupportedError(
      fmt::format("this version of Triton gives kernel '{}' other parameters than gpusim expects",
                  kernel.name));
}

}  // namespace

ScriptLaunch::ScriptLaunch(Driver& driver, const Kernel& kernel, const LaunchConfig& config,
                           RunOptions& options)
    : driver_(driver) {
  if (config.tensors) {
    // Tensors that share their storage go by the first one's name.
    for (const TensorArguments::Tensor& tensor :
         boost::adaptors::reverse(config.tensors->tensors)) {
      const Allocation* holder = driver.device.memory().find(tensor.view.address());
      if (holder != nullptr && driver.scripts.memory.is_tensor(holder->address))
        driver.device.amend(holder->address, tensor.name, holder->bytes.size());
    }
  }
  has_resized_ = !driver.scripts.memory.odd_blocks.empty() && updates_whole_words(kernel);
  if (has_resized_) resize_odd_blocks(true);
  if (!driver.scripts.keeps_going) return;
  options.progress = [&kernel](std::uint64_t started, std::uint64_t /*total*/) {
    if (started != 0) return;
    EndingSignals::watch();
    if (EndingSignals::has_come == 0) return;
    throw InputError(fmt::format("a signal has ended a launch of kernel '{}', which is not checked",
                                 brief_kernel_name(kernel.name)));
  };
}

ScriptLaunch::~ScriptLaunch() {
  EndingSignals::stop_watching();
  if (has_resized_) resize_odd_blocks(false);
}

void ScriptLaunch::resize_odd_blocks(bool to_words) {
  for (const Address address : driver_.scripts.memory.odd_blocks) {
    const auto owned = driver_.memory.find(address);
    if (owned == driver_.memory.end()) continue;
    const std::size_t size = owned->second.size;
    driver_.device.amend(address, driver_.device.memory().find(address)->name,
                         to_words ? round_up(size, check::kWordBytes) : size);
  }
}

extern "C" {

/// `usage` gets a thread's registers and stack, and the most threads of a block.
void gpusim_cubin_usage(const char* cubin, std::size_t bytes, const char* kernel,
                        std::array<std::uint32_t, 3>* usage) {
  at_any_time([&](Driver& driver) {
    const Resources found = ptx::resources_in_cubin({cubin, bytes}, kernel).value_or(Resources{});
    *usage = {found.registers, static_cast<std::uint32_t>(found.stack_bytes),
              most_block_threads(driver.device.hardware(), found.registers)};
  });
}

/// `text` is PTX with its cubin, or AMDGCN. `pointers` has the numbers of such parameters.
Result gpusim_load_kernel(int gpu, const char* text, const char* file, const char* cubin,
                          std::size_t cubin_bytes, const char* name, const std::uint16_t* pointers,
                          std::size_t pointer_count, Handle* handle) {
  return in_script(gpu, 0, [&](Driver& driver) {
    Library& library = driver.libraries.add({.text = text, .file = file});
    if (cubin_bytes != 0)
      library.machine_code.cubin = std::make_shared<const std::string>(cubin, cubin_bytes);
    Function function{&library, static_cast<unsigned>(gpu), name, driver.selection.matches(name)};
    const Kernel& kernel = kernel_of(driver, function);
    function.choices = {
        {FunctionAttribute::kMaxDynamicSharedBytes, kernel.hardware.max_shared_bytes},
        {FunctionAttribute::kAllowsLargeClusters, 1}};
    const bool are_known = std::all_of(pointers, pointers + pointer_count, [&](std::size_t number) {
      return number < kernel.parameters.size();
    });
    function.address_parameters = std::make_shared<const AddressParameters>(
        cubin_bytes != 0 && are_known ? ptx::trace_parameters(kernel, {pointers, pointer_count})
                                      : AddressParameters{});
    *handle = library.functions[{name, gpu}] = &driver.functions.add(std::move(function));
  });
}

/// `words` lists tensors. Each one's role is its parameter, or -1, and its detail is its name.
/// Returns null, or why the launch is refused.
const char* gpusim_launch(const ScriptLaunchSettings* given, std::byte* slots,
                          std::size_t slot_bytes, std::uint64_t* words, std::size_t count) {
  thread_local std::string cause;
  cause.clear();
  const Result result = in_script(given->gpu, given->site, [&](Driver& driver) {
    Function& function = driver.functions.at(given->function);
    const Kernel& kernel = kernel_of(driver, function);
    TensorArguments tensors{.parameters = function.address_parameters,
                            .are_all_pointers = given->are_all_pointers != 0,
                            .updates_whole_words = updates_whole_words(kernel)};
    ListedTensor::each(words, count, [&](const ListedTensor& tensor) {
      tensors.tensors.push_back(
          {driver.scripts.sites.at(tensor.detail).label, tensor.view(),
           tensor.role >= 0 ? std::optional<std::uint16_t>(tensor.role) : std::nullopt});
    });
    driver.thread().script.tensors = std::make_shared<const TensorArguments>(std::move(tensors));
    const auto side = [&](std::size_t axis) {
      return static_cast<std::uint32_t>(std::min<std::uint64_t>(given->grid[axis], ~0U));
    };
    const std::vector<LaunchAttribute> attributes = attributes_for(*given);
    try {
      launch_function(driver,
                      {{side(0), side(1), side(2)},
                       {static_cast<std::uint32_t>(given->threads), 1, 1},
                       static_cast<unsigned>(given->shared_bytes),
                       given->stream,
                       attributes.data(),
                       static_cast<unsigned>(attributes.size())},
                      given->function, split_slots(kernel, slots, slot_bytes).data(), nullptr,
                      false);
    } catch (const Refusal& refusal) {
      cause = refusal.cause;
      throw;
    }
  });
  if (result == kSuccess) return nullptr;
  if (cause.empty()) cause = gpusim_runtime_error_text(result, false);
  return cause.c_str();
}
}

}  // namespace gpusim::cuda
