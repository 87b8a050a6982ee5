# Programs and wheels get copied to machines that have a GPU and little else.

add_library(gpusim_bundled_fmt OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/bundled_fmt.cpp)
target_link_libraries(gpusim_bundled_fmt PRIVATE fmt::fmt-header-only)
target_compile_options(gpusim_bundled_fmt PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fkeep-inline-functions>)

add_library(gpusim_bundled_json OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/bundled_boost_json.cpp)
target_link_libraries(gpusim_bundled_json PRIVATE Boost::json)

foreach(bundled gpusim_bundled_fmt gpusim_bundled_json)
  target_compile_options(${bundled} PRIVATE $<${optimised}:-O1>)
  set_target_properties(${bundled} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endforeach()

# The program or shared library then needs only the C and C++ libraries; and fmt, if clang built it.
function(gpusim_self_contained target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_link_libraries(${target} PRIVATE gpusim_bundled_fmt)
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type STREQUAL "EXECUTABLE")
    target_link_libraries(${target} PRIVATE gpusim_bundled_json)
  endif()
  target_link_options(${target} PRIVATE LINKER:--as-needed)
endfunction()
