# What the tests of gpusim-hwcheck put in the place of a GPU.
add_executable(stand_in_server server.cpp)
target_link_libraries(stand_in_server PRIVATE gpusim_hwcheck)

# Each is what ROCM_PATH=stand_in/rocmN has in its lib folder.
function(add_hip_runtime version source)
  add_library(stand_in_rocm${version} MODULE ${source})
  target_link_libraries(stand_in_rocm${version} PRIVATE gpusim_internals)
  gpusim_self_contained(stand_in_rocm${version})
  set_target_properties(stand_in_rocm${version} PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.${version}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_in/rocm${version}/lib)
endfunction()
add_hip_runtime(7 hip_runtime.cpp)
add_hip_runtime(5 old_hip_runtime.cpp)

add_custom_target(stand_ins)
add_dependencies(stand_ins stand_in_server stand_in_rocm7 stand_in_rocm5)

find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS $ENV{ROCM_PATH}/include /opt/rocm/include)
if(HIP_INCLUDE_DIR)
  add_library(hip_headers OBJECT hip_headers.cpp)
  target_link_libraries(hip_headers PRIVATE gpusim_internals)
  target_include_directories(hip_headers SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
  add_dependencies(stand_ins hip_headers)
else()
  message(STATUS "No HIP headers: the HIP back end's declarations will not be held to them")
endif()
