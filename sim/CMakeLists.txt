find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/cli/")

add_library(gpusim_sim STATIC ${sources})
add_library(gpusim::gpusim ALIAS gpusim_sim)
target_include_directories(gpusim_sim PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpusim_sim PRIVATE Boost::headers fmt::fmt Threads::Threads)

# Highway is used as headers only, for the baseline and for AVX2: see base/simd.h.
target_include_directories(gpusim_sim SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(gpusim_sim PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|(HWY_AVX2-1))")
else()
  target_compile_definitions(gpusim_sim PRIVATE HWY_COMPILE_ONLY_STATIC)
endif()
