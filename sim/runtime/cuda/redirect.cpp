// An auditor for the dynamic linker (see rtld-audit(7)): whoever asks for a CUDA library gets the
// one beside this file. Unlike LD_LIBRARY_PATH, that beats an RPATH and an absolute path. Unlike
// LD_PRELOAD, it loads nothing into a process that does not use CUDA. It uses only the C library.
#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstring>

namespace {

/// Whether `file` is `library`, or that with further version numbers.
bool is_version_of(const char* file, const char* library) {
  const std::size_t length = std::strlen(library);
  return std::strncmp(file, library, length) == 0 && (file[length] == '\0' || file[length] == '.');
}

const char* replacement_for(const char* path) {
  const char* slash = std::strrchr(path, '/');
  const char* file = slash != nullptr ? slash + 1 : path;
  if (is_version_of(file, "libcuda.so")) return "libcuda.so.1";
  if (is_version_of(file, "libcudart.so.12")) return "libcudart.so.12";
  if (is_version_of(file, "libcudart.so.13")) return "libcudart.so.13";
  return nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
unsigned la_version(unsigned offered) { return offered < LAV_CURRENT ? offered : LAV_CURRENT; }

// The linker holds its lock until it has done with the result.
char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned stage) {
  static char path[PATH_MAX];
  const char* replacement = stage == LA_SER_ORIG ? replacement_for(name) : nullptr;
  Dl_info self;
  if (replacement == nullptr || dladdr(path, &self) == 0) return const_cast<char*>(name);
  const auto folder = static_cast<int>(std::strrchr(self.dli_fname, '/') - self.dli_fname);
  std::snprintf(path, sizeof path, "%.*s/%s", folder, self.dli_fname, replacement);
  return path;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
