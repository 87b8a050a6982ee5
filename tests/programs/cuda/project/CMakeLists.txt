# As most projects are: a static runtime, machine code alone, and no line information.
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 80-real)
project(reverse LANGUAGES CUDA CXX)
add_library(kernels STATIC reverse.cu staging.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
add_executable(reverse main.cc)
target_link_libraries(reverse kernels)
