// An auditor for the dynamic linker (see rtld-audit(7)): whoever asks for a library that has a
// stand-in beside this file gets that. Unlike LD_LIBRARY_PATH, this beats an RPATH and an absolute
// path. Unlike LD_PRELOAD, it loads nothing into a process that does not use CUDA. It uses only the
// C library, as do its parts in compilers/.
#include "sim/runtime/cuda/redirect.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace {

/// Whether `file` is `library`, or that with further version numbers.
bool is_version_of(const char* file, const char* library) {
  const std::size_t length = std::strlen(library);
  return std::strncmp(file, library, length) == 0 && (file[length] == '\0' || file[length] == '.');
}

/// The length of "libcudart.so.12" in "libcudart.so.12.9.79", or 0 if `file` has no version.
std::size_t length_to_major_version(const char* file) {
  const char* suffix = std::strstr(file, ".so.");
  if (suffix == nullptr) return 0;
  const char* major = suffix + std::strlen(".so.");
  return major - file + std::strcspn(major, ".");
}

/// The path of the stand-in for the library `name`, or null. It lasts until the next call.
char* stand_in_for(const char* name) {
  static char path[PATH_MAX];
  const char* slash = std::strrchr(name, '/');
  const char* file = slash != nullptr ? slash + 1 : name;
  // The driver's further numbers are those of its release, as in libcuda.so.580.65.
  if (is_version_of(file, "libcuda.so")) file = "libcuda.so.1";
  const std::size_t length = length_to_major_version(file);
  return length != 0 && gpusim::cuda::find_beside_auditor(file, length, path) ? path : nullptr;
}

}  // namespace

bool gpusim::cuda::find_beside_auditor(const char* name, std::size_t length,
                                       char (&path)[PATH_MAX]) {
  Dl_info self;
  if (dladdr(reinterpret_cast<void*>(&stand_in_for), &self) == 0) return false;
  const auto folder = static_cast<int>(std::strrchr(self.dli_fname, '/') - self.dli_fname);
  std::snprintf(path, sizeof path, "%.*s/%.*s", folder, self.dli_fname, static_cast<int>(length),
                name);
  return access(path, F_OK) == 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
unsigned la_version(unsigned offered) { return offered < LAV_CURRENT ? offered : LAV_CURRENT; }

// The linker holds its lock until it has done with the result.
char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned stage) {
  char* stand_in = stage == LA_SER_ORIG ? stand_in_for(name) : nullptr;
  return stand_in != nullptr ? stand_in : const_cast<char*>(name);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
