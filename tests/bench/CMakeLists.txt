find_package(benchmark CONFIG QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "No benchmarks: they need Google Benchmark")
  return()
endif()

# The baseline is built exactly as its first lines say, whatever the project's own flags are.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(fma_flag -mfma)
endif()
set(native ${PROJECT_BINARY_DIR}/gpusim-bench-native)
add_custom_command(OUTPUT ${native} DEPENDS native.cpp
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -O2 -fno-tree-vectorize ${fma_flag}
          ${CMAKE_CURRENT_SOURCE_DIR}/native.cpp -o ${native})

add_executable(gpusim-bench bench.cpp everyday.cpp ${native})
target_link_libraries(gpusim-bench PRIVATE test_helpers benchmark::benchmark)
add_dependencies(gpusim-bench gpusim)
