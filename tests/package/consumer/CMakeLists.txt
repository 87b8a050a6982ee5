# Another project, which fetches gpusim from REPOSITORY if that is set, and else finds it installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(gpusim GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(gpusim)
else()
  find_package(gpusim 0.1 REQUIRED)
endif()

add_library(layout_rule OBJECT layout_rule.cpp)
target_link_libraries(layout_rule PRIVATE gpusim::layout)

if(NOT HEADERS_ONLY)
  add_executable(run_trace run_trace.cpp)
  target_link_libraries(run_trace PRIVATE gpusim::gpusim)
endif()
