file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/(tools/cli/main.cpp$|runtime/cuda/)")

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

# Highway is used as headers only, for the baseline and for AVX2: see core/base/simd.h.
target_include_directories(gpusim_sim SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(gpusim_sim PRIVATE HWY_IS_DEBUG_BUILD=0)  # Its assertions need its library.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(gpusim_sim PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|(HWY_AVX2-1))")
else()
  target_compile_definitions(gpusim_sim PRIVATE HWY_COMPILE_ONLY_STATIC)
endif()

# For the project's own programs, which may include the headers under sim/.
add_library(gpusim_internals INTERFACE)
target_include_directories(gpusim_internals INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpusim_internals INTERFACE gpusim_sim Boost::json fmt::fmt)

add_executable(gpusim tools/cli/main.cpp)
add_executable(gpusim::cli ALIAS gpusim)
target_link_libraries(gpusim PRIVATE gpusim_internals CLI11::CLI11)
gpusim_self_contained(gpusim)
add_subdirectory(runtime/cuda)

set_source_files_properties(tools/cli/main.cpp formats/report/sarif.cpp
  PROPERTIES COMPILE_DEFINITIONS GPUSIM_VERSION="${PROJECT_VERSION}")

# These run once, briefly, and take several times longer to compile when fully optimised. Those that
# no run of a trace needs get least; -O0 would rule out the precompiled header.
file(GLOB_RECURSE brief_sources formats/snippet/*.cpp formats/report/*.cpp analysis/log/*.cpp
  tools/banks/*.cpp isa/amd/syntax/*.cpp isa/amd/code_object/*.cpp)
set_source_files_properties(${brief_sources} formats/trace/parse_toml.cpp formats/trace/read_trace.cpp
  formats/trace/to_toml.cpp formats/trace/validate.cpp formats/trace/write_expectations.cpp
  tools/cli/main.cpp isa/amd/abi.cpp isa/amd/instructions/matrix.cpp isa/amd/matrix/codes.cpp
  PROPERTIES COMPILE_OPTIONS $<${optimised}:-O1>)
file(GLOB_RECURSE tool_sources isa/layout/*.cpp runtime/session/*.cpp formats/report/html/*.cpp
  formats/report/codes/*.cpp tools/init_trace/*.cpp tools/support_table/*.cpp
  tools/cli/*_command.cpp)
set_source_files_properties(${tool_sources} isa/amd/descriptor/describe.cpp
  PROPERTIES COMPILE_OPTIONS $<${optimised}:-Og>)
gpusim_merge_sources(gpusim_sim)
