// The functions that CMakeLists.txt generates from each exports.txt.
#pragma once

#include <cstdint>

extern "C" {
[[noreturn]] void gpusim_not_modelled(const char* what);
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
    gpusim_not_modelled(#NAME);                                                     \
  }

#define GPUSIM_PER_THREAD(NAME, PLAIN)                                                       \
  extern "C" [[gnu::weak, gnu::no_sanitize_address]] int NAME(GPUSIM_WORDS(std::uint64_t)) { \
    gpusim_count_per_thread_call(1);                                                         \
    const int result = PLAIN(GPUSIM_WORDS());                                                \
    gpusim_count_per_thread_call(-1);                                                        \
    return result;                                                                           \
  }
