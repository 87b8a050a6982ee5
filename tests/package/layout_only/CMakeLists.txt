# The layout rules need no other package, and a component that lacks one says so.
cmake_minimum_required(VERSION 3.22)
project(layout_only LANGUAGES CXX)

foreach(package Boost fmt GTest rapidcheck)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()

find_package(gpusim QUIET COMPONENTS testing)
if(gpusim_FOUND OR NOT gpusim_NOT_FOUND_MESSAGE STREQUAL "gpusim::testing needs GTest and rapidcheck")
  message(FATAL_ERROR "Found: '${gpusim_FOUND}', with the message '${gpusim_NOT_FOUND_MESSAGE}'")
endif()

find_package(gpusim REQUIRED)
include(CheckIncludeFileCXX)
set(CMAKE_REQUIRED_LIBRARIES gpusim::layout)
check_include_file_cxx(gpusim/layout/ldmatrix.h compiles)
if(NOT compiles)
  message(FATAL_ERROR "gpusim::layout does not suffice for its headers")
endif()
