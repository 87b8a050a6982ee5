// The functions that CMakeLists.txt generates from each exports.txt.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

namespace gpusim::cuda {

struct EntryPoint {
  const char* symbol;  ///< With its revision and its variant, as in "cuMemcpy2D_v2_ptds".
  int since;           ///< The CUDA version that brought it.
  void* function;
};

/// The driver's, oldest first.
std::span<const EntryPoint> entry_points();

}  // namespace gpusim::cuda

extern "C" {
[[noreturn]] void gpusim_not_modelled(const char* what);
/// The same for a whole function. It returns an error if the process is to go on.
int gpusim_missing_function(const char* name);
void gpusim_count_per_thread_call(int change);
}

// All of CUDA's arguments travel in integer registers and on the stack, in at most this many words.
// So one signature can pass on any of them.
#define GPUSIM_WORDS(TYPE)                                                                        \
  TYPE a, TYPE b, TYPE c, TYPE d, TYPE e, TYPE f, TYPE g, TYPE h, TYPE i, TYPE j, TYPE k, TYPE l, \
      TYPE m, TYPE n

// The linker prefers a definition from the sources.
#define GPUSIM_NOT_MODELLED(NAME)                                                   \
  extern "C" [[gnu::weak]] int NAME(GPUSIM_WORDS([[maybe_unused]] std::uint64_t)) { \
    return gpusim_missing_function(#NAME);                                          \
  }

#define GPUSIM_PER_THREAD(NAME, PLAIN)                                                       \
  extern "C" [[gnu::weak, gnu::no_sanitize_address]] int NAME(GPUSIM_WORDS(std::uint64_t)) { \
    gpusim_count_per_thread_call(1);                                                         \
    const int result = PLAIN(GPUSIM_WORDS());                                                \
    gpusim_count_per_thread_call(-1);                                                        \
    return result;                                                                           \
  }

#define GPUSIM_ENTRY_POINT(NAME, SINCE) {#NAME, SINCE, reinterpret_cast<void*>(&(NAME))},
#define GPUSIM_ENTRY_POINTS(...)                                           \
  std::span<const gpusim::cuda::EntryPoint> gpusim::cuda::entry_points() { \
    static const std::initializer_list<EntryPoint> all{__VA_ARGS__};       \
    return all;                                                            \
  }
