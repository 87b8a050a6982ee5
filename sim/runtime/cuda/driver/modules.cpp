// Modules and libraries, which are the same here.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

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

const LoadedModule& loaded(Driver& driver, Library::Part& part) {
  if (part.loaded != nullptr) return *part.loaded;
  if (!part.code.mismatch.empty()) throw UnsupportedError(part.code.mismatch);
  part.loaded = &driver.device.load(part.code.text, part.file, part.code.machine_code);
  const std::vector<Address>& addresses = part.loaded->allocations;
  const auto& allocations = driver.device.memory().allocations();
  const auto is_managed = [&](Address address) { return allocations.at(address).is_mapped(); };
  if (std::any_of(addresses.begin(), addresses.end(), is_managed)) {
    for (const Address address : addresses) {
      const std::span<const std::byte> bytes = allocations.at(address).bytes;
      part.initial[address].assign(bytes.begin(), bytes.end());
    }
  }
  return *part.loaded;
}

void unload_part(Driver& driver, Library::Part& part) {
  if (part.loaded == nullptr) return;
  // Unfinished tasks refer to its kernels.
  driver.queue.wait_for(driver.queue.tails(std::nullopt));
  for (const Address address : part.loaded->allocations)
    HostWatch::forget(address, driver.device.memory().allocations().at(address).bytes.size());
  driver.device.unload(*std::exchange(part.loaded, nullptr));
}

void unload_library(Driver& driver, Library& library) {
  for (const auto& [name, function] : library.functions) driver.functions.remove(function);
  for (Library::Part& part : library.parts) unload_part(driver, part);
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
    if (library.parts.size() == 1) loaded(driver, library.parts.front());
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

Handle find_function(Driver& driver, Library& library, const std::string& name) {
  if (const auto known = library.functions.find(name); known != library.functions.end())
    return known->second;
  for (std::size_t i = 0; i < library.parts.size(); ++i) {
    if (library.parts[i].code.text.find(name) == std::string::npos) continue;
    const std::vector<std::string> names = loaded(driver, library.parts[i]).code->kernel_names();
    if (std::find(names.begin(), names.end(), name) == names.end()) continue;
    const Function function{&library, i, name, driver.selection.matches(name)};
    try {
      kernel_of(driver, function);
    } catch (const InputError& error) {
      refuse_ptx(driver, error);
    }
    return library.functions[name] = &driver.functions.add(function);
  }
  throw Refusal{kNotFound};
}

ModuleVariable find_variable(Driver& driver, Library& library, const std::string& name) {
  for (Library::Part& part : library.parts) {
    if (part.code.text.find(name) == std::string::npos) continue;
    for (ModuleVariable& variable : loaded(driver, part).code->variables()) {
      if (variable.name == name) return std::move(variable);
    }
  }
  throw Refusal{kNotFound};
}

void reset_part(Driver& driver, Library::Part& part) {
  if (part.initial.empty()) unload_part(driver, part);
  for (const auto& [address, bytes] : part.initial) {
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
  return loaded(driver, function.library->parts[function.part]);
}

const Kernel& kernel_of(Driver& driver, const Function& function) {
  return module_of(driver, function).code->kernel(function.name);
}

void unload_code_of(Driver& driver, const Context& context) {
  for (Library* library : driver.libraries.all()) {
    if (library->context == &context) {
      unload_library(driver, *library);
    } else if (library->context == nullptr && &context == driver.primary) {
      for (const auto& [name, function] : library->functions)
        driver.functions.at(function).choices.clear();
      for (Library::Part& part : library->parts) reset_part(driver, part);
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
    given(kernel) = find_function(driver, driver.libraries.at(library), &given(name));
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
