// Modules and libraries, which are the same here.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "sim/core/base/files.h"
#include "sim/runtime/cuda/driver/driver.h"
#include "sim/runtime/cuda/driver/images.h"

namespace gpusim::cuda {
namespace {

/// The options of a just-in-time compilation, of which only the logs and the registers matter.
struct JitOptions {
  unsigned count = 0;
  const int* keys = nullptr;
  void** values = nullptr;

  void** find(int key) const {
    require(count == 0 || (keys != nullptr && values != nullptr));
    const int* found = std::find(keys, keys + count, key);
    return found == keys + count ? nullptr : &values[found - keys];
  }
  void write_log(int log, const std::string& text) const {
    void** buffer = find(log);
    void** size = find(log + 1);
    if (buffer == nullptr || size == nullptr || *buffer == nullptr) return;
    const std::size_t room = static_cast<unsigned>(address_of(*size));
    std::snprintf(static_cast<char*>(*buffer), room, "%s", text.c_str());
    *size = pointer_to(std::min(room, text.size()));
  }
};

const LoadedModule& loaded(Driver& driver, Library& library, std::size_t index, unsigned gpu) {
  Library::Part& part = library.parts[index];
  if (const auto known = part.copies.find(gpu); known != part.copies.end())
    return *known->second.loaded;
  if (!part.code.mismatch.empty()) throw UnsupportedError(part.code.mismatch);
  const LoadedModule* twin = part.copies.empty() ? nullptr : part.copies.begin()->second.loaded;
  const LoadedModule& module =
      driver.device.load(part.code.text, part.file, part.code.machine_code, twin);
  Library::Copy& copy = part.copies[gpu] = {&module};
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

void unload_copy(Driver& driver, Library::Part& part, unsigned gpu) {
  if (!part.copies.contains(gpu)) return;
  // Unfinished tasks refer to its kernels.
  wait_for_gpus(driver, gpu_bit(gpu));
  const auto copy = part.copies.extract(gpu);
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
  for (const Library::Part& part : library.parts) {
    for (const auto& [gpu, copy] : part.copies) gpus |= gpu_bit(gpu);
  }
  wait_for_gpus(driver, gpus);
  for (const auto& [key, function] : library.functions) driver.functions.remove(function);
  for (Library::Part& part : library.parts) {
    for (const unsigned gpu : EachLane(gpus)) unload_copy(driver, part, gpu);
  }
  driver.libraries.remove(&library);
}

[[noreturn]] void refuse_ptx(const Driver& driver, const InputError& error,
                             const JitOptions& options = {}) {
  driver.remark(fmt::format("the program's PTX was refused: {}", error.what()));
  options.write_log(kJitErrorLog, error.what());
  throw Refusal{kInvalidPtx};
}

/// `file` is empty for an image in memory, which is named after the program.
Handle load_image(Driver& driver, const void* image, std::optional<std::size_t> size,
                  const std::string& file, const Context* context, const JitOptions& options) {
  require(image != nullptr);
  Library library{.context = context};
  library.is_from_nvcc =
      !size && std::memcmp(image, &FatBinaryWrapper::kMagic, sizeof FatBinaryWrapper::kMagic) == 0;
  for (DeviceCode& code : ptx_in(image, size, driver.target)) {
    if (void** limit = options.find(kJitMaxRegisters))
      code.machine_code.max_registers = static_cast<unsigned>(address_of(*limit));
    const bool is_the_file = code.text.size() == size;
    library.parts.push_back(
        {std::move(code), is_the_file ? file
                                      : fmt::format("{}#{}.ptx", program_invocation_short_name,
                                                    ++driver.modules_made)});
  }
  require(!library.parts.empty(), kInvalidImage);
  options.write_log(kJitInfoLog, "");
  options.write_log(kJitErrorLog, "");
  try {
    if (library.parts.size() == 1) loaded(driver, library, 0, device_for(driver, library));
  } catch (const InputError& error) {
    refuse_ptx(driver, error, options);
  }
  return &driver.libraries.add(std::move(library));
}

std::string read_image(const char* file) {
  require(file != nullptr);
  try {
    return read_file(file);
  } catch (const InputError&) {
    throw Refusal{kFileNotFound};
  }
}

Handle load_file(Driver& driver, const char* file, const Context* context,
                 const JitOptions& options) {
  const std::string bytes = read_image(file);
  return load_image(driver, bytes.data(), bytes.size(), std::filesystem::absolute(file), context,
                    options);
}

Handle find_function(Driver& driver, Library& library, const std::string& name, unsigned gpu) {
  if (const auto known = library.functions.find({name, gpu}); known != library.functions.end())
    return known->second;
  for (std::size_t i = 0; i < library.parts.size(); ++i) {
    if (library.parts[i].code.text.find(name) == std::string::npos) continue;
    const std::vector<std::string> names = loaded(driver, library, i, gpu).code->kernel_names();
    if (std::find(names.begin(), names.end(), name) == names.end()) continue;
    const Function function{&library, i, gpu, name, driver.selection.matches(name)};
    try {
      kernel_of(driver, function);
    } catch (const InputError& error) {
      refuse_ptx(driver, error);
    }
    return library.functions[{name, gpu}] = &driver.functions.add(function);
  }
  throw Refusal{kNotFound};
}

ModuleVariable find_variable(Driver& driver, Library& library, const std::string& name) {
  const unsigned gpu = device_for(driver, library);
  for (std::size_t i = 0; i < library.parts.size(); ++i) {
    if (library.parts[i].code.text.find(name) == std::string::npos) continue;
    for (ModuleVariable& variable : loaded(driver, library, i, gpu).code->variables()) {
      if (variable.name == name) return std::move(variable);
    }
  }
  throw Refusal{kNotFound};
}

void reset_copy(Driver& driver, Library::Part& part, unsigned gpu) {
  const auto copy = part.copies.find(gpu);
  if (copy == part.copies.end()) return;
  if (copy->second.initial.empty()) return unload_copy(driver, part, gpu);
  for (const auto& [address, bytes] : copy->second.initial) {
    std::copy(bytes.begin(), bytes.end(), driver.device.writable(address, bytes.size()).begin());
  }
}

Result add_to_link(Handle link, const void* image, std::size_t size) {
  return in_context([&](Driver& driver) {
    require(image != nullptr);
    std::vector<DeviceCode> parts = ptx_in(image, size, driver.target);
    require(!parts.empty(), kInvalidImage);
    if (!parts.front().mismatch.empty()) throw UnsupportedError(parts.front().mismatch);
    if (!driver.links.at(link).empty()) gpusim_not_modelled("cuLinkAddData for a second file");
    driver.links.at(link) = std::move(parts.front().text);
  });
}

}  // namespace

const LoadedModule& module_of(Driver& driver, const Function& function) {
  return loaded(driver, *function.library, function.part, function.device);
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
  for (const Library::Part& part : library.parts) {
    for (const auto& [gpu, copy] : part.copies) {
      const GpuSet peers = reach_of(
          driver, library.context != nullptr ? *library.context : *driver.gpus[gpu].primary);
      for (const Address address : copy.loaded->allocations) {
        const bool is_managed = driver.device.memory().mapped().contains(address);
        driver.device.place(address, gpu, is_managed ? kAllGpus : peers);
      }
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
      for (Library::Part& part : library->parts) reset_copy(driver, part, context.device);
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
    Library& found = driver.libraries.at(library);
    const std::string text = &given(name);
    // A kernel has one handle, whichever GPU is current.
    const unsigned gpu = found.homes.try_emplace(text, device_for(driver, found)).first->second;
    given(kernel) = find_function(driver, found, text, gpu);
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

Result cuModuleGetGlobal_v2(Address* address, std::size_t* size, Handle module, const char* name) {
  return cuLibraryGetGlobal(address, size, module, name);
}

Result cuModuleGetLoadingMode(int* mode) {
  constexpr int kLazy = 2;
  return after_init([&](Driver&) { given(mode) = kLazy; });
}

// Linking one file is how programs compile PTX ahead of loading it. The result here is that PTX.

Result cuLinkCreate_v2(unsigned count, const int* options, void** values, Handle* link) {
  return in_context([&](Driver& driver) {
    for (const int log : {kJitInfoLog, kJitErrorLog})
      JitOptions{count, options, values}.write_log(log, "");
    given(link) = &driver.links.add({});
  });
}

Result cuLinkAddData_v2(Handle link, int /*type*/, void* image, std::size_t size,
                        const char* /*name*/, unsigned /*count*/, const int* /*options*/,
                        void** /*values*/) {
  return add_to_link(link, image, size);
}

Result cuLinkAddFile_v2(Handle link, int /*type*/, const char* file, unsigned /*count*/,
                        const int* /*options*/, void** /*values*/) {
  std::string bytes;
  const Result result = in_context([&](Driver&) { bytes = read_image(file); });
  return result != kSuccess ? result : add_to_link(link, bytes.data(), bytes.size());
}

Result cuLinkComplete(Handle link, void** image, std::size_t* size) {
  return in_context([&](Driver& driver) {
    std::string& text = driver.links.at(link);
    given(image) = text.data();
    offer(size, text.size() + 1);
  });
}

Result cuLinkDestroy(Handle link) {
  return in_context([&](Driver& driver) { driver.links.remove(link); });
}
}

}  // namespace gpusim::cuda
