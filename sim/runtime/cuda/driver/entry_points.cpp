// Finding the driver's functions by name, and turning away code that wants its private ones.
#include <dlfcn.h>
#include <fmt/core.h>

#include <utility>

#include "sim/runtime/cuda/driver/driver.h"
#include "sim/runtime/cuda/stubs.h"

namespace gpusim::cuda {
namespace {

constexpr int kDriverVersion = 13000;

/// CUdriverProcAddressQueryResult.
enum class Lookup : int { kFound, kNoSuchName, kVersionTooOld };

std::filesystem::path file_around(const void* code) {
  Dl_info place{};
  return dladdr(code, &place) != 0 ? place.dli_fname : "";
}

/// The latest revision of `name`, such as cuMemAlloc_v2, that a program built for `version` knows.
/// With `per_thread`, only the variants for that default stream count, if the function has any.
std::pair<Lookup, void*> find_entry_point(std::string_view name, unsigned version,
                                          bool per_thread) {
  std::pair<Lookup, void*> plain{Lookup::kNoSuchName, nullptr};
  std::pair<Lookup, void*> variant = plain;
  for (const EntryPoint& entry : entry_points()) {
    const std::string_view symbol = entry.symbol;
    if (symbol.substr(0, symbol.find('_')) != name) continue;
    auto& best = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds") ? variant : plain;
    if (std::cmp_less_equal(entry.since, version)) {
      best = {Lookup::kFound, entry.function};
    } else if (best.first == Lookup::kNoSuchName) {
      best.first = Lookup::kVersionTooOld;
    }
  }
  return per_thread && variant.first != Lookup::kNoSuchName ? variant : plain;
}

std::string explain_private_caller(const std::string& file) {
  if (file.starts_with("libcudart")) {
    return fmt::format(
        "the program loads {}, but gpusim stands in only for libcudart.so.12 and libcudart.so.13",
        file);
  }
  if (file.starts_with("libcublas")) {
    return fmt::format(
        "the program calls NVIDIA's {}; gpusim stands in for cuBLAS 12 and 13, if it was built "
        "with Eigen, and if the program names the library with its version",
        file);
  }
  for (const char* library : {"libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
                              "libcutensor", "libcupti", "libnccl", "libnpp", "libnvjpeg"}) {
    if (!file.starts_with(library)) continue;
    return fmt::format(
        "the program calls {}, one of NVIDIA's closed libraries, which gpusim cannot run", file);
  }
  return fmt::format(
      "{} has the CUDA runtime linked in statically; build it again, from clean, under `gpusim "
      "build -- COMMAND`, or add `-cudart shared` to nvcc's flags",
      file);
}

}  // namespace

extern "C" {

Result cuDriverGetVersion(int* version) {
  return at_any_time([&](Driver&) { given(version) = kDriverVersion; });
}

Result cuGetProcAddress_v2(const char* name, void** function, int version, std::uint64_t flags,
                           int* status) {
  constexpr std::uint64_t kLegacy = 1;
  constexpr std::uint64_t kPerThread = 2;
  // Not under the driver's lock: a library's constructor may want that while it holds the linker's.
  if (name == nullptr || function == nullptr || version > kDriverVersion ||
      flags > (kLegacy | kPerThread))
    return kInvalidValue;
  const auto [lookup, found] = find_entry_point(
      name, version, (flags & kPerThread) != 0 || (flags == 0 && uses_per_thread_default()));
  *function = found;
  offer(status, lookup);
  return kSuccess;
}

Result cuGetProcAddress(const char* name, void** function, int version, std::uint64_t flags) {
  if (function == nullptr) return kInvalidValue;
  void* found = nullptr;
  const Result result = cuGetProcAddress_v2(name, &found, version, flags, nullptr);
  if (found == nullptr) return result == kSuccess ? kNotFound : result;
  *function = found;
  return kSuccess;
}

/// NVIDIA's own runtime and libraries start with this. Its compilers only look for a cache.
Result cuGetExportTable(const void** /*table*/, const void* /*id*/) {
  const std::string caller = file_around(__builtin_return_address(0)).filename();
  if (caller.starts_with("libnvrtc") || caller.starts_with("libnvJitLink")) return kNotSupported;
  return at_any_time([&](Driver&) { throw UnsupportedError(explain_private_caller(caller)); });
}
}

}  // namespace gpusim::cuda
