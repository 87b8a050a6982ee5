cmake_minimum_required(VERSION 3.22)
project(gpusim VERSION 0.1.0 LANGUAGES CXX)

option(GPUSIM_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GPUSIM_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # These let ccache take files that use a precompiled header, and spare it a preprocessor run.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${CCACHE})
endif()

# A multiply and an add that the compiler fused would round differently from the GPU.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # False alarms about `"text" + std::string`, more of them with a precompiled header.
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread -Wno-array-bounds)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mpopcnt)  # Lanes are counted everywhere, and every CPU since 2008 has it.
endif()
if(GPUSIM_WERROR)
  add_compile_options(-Werror)
endif()

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(CLI11 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

include(cmake/merge_sources.cmake)
include(cmake/precompile.cmake)
add_subdirectory(sim)
find_package(rapidcheck CONFIG QUIET)
find_package(Eigen3 CONFIG QUIET)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB QUIET)
if(rapidcheck_FOUND AND Eigen3_FOUND AND ZLIB_FOUND)
  add_subdirectory(ref)
  add_subdirectory(hwcheck)
else()
  message(WARNING "No gpusim-hwcheck: it needs rapidcheck, Eigen and zlib")
endif()
include(cmake/install.cmake)
if(GPUSIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
