file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/(cli/main.cpp$|cuda/)")

add_library(gpusim_sim STATIC ${sources})
add_library(gpusim::gpusim ALIAS gpusim_sim)
target_include_directories(gpusim_sim PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpusim_sim PRIVATE Boost::json fmt::fmt Threads::Threads gpusim::yaml)
target_include_directories(gpusim_sim SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_compile_features(gpusim_sim PUBLIC cxx_std_20)
# It also goes into shared libraries, where exported symbols could not be inlined.
set_target_properties(gpusim_sim PROPERTIES POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
gpusim_precompile(gpusim_sim)

# Highway is used as headers only, for the baseline and for AVX2: see base/simd.h.
target_include_directories(gpusim_sim SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(gpusim_sim PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|(HWY_AVX2-1))")
else()
  target_compile_definitions(gpusim_sim PRIVATE HWY_COMPILE_ONLY_STATIC)
endif()

# For the project's own programs, which may include the headers under sim/.
add_library(gpusim_internals INTERFACE)
target_include_directories(gpusim_internals INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpusim_internals INTERFACE gpusim_sim Boost::json fmt::fmt)

add_executable(gpusim cli/main.cpp)
add_executable(gpusim::cli ALIAS gpusim)
target_link_libraries(gpusim PRIVATE gpusim_internals CLI11::CLI11)
gpusim_self_contained(gpusim)
add_subdirectory(cuda)

set_source_files_properties(cli/main.cpp report/sarif.cpp
  PROPERTIES COMPILE_DEFINITIONS GPUSIM_VERSION="${PROJECT_VERSION}")

# These run once, briefly, and take several times longer to compile when fully optimised. Those that
# no run of a trace needs get least; -O0 would rule out the precompiled header.
file(GLOB_RECURSE brief_sources code/*.cpp report/*.cpp log/*.cpp banks/*.cpp amd/syntax/*.cpp
  amd/code_object/*.cpp)
set_source_files_properties(${brief_sources} trace/parse_toml.cpp trace/read_trace.cpp
  trace/to_toml.cpp trace/validate.cpp trace/write_expectations.cpp cli/main.cpp
  amd/abi.cpp amd/isa/matrix.cpp amd/matrix/codes.cpp
  PROPERTIES COMPILE_OPTIONS $<${optimised}:-O1>)
file(GLOB_RECURSE tool_sources layout/*.cpp exec/*.cpp starter/*.cpp support/*.cpp report/html/*.cpp
  report/codes/*.cpp cli/*_command.cpp)
set_source_files_properties(${tool_sources} amd/descriptor/describe.cpp
  PROPERTIES COMPILE_OPTIONS $<${optimised}:-Og>)
gpusim_merge_sources(gpusim_sim)
