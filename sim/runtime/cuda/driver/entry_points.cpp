// Finding the driver's functions by name, and turning away code that wants its private ones.
#include <dlfcn.h>
#include <fmt/core.h>

#include <initializer_list>

#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

constexpr int kDriverVersion = 13000;
constexpr int kNextMajorVersion = 14000;

/// The revisions that came with CUDA 12 or shortly before. All programs want the older ones.
const std::initializer_list<std::pair<std::string_view, int>> kRecentRevisions{
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuGetProcAddress_v2", 12000},
    {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuStreamGetCtx_v2", 12050},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddKernelNode_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphExecKernelNodeSetParams_v2", 12000},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphKernelNodeGetParams_v2", 12000},
    {"cuGraphKernelNodeSetParams_v2", 12000},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamUpdateCaptureDependencies_v2", 12030}};

bool is_newer_than(const std::string& symbol, int version) {
  for (const auto& [name, introduced] : kRecentRevisions) {
    if (name == symbol) return introduced > version;
  }
  return false;
}

std::filesystem::path file_around(const void* code) {
  Dl_info place{};
  return dladdr(code, &place) != 0 ? place.dli_fname : "";
}

/// The latest revision, such as cuMemAlloc_v2, that a program built for `version` knows.
void* find_entry_point(const std::string& name, int version, bool per_thread) {
  static void* const self = dlopen(file_around(&kRecentRevisions).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!name.starts_with("cu")) return nullptr;
  for (const char* revision : {"_v4", "_v3", "_v2", ""}) {
    if (is_newer_than(name + revision, version)) continue;
    for (const char* variant : {per_thread ? "_ptsz" : "", per_thread ? "_ptds" : "", ""}) {
      if (void* function = dlsym(self, (name + revision + variant).c_str())) return function;
    }
  }
  return nullptr;
}

std::string explain_private_caller(const std::string& file) {
  if (file.starts_with("libcudart")) {
    return fmt::format(
        "the program loads {}, but gpusim stands in only for libcudart.so.12 and libcudart.so.13",
        file);
  }
  for (const char* library :
       {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse",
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
  constexpr std::uint64_t kPerThread = 2;
  // Not under the driver's lock: a library's constructor may want that while it holds the linker's.
  if (name == nullptr || function == nullptr || version >= kNextMajorVersion || flags > kPerThread)
    return kInvalidValue;
  *function = find_entry_point(name, version,
                               flags == kPerThread || (flags == 0 && uses_per_thread_default()));
  offer(status, *function == nullptr);
  return kSuccess;
}

Result cuGetProcAddress(const char* name, void** function, int version, std::uint64_t flags) {
  const Result result = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return result == kSuccess && *function == nullptr ? kNotFound : result;
}

/// NVIDIA's own runtime and libraries start with this. Its compilers only look for a cache.
Result cuGetExportTable(const void** /*table*/, const void* /*id*/) {
  const std::string caller = file_around(__builtin_return_address(0)).filename();
  if (caller.starts_with("libnvrtc") || caller.starts_with("libnvJitLink")) return kNotSupported;
  return at_any_time([&](Driver&) { throw UnsupportedError(explain_private_caller(caller)); });
}
}

}  // namespace gpusim::cuda
