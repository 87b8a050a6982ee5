// Modules and libraries, which are the same here.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "sim/core/base/files.h"
#include "sim/core/base/symbols.h"
#include "sim/isa/ptx/machine_code/cubin.h"
#include "sim/runtime/cuda/driver/driver.h"
#include "sim/runtime/cuda/driver/images.h"

namespace gpusim::cuda {
namespace {

const LoadedModule& loaded(Driver& driver, Library& library, unsigned gpu) {
  auto& copies = library.copies;
  if (const auto known = copies.find(gpu); known != copies.end()) return *known->second.loaded;
  const LoadedModule* twin = copies.empty() ? nullptr : copies.begin()->second.loaded;
  const LoadedModule& module =
      driver.device.load(library.text, library.file, library.machine_code, twin);
  Library::Copy& copy = copies[gpu] = {&module};
  const auto& allocations = driver.device.memory().allocations();
  const auto is_managed = [&](Address address) { return allocations.at(address).is_mapped(); };
  if (std::ranges::any_of(module.allocations, is_managed)) {
    for (const Address address : module.allocations) {
      const std::span<const std::byte> bytes = allocations.at(address).bytes;
      copy.initial[address].assign(bytes.begin(), bytes.end());
    }
  }
  place_variables(driver, library);
  return module;
}

void unload_copy(Driver& driver, Library& library, unsigned gpu) {
  if (!library.copies.contains(gpu)) return;
  // Unfinished tasks refer to its kernels.
  wait_for_gpus(driver, gpu_bit(gpu));
  const auto copy = library.copies.extract(gpu);
  if (copy.empty()) return;  // Another thread has unloaded it meanwhile.
  const LoadedModule& module = *copy.mapped().loaded;
  const auto call = driver.job(TaskKind::kFree).about.call;
  for (const Address address : module.allocations) {
    HostWatch::forget(address, driver.device.memory().allocations().at(address).bytes.size());
    note_free(driver, address, call);
  }
  driver.device.unload(module);
}

/// A module is on its context's GPU alone.
unsigned device_for(Driver& driver, const Library& library) {
  return library.context != nullptr ? library.context->device : driver.current_device();
}

void unload_library(Driver& driver, Library& library) {
  GpuSet gpus = 0;
  for (const auto& [gpu, copy] : library.copies) gpus |= gpu_bit(gpu);
  wait_for_gpus(driver, gpus);
  for (const auto& [key, function] : library.functions) driver.functions.remove(function);
  for (const unsigned gpu : EachLane(gpus)) unload_copy(driver, library, gpu);
  driver.libraries.remove(&library);
}

/// The program or library that holds the image, unless that lies on the heap.
std::string origin_of(const void* image) {
  Dl_info place{};
  return dladdr(image, &place) != 0
             ? place.dli_fname
             : fmt::format("a module that {} loads from memory", program_invocation_short_name);
}

/// `file` is empty for an image in memory, which is named after the program.
Handle load_image(Driver& driver, const void* image, std::optional<std::size_t> size,
                  const std::string& file, const Context* context, const JitOptions& options) {
  require(image != nullptr);
  std::optional<DeviceCode> code = code_in(image, size, driver.target);
  require(code.has_value(), kInvalidImage);
  Library library{.machine_code = code->machine_code, .lack = code->lack, .context = context};
  if (!library.lack.empty()) library.origin = file.empty() ? origin_of(image) : file;
  library.is_from_nvcc =
      !size && std::memcmp(image, &FatBinaryWrapper::kMagic, sizeof FatBinaryWrapper::kMagic) == 0;
  if (void** limit = options.find(kJitMaxRegisters))
    library.machine_code.max_registers = static_cast<unsigned>(address_of(*limit));
  const JitLog errors = options.start_logs();
  if (code->files.empty()) return &driver.libraries.add(std::move(library));
  try {
    library.text = ptx::link_files(code->files);
    const bool is_the_file = library.text.size() == size && !library.machine_code.cubin;
    library.file = is_the_file ? file
                               : fmt::format("{}#{}.ptx", program_invocation_short_name,
                                             ++driver.modules_made);
    loaded(driver, library, device_for(driver, library));
  } catch (const InputError& error) {
    // An assembler has accepted the PTX that comes with machine code, so the fault is gpusim's.
    if (library.machine_code.cubin)
      throw UnsupportedError(error.file(), error.line(), error.cause());
    refuse_ptx(driver, error, errors);
  }
  return &driver.libraries.add(std::move(library));
}

Handle load_file(Driver& driver, const char* file, const Context* context,
                 const JitOptions& options) {
  const std::string bytes = read_image(file);
  return load_image(driver, bytes.data(), bytes.size(), std::filesystem::absolute(file), context,
                    options);
}

/// For a name that the library's PTX lacks. Machine code stops a program only here, once it is
/// asked for, since libraries hold much that is never used.
[[noreturn]] void refuse_name(const Library& library, std::string_view kind,
                              const std::string& name) {
  const auto& cubin = library.machine_code.cubin;
  require(!library.lack.empty() && (!cubin || ptx::cubin_defines(*cubin, name)), kNotFound);
  throw UnsupportedError(
      fmt::format("{} '{}' in {} {}", kind, brief_kernel_name(name), library.origin, library.lack));
}

Handle find_function(Driver& driver, Library& library, const std::string& name, unsigned gpu) {
  if (const auto known = library.functions.find({name, gpu}); known != library.functions.end())
    return known->second;
  if (library.text.empty() ||
      std::ranges::count(loaded(driver, library, gpu).code->kernel_names(), name) == 0) {
    refuse_name(library, "kernel", name);
  }
  const Function function{&library, gpu, name, driver.selection.matches(name)};
  try {
    kernel_of(driver, function);
  } catch (const InputError& error) {
    refuse_ptx(driver, error);
  }
  return library.functions[{name, gpu}] = &driver.functions.add(function);
}

/// A kernel has one handle, whichever GPU is current.
Handle kernel_handle(Driver& driver, Library& library, const std::string& name) {
  const unsigned gpu = library.homes.try_emplace(name, device_for(driver, library)).first->second;
  return find_function(driver, library, name, gpu);
}

/// With those that have only machine code.
std::vector<std::string> kernels_of(Driver& driver, Library& library) {
  if (library.machine_code.cubin) return ptx::kernels_in_cubin(*library.machine_code.cubin);
  if (library.text.empty())
    throw UnsupportedError(fmt::format("the code in {} {}", library.origin, library.lack));
  return loaded(driver, library, device_for(driver, library)).code->kernel_names();
}

ModuleVariable find_variable(Driver& driver, Library& library, const std::string& name) {
  if (!library.text.empty()) {
    const LoadedModule& module = loaded(driver, library, device_for(driver, library));
    for (ModuleVariable& variable : module.code->variables()) {
      if (variable.name == name) return std::move(variable);
    }
  }
  refuse_name(library, "variable", name);
}

void reset_copy(Driver& driver, Library& library, unsigned gpu) {
  const auto copy = library.copies.find(gpu);
  if (copy == library.copies.end()) return;
  if (copy->second.initial.empty()) return unload_copy(driver, library, gpu);
  for (const auto& [address, bytes] : copy->second.initial) {
    std::copy(bytes.begin(), bytes.end(), driver.device.writable(address, bytes.size()).begin());
  }
}

}  // namespace

std::string read_image(const char* file) {
  require(file != nullptr);
  try {
    return read_file(file);
  } catch (const InputError&) {
    throw Refusal{kFileNotFound};
  }
}

void refuse_ptx(const Driver& driver, const InputError& error, const JitLog& log) {
  driver.remark(fmt::format("the program's PTX was refused: {}", error.what()));
  log.write(error.what());
  throw Refusal{kInvalidPtx};
}

const LoadedModule& module_of(Driver& driver, const Function& function) {
  return loaded(driver, *function.library, function.device);
}

Function& function_on(Driver& driver, Handle function, unsigned gpu) {
  Function& found = driver.functions.at(function);
  if (found.device == gpu || found.library->context != nullptr) return found;
  return driver.functions.at(find_function(driver, *found.library, found.name, gpu));
}

// Only a kernel that the program has loaded with no context goes wherever its stream is.
Function& function_to_launch(Driver& driver, Handle function, Handle stream) {
  const unsigned gpu = stream_at(driver, stream).order.device;
  Function& found = function_on(driver, function, gpu);
  if (found.device != gpu) {
    throw Refusal{kInvalidHandle, fmt::format("its module is on GPU {}, but its stream on GPU {}",
                                              found.device, gpu)};
  }
  if (found.library->is_from_nvcc && gpu != driver.current_device()) {
    throw Refusal{kInvalidHandle, fmt::format("its stream is on GPU {}, but GPU {} is current", gpu,
                                              driver.current_device())};
  }
  return found;
}

void place_variables(Driver& driver, const Library& library) {
  for (const auto& [gpu, copy] : library.copies) {
    const GpuSet peers =
        reach_of(driver, library.context != nullptr ? *library.context : *driver.gpus[gpu].primary);
    for (const Address address : copy.loaded->allocations) {
      const bool is_managed = driver.device.memory().mapped().contains(address);
      driver.device.place(address, gpu, is_managed ? kAllGpus : peers);
    }
  }
}

const Kernel& kernel_of(Driver& driver, const Function& function) {
  return module_of(driver, function).kernel(function.name);
}

void unload_code_of(Driver& driver, const Context& context) {
  for (Library* library : driver.libraries.all()) {
    if (library->context == &context) {
      unload_library(driver, *library);
    } else if (library->context == nullptr && &context == driver.gpus[context.device].primary) {
      for (const auto& [key, function] : library->functions) {
        if (key.second == context.device) driver.functions.at(function).choices.clear();
      }
      reset_copy(driver, *library, context.device);
    }
  }
}

extern "C" {

Result cuModuleLoadDataEx(Handle* module, const void* image, unsigned count, const int* options,
                          void** values) {
  return in_context([&](Driver& driver) {
    given(module) = load_image(driver, image, {}, "", &driver.context(), {count, options, values});
  });
}

Result cuModuleLoadData(Handle* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

Result cuModuleLoadFatBinary(Handle* module, const void* image) {
  return cuModuleLoadData(module, image);
}

Result cuModuleLoad(Handle* module, const char* file) {
  return in_context(
      [&](Driver& driver) { given(module) = load_file(driver, file, &driver.context(), {}); });
}

Result cuLibraryLoadData(Handle* library, const void* image, const int* jit_options,
                         void** jit_values, unsigned jit_count, const int* /*options*/,
                         void** /*values*/, unsigned /*count*/) {
  return after_init([&](Driver& driver) {
    given(library) =
        load_image(driver, image, {}, "", nullptr, {jit_count, jit_options, jit_values});
  });
}

Result cuLibraryLoadFromFile(Handle* library, const char* file, const int* jit_options,
                             void** jit_values, unsigned jit_count, const int* /*options*/,
                             void** /*values*/, unsigned /*count*/) {
  return after_init([&](Driver& driver) {
    given(library) = load_file(driver, file, nullptr, {jit_count, jit_options, jit_values});
  });
}

Result cuLibraryUnload(Handle library) {
  return after_init([&](Driver& driver) { unload_library(driver, driver.libraries.at(library)); });
}

Result cuLibraryGetKernel(Handle* kernel, Handle library, const char* name) {
  return after_init([&](Driver& driver) {
    given(kernel) = kernel_handle(driver, driver.libraries.at(library), &given(name));
  });
}

Result cuLibraryGetKernelCount(unsigned* count, Handle library) {
  return after_init([&](Driver& driver) {
    given(count) = kernels_of(driver, driver.libraries.at(library)).size();
  });
}

Result cuLibraryEnumerateKernels(Handle* kernels, unsigned most, Handle library) {
  return after_init([&](Driver& driver) {
    Library& found = driver.libraries.at(library);
    const std::vector<std::string> names = kernels_of(driver, found);
    require(kernels != nullptr);
    for (std::size_t i = 0; i < std::min<std::size_t>(most, names.size()); ++i)
      kernels[i] = kernel_handle(driver, found, names[i]);
  });
}

Result cuLibraryGetGlobal(Address* address, std::size_t* size, Handle library, const char* name) {
  return after_init([&](Driver& driver) {
    const ModuleVariable variable =
        find_variable(driver, driver.libraries.at(library), &given(name));
    offer(address, variable.address);
    offer(size, variable.size);
  });
}

Result cuLibraryGetManaged(Address* address, std::size_t* size, Handle library, const char* name) {
  return cuLibraryGetGlobal(address, size, library, name);
}

Result cuLibraryGetModule(Handle* module, Handle library) {
  return in_context([&](Driver& driver) { given(module) = &driver.libraries.at(library); });
}

Result cuModuleUnload(Handle module) { return cuLibraryUnload(module); }

Result cuModuleGetFunction(Handle* function, Handle module, const char* name) {
  return cuLibraryGetKernel(function, module, name);
}

Result cuModuleGetFunctionCount(unsigned* count, Handle module) {
  return cuLibraryGetKernelCount(count, module);
}

Result cuModuleEnumerateFunctions(Handle* functions, unsigned most, Handle module) {
  return cuLibraryEnumerateKernels(functions, most, module);
}

Result cuModuleGetGlobal_v2(Address* address, std::size_t* size, Handle module, const char* name) {
  return cuLibraryGetGlobal(address, size, module, name);
}

Result cuModuleGetLoadingMode(int* mode) {
  constexpr int kLazy = 2;
  return after_init([&](Driver&) { given(mode) = kLazy; });
}
}

}  // namespace gpusim::cuda
