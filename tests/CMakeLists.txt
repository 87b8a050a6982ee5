# Nothing here is in the default target, and all of it is left out if a library is missing.
find_package(GTest CONFIG QUIET)
if(NOT TARGET GTest::gmock_main OR NOT TARGET gpusim_hwcheck OR NOT TARGET gpusim_fat_binary)
  message(STATUS "No tests: they need GoogleTest, GoogleMock, and all that gpusim and gpusim-hwcheck need")
  return()
endif()

# Compiling tests takes far longer than running them.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")

file(GLOB helper_sources CONFIGURE_DEPENDS helpers/*.cpp)
add_library(test_helpers STATIC ${helper_sources})
target_link_libraries(test_helpers PUBLIC gpusim_hwcheck GTest::gmock_main)
target_compile_definitions(test_helpers PUBLIC
  GPUSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GPUSIM_BINARY_DIR="${PROJECT_BINARY_DIR}")
gpusim_precompile(test_helpers <gmock/gmock.h> <gtest/gtest.h>)
gpusim_merge_sources(test_helpers)

# The target `tests` builds them all. Each folder AREA that has a *_test.cpp becomes the program
# AREA_tests, from all its .cpp files.
add_custom_target(tests DEPENDS gpusim)
file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM folders REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME area)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${area}_tests ${sources})
  target_link_libraries(${area}_tests PRIVATE test_helpers)
  gpusim_merge_sources(${area}_tests)
  if(NOT area STREQUAL "mutation")
    gpusim_reuse_precompiled(${area}_tests test_helpers)
  endif()
  add_dependencies(${area}_tests gpusim)
  add_dependencies(tests ${area}_tests)
  add_test(NAME ${area} COMMAND ${area}_tests --gtest_brief=1)
endforeach()
add_subdirectory(stand_in)
add_dependencies(hwcheck_tests stand_ins gpusim-hwcheck)
add_dependencies(cli_tests gpusim-hwcheck)
target_link_libraries(exec_tests PRIVATE gpusim_fat_binary ${CMAKE_DL_LIBS})
# It analyses logs of millions of accesses.
target_compile_options(mutation_tests PRIVATE -O1)

# Other projects build these. This gives clang-tidy their commands.
add_library(example_for_lint OBJECT ${PROJECT_SOURCE_DIR}/examples/sub_group_port/port_test.cpp
  package/consumer/layout_rule.cpp package/consumer/run_trace.cpp)
target_link_libraries(example_for_lint PRIVATE gpusim::testing)

# For scripts/fuzz.py.
add_executable(gpusim-fuzz fuzzing/targets.cpp fuzzing/mutator.cpp)
target_link_libraries(gpusim-fuzz PRIVATE test_helpers gpusim_fat_binary)
target_link_options(gpusim-fuzz PRIVATE -fsanitize=fuzzer)
set_source_files_properties(fuzzing/mutator.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
add_executable(gpusim-fuzz-seeds fuzzing/seeds.cpp)
target_link_libraries(gpusim-fuzz-seeds PRIVATE gpusim_hwcheck)
add_dependencies(gpusim-fuzz gpusim-fuzz-seeds)

add_subdirectory(bench)

add_test(NAME traces COMMAND gpusim test --seeds 3 ${PROJECT_SOURCE_DIR}/traces)
add_test(NAME replay COMMAND gpusim-hwcheck replay ${PROJECT_SOURCE_DIR}/traces/recorded)
add_test(NAME planted_faults_fit COMMAND ${PROJECT_SOURCE_DIR}/scripts/plant_faults.py --dry-run)
add_test(NAME layers COMMAND ${PROJECT_SOURCE_DIR}/scripts/check_layers.py)
add_test(NAME package COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
  -DBUILD=${PROJECT_BINARY_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/package
  -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/package/use_package.cmake)
set(GPUSIM_CORPUS "" CACHE STRING "Further folders of traces that must pass, as a CMake list")
if(GPUSIM_CORPUS)
  add_test(NAME corpus COMMAND gpusim test ${GPUSIM_CORPUS})
endif()
string(REPLACE ";" " " corpus_words "${GPUSIM_CORPUS}")
set_tests_properties(mutation PROPERTIES ENVIRONMENT "GPUSIM_CORPUS=${corpus_words}")
# The longest start first.
set_tests_properties(properties replay hwcheck PROPERTIES COST 100)

# What runs on several host threads. The rest of hwcheck's tests would only take time under TSan.
add_custom_target(threaded_tests DEPENDS machine_tests run_tests cli_tests hwcheck_tests)
set_tests_properties(machine run cli hwcheck PROPERTIES LABELS threaded)
if(GPUSIM_SANITIZE STREQUAL "thread")
  set_tests_properties(hwcheck PROPERTIES ENVIRONMENT "GTEST_FILTER=Fuzz.*Threads*:Fuzz.GoesOn*")
  # TSan's calloc touches every page, so a bound on memory would measure TSan.
  set_tests_properties(run PROPERTIES ENVIRONMENT "GTEST_FILTER=-Sampled.*HardlyTouches")
endif()
