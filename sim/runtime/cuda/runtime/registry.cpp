// What nvcc's generated code registers before main(): fat binaries, and the host's stand-ins for
// their kernels and variables. A binary goes to the driver only when something in it is used.
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "sim/runtime/cuda/runtime/runtime.h"

namespace gpusim::cuda {
namespace {

struct ManagedVariable {
  void** pointer;  ///< Through which the host's code reaches it.
  const char* name;
};

struct Binary {
  const void* wrapper;  ///< First, because nvcc's code takes a Binary* for a pointer to this.
  Handle library = nullptr;
  std::vector<ManagedVariable> managed;
};

struct Registered {
  Binary* binary;
  const char* name;
};

struct Registry {
  std::mutex mutex;
  std::map<const void*, Registered> kernels;
  std::map<const void*, Registered> variables;
};

/// Never destroyed, because the program's own destructors may still call.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

Result load_binary(Binary& binary) {
  const Result entered = enter_runtime();
  if (entered != kSuccess || binary.library != nullptr) return entered;
  const Result loaded =
      cuLibraryLoadData(&binary.library, binary.wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0);
  // What nvcc wrote is valid PTX, so the fault is gpusim's. This follows "the program calls".
  if (loaded != kSuccess) gpusim_not_modelled("into PTX from nvcc that could not be read");
  for (const ManagedVariable& variable : binary.managed) {
    Address address = 0;
    if (cuLibraryGetGlobal(&address, nullptr, binary.library, variable.name) != kSuccess) continue;
    *variable.pointer = pointer_to(address);
    registry().variables[*variable.pointer] = {&binary, variable.name};
  }
  return kSuccess;
}

}  // namespace

Result find_kernel(const void* function, Handle& kernel) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().kernels.find(function);
  if (found == registry().kernels.end()) {
    kernel = const_cast<void*>(function);
    return function != nullptr ? enter_runtime() : kInvalidDeviceFunction;
  }
  const auto [binary, name] = found->second;
  if (const Result loaded = load_binary(*binary); loaded != kSuccess) return loaded;
  const Result result = cuLibraryGetKernel(&kernel, binary->library, name);
  if (result == kInvalidPtx) gpusim_not_modelled("a kernel from nvcc whose PTX could not be read");
  return result;
}

void* stand_in_for(Handle kernel) {
  const std::lock_guard lock(registry().mutex);
  const char* name = nullptr;
  if (cuFuncGetName(&name, kernel) != kSuccess) return kernel;
  for (const auto& [stand_in, entry] : registry().kernels) {
    if (entry.binary->library == nullptr || std::strcmp(entry.name, name) != 0) continue;
    Handle own = nullptr;
    cuLibraryGetKernel(&own, entry.binary->library, name);
    if (own == kernel) return const_cast<void*>(stand_in);
  }
  return kernel;
}

Result find_symbol(const void* symbol, Address& address, std::size_t& size) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().variables.find(symbol);
  if (found == registry().variables.end()) return kInvalidSymbol;
  const auto [binary, name] = found->second;
  const Result loaded = load_binary(*binary);
  return loaded != kSuccess ? loaded : cuLibraryGetGlobal(&address, &size, binary->library, name);
}

extern "C" {

Handle __cudaRegisterFatBinary(void* wrapper) { return new Binary{wrapper}; }

void __cudaRegisterFatBinaryEnd(Handle /*binary*/) {}

/// The module stays in the driver: at exit, the program's destructors may still use its variables.
void __cudaUnregisterFatBinary(Handle binary) {
  const std::lock_guard lock(registry().mutex);
  const auto is_its = [&](const auto& entry) { return entry.second.binary == binary; };
  std::erase_if(registry().kernels, is_its);
  std::erase_if(registry().variables, is_its);
  delete static_cast<Binary*>(binary);
}

// Each of these three has further parameters, which say nothing that the PTX does not.

void __cudaRegisterFunction(Handle binary, const void* stand_in, const char* /*symbol*/,
                            const char* name) {
  const std::lock_guard lock(registry().mutex);
  registry().kernels.try_emplace(stand_in, Registered{static_cast<Binary*>(binary), name});
}

void __cudaRegisterVar(Handle binary, const void* stand_in, const char* /*symbol*/,
                       const char* name) {
  const std::lock_guard lock(registry().mutex);
  registry().variables.try_emplace(stand_in, Registered{static_cast<Binary*>(binary), name});
}

void __cudaRegisterManagedVar(Handle binary, void** pointer, const char* /*symbol*/,
                              const char* name) {
  static_cast<Binary*>(binary)->managed.push_back({pointer, name});
}

/// Before the host's first use of a managed variable.
char __cudaInitModule(Handle binary) {
  const std::lock_guard lock(registry().mutex);
  return load_binary(*static_cast<Binary*>(binary)) == kSuccess ? 1 : 0;
}
}

}  // namespace gpusim::cuda
