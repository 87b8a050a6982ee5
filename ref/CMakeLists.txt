# Plain as it is, the fuzzer runs it millions of times.
set(CMAKE_CXX_FLAGS_RELEASE "-O1")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(gpusim_ref STATIC ${sources})
target_include_directories(gpusim_ref PUBLIC ${PROJECT_SOURCE_DIR})
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(gpusim_ref PRIVATE -Wno-maybe-uninitialized)  # False alarms inside Eigen.
endif()
target_link_libraries(gpusim_ref PRIVATE Eigen3::Eigen)
gpusim_merge_sources(gpusim_ref)
