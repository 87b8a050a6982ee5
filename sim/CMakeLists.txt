find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/cli/")

add_library(gpusim_sim STATIC ${sources})
add_library(gpusim::gpusim ALIAS gpusim_sim)
target_include_directories(gpusim_sim PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gpusim_sim PRIVATE Boost::headers fmt::fmt hwy::hwy Threads::Threads)
