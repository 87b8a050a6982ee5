# The package gpusim. For a wheel it is installed; in an ordinary build, BUILD/python can be put on
# PYTHONPATH, and has links to the sources.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/gpusim)
nanobind_add_module(gpusim_python NB_DOMAIN gpusim NB_SUPPRESS_WARNINGS NOMINSIZE extension.cpp
  journal.cpp)
target_link_libraries(gpusim_python PRIVATE gpusim_internals)
gpusim_self_contained(gpusim_python)
target_compile_definitions(gpusim_python PRIVATE GPUSIM_VERSION="${PROJECT_VERSION}")
target_compile_options(gpusim_python PRIVATE $<${optimised}:-O1>)
set_target_properties(gpusim_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # The wheel's prefix is the package's own folder.
  install(TARGETS gpusim_python LIBRARY DESTINATION .)
  install(TARGETS gpusim RUNTIME DESTINATION bin)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gpusim gpusim/*)
  list(REMOVE_ITEM entries __pycache__)
  foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gpusim/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib ${package}/lib SYMBOLIC)
endif()
