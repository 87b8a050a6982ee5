# Most files spend more time in the standard library's headers than in their own code.
# clang-tidy cannot read what GCC precompiles, so `make lint` configures a folder without this.

# What ccache needs to notice a precompiled header.
set(gpusim_precompile_flags $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)

# Further arguments are further headers.
function(gpusim_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <bit> <charconv> <chrono> <cmath>
    <filesystem> <functional> <map> <memory> <optional> <set> <span> <sstream> <stdexcept> <string>
    <unordered_map> <variant> <vector> <fmt/core.h> ${ARGN})
  target_compile_options(${target} PRIVATE ${gpusim_precompile_flags})
endfunction()

# Both targets must have the same flags.
function(gpusim_reuse_precompiled target from)
  target_precompile_headers(${target} REUSE_FROM ${from})
  target_compile_options(${target} PRIVATE ${gpusim_precompile_flags})
endfunction()
