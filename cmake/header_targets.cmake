# The parts that need no building.
add_library(gpusim_layout INTERFACE)
target_include_directories(gpusim_layout INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(gpusim_layout INTERFACE cxx_std_20)
add_library(gpusim::layout ALIAS gpusim_layout)

# As headers, these use the user's own GoogleTest and rapidcheck.
if(NOT TARGET GTest::gmock)
  find_package(GTest CONFIG QUIET)
endif()
if(NOT TARGET rapidcheck)
  find_package(rapidcheck CONFIG QUIET)
endif()
add_library(gpusim_testing INTERFACE)
target_link_libraries(gpusim_testing INTERFACE gpusim_layout GTest::gmock rapidcheck)
add_library(gpusim::testing ALIAS gpusim_testing)
