# A project of its own, which needs gpusim installed: see docs/testing.md.
cmake_minimum_required(VERSION 3.22)
project(sub_group_port LANGUAGES CXX)

find_package(gpusim 0.1 REQUIRED COMPONENTS gpusim testing)

add_executable(port_test port_test.cpp)
target_link_libraries(port_test PRIVATE gpusim::gpusim gpusim::testing GTest::gtest_main)

# The test runs the kernel as nvcc compiles it now, or without nvcc as it was last compiled.
configure_file(trace.toml trace.toml COPYONLY)
find_program(NVCC nvcc)
if(NVCC)
  add_custom_command(OUTPUT kernel.ptx DEPENDS kernel.cu port.h
    COMMAND ${NVCC} -arch=sm_90 -ptx ${PROJECT_SOURCE_DIR}/kernel.cu -o kernel.ptx)
  target_sources(port_test PRIVATE ${PROJECT_BINARY_DIR}/kernel.ptx)
else()
  configure_file(kernel.ptx kernel.ptx COPYONLY)
endif()

enable_testing()
add_test(NAME port COMMAND port_test)
add_test(NAME trace COMMAND gpusim::cli test ${PROJECT_SOURCE_DIR}/trace.toml)
