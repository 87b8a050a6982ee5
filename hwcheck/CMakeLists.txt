# The assembler and the simulator take most of the time, and this much code is slow to optimise.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/hwcheck/main.cpp$")
add_library(gpusim_hwcheck STATIC ${sources})
target_link_libraries(gpusim_hwcheck PUBLIC gpusim_internals gpusim_ref rapidcheck
  PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
gpusim_precompile(gpusim_hwcheck)

# The probes go into the program, so that one copied file is enough.
file(GLOB_RECURSE probes CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/traces/amd/probes/*.toml ${PROJECT_SOURCE_DIR}/traces/blackwell/probes/*.toml)
set(embedded "")
foreach(probe IN LISTS probes)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${probe})
  file(READ ${PROJECT_SOURCE_DIR}/${probe} text)
  string(APPEND embedded "{\"${probe}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT probes.inc CONTENT "@embedded@" @ONLY)
set_source_files_properties(survey/open_rules.cpp
  PROPERTIES COMPILE_DEFINITIONS GPUSIM_PROBE_FILES="${CMAKE_CURRENT_BINARY_DIR}/probes.inc")
gpusim_merge_sources(gpusim_hwcheck)

add_library(hwcheck_main OBJECT main.cpp)
target_link_libraries(hwcheck_main PUBLIC gpusim_hwcheck CLI11::CLI11)
add_executable(gpusim-hwcheck)
target_link_libraries(gpusim-hwcheck PRIVATE hwcheck_main)
gpusim_self_contained(gpusim-hwcheck)

# scripts/plant_faults.py writes a changed copy of one of the simulator's files here.
set(planted ${CMAKE_CURRENT_BINARY_DIR}/planted.cpp)
if(NOT EXISTS ${planted})
  file(TOUCH ${planted})
endif()
add_executable(gpusim-hwcheck-planted EXCLUDE_FROM_ALL ${planted})
target_link_libraries(gpusim-hwcheck-planted PRIVATE hwcheck_main)
target_compile_options(gpusim-hwcheck-planted PRIVATE -O1 -w)
