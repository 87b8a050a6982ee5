// Run-time dispatch for plain loops over lanes, which the compiler vectorises by itself.
//
//   inline void add(Warp&, const Op&, LaneMask) { ...a loop over 32 lanes... }
//   Handler handler = widest<add>();
//
// Kernels that need explicit shuffles or conversions use Highway, and GPUSIM_WIDEST.
#pragma once

/// Picks among the versions of a function that Highway's foreach_target.h compiled. Highway's own
/// dispatch would need its shared library, which takes 9 ms to load.
#if defined(__x86_64__)
#define GPUSIM_WIDEST(function) \
  (::gpusim::has_wide_vectors() ? &N_AVX2::function : &HWY_STATIC_DISPATCH(function))
#else
#define GPUSIM_WIDEST(function) (&HWY_STATIC_DISPATCH(function))
#endif

namespace gpusim {

/// False on CPUs without 256-bit vectors and FMA, and when GPUSIM_BASELINE_CPU is set.
bool has_wide_vectors();

namespace simd_detail {

template <auto kFunction, class Signature = decltype(kFunction)>
struct Wide;

template <auto kFunction, class Result, class... Arguments>
struct Wide<kFunction, Result (*)(Arguments...)> {
#if defined(__x86_64__)
  [[gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt"), gnu::flatten]]
#endif
  static Result
  call(Arguments... arguments) {
    return kFunction(arguments...);
  }
};

}  // namespace simd_detail

/// `kFunction`, with all that it calls inline, compiled for the widest vectors this CPU has.
template <auto kFunction>
decltype(kFunction) widest() {
  return has_wide_vectors() ? simd_detail::Wide<kFunction>::call : kFunction;
}

}  // namespace gpusim
