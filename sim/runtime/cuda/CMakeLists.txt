# What `gpusim exec` puts in the place of CUDA's libraries. They go into lib/gpusim.
find_path(LZ4_INCLUDE_DIR lz4.h)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(LZ4_LIBRARY NAMES liblz4.a lz4)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd)
if(NOT (LZ4_INCLUDE_DIR AND ZSTD_INCLUDE_DIR AND LZ4_LIBRARY AND ZSTD_LIBRARY))
  message(WARNING "No `gpusim exec`: it needs liblz4 and libzstd")
  return()
endif()

# The simulator does the work. Inlining only keeps the stack short, which each launch walks.
set(CMAKE_CXX_FLAGS_RELEASE "-O1")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(gpusim_fat_binary STATIC fat_binary.cpp host_objects.cpp)
target_include_directories(gpusim_fat_binary SYSTEM PRIVATE ${LZ4_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
target_link_libraries(gpusim_fat_binary PUBLIC gpusim_internals PRIVATE ${LZ4_LIBRARY} ${ZSTD_LIBRARY})

function(ship target file)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gpusim
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gpusim)
  add_dependencies(gpusim ${target})
  if(PROJECT_IS_TOP_LEVEL)
    install(TARGETS ${target} DESTINATION lib/gpusim)
  endif()
endfunction()

# A library from the sources in `folder`. It has every function that the real one has, which
# exports.txt lists: one for the per-thread default stream calls the plain one, and one that the
# sources do not define says so and ends the process. `version` names its symbols' version, if any.
# A number in that list is the CUDA version that brought the names after it.
function(add_stand_in target file folder version)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/exports.txt)
  file(READ ${folder}/exports.txt names)
  string(REGEX MATCHALL "[A-Za-z0-9_]+" names "${names}")
  set(stubs "#include \"sim/runtime/cuda/stubs.h\"\n")
  set(variants "")
  set(since "")
  set(entry_points "")
  foreach(name IN LISTS names)
    if(name MATCHES "^[0-9]+$")
      set(since ${name})
      continue()
    endif()
    if(since)
      string(APPEND entry_points "GPUSIM_ENTRY_POINT(${name}, ${since})\n")
    endif()
    if(name MATCHES "^(.*)_pt(sz|ds)$")
      string(APPEND variants "GPUSIM_PER_THREAD(${name}, ${CMAKE_MATCH_1})\n")
    else()
      string(APPEND stubs "GPUSIM_NOT_MODELLED(${name})\n")
    endif()
  endforeach()
  if(entry_points)
    set(entry_points "GPUSIM_ENTRY_POINTS(${entry_points})\n")
  endif()
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${target})
  file(CONFIGURE OUTPUT ${generated}.cpp CONTENT "${stubs}${variants}${entry_points}")
  file(CONFIGURE OUTPUT ${generated}.map CONTENT "${version} { global: cu*; __cuda*; gpusim_*; local: *; };\n")

  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} SHARED ${sources})
  gpusim_merge_sources(${target})
  target_sources(${target} PRIVATE ${generated}.cpp)
  ship(${target} ${file})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_options(${target} PRIVATE LINKER:--version-script=${generated}.map
    LINKER:-Bsymbolic LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${generated}.map)
endfunction()

add_stand_in(gpusim_libcuda libcuda.so.1 driver "")
target_link_libraries(gpusim_libcuda PRIVATE gpusim_fat_binary ${CMAKE_DL_LIBS})
gpusim_self_contained(gpusim_libcuda)
target_link_options(gpusim_libcuda PRIVATE LINKER:--wrap=__cxa_atexit)

foreach(major 12 13)
  add_stand_in(gpusim_libcudart${major} libcudart.so.${major} runtime libcudart.so.${major})
  target_compile_definitions(gpusim_libcudart${major} PRIVATE GPUSIM_CUDA_MAJOR=${major})
  target_link_libraries(gpusim_libcudart${major} PRIVATE gpusim_libcuda)
endforeach()

add_subdirectory(blas)

# It goes into every process of the program, so it brings along no C++ library and no sanitizer.
add_library(gpusim_redirect MODULE redirect.cpp compilers/catch_jit.cpp compilers/catch_tools.cpp)
ship(gpusim_redirect redirect.so)
target_include_directories(gpusim_redirect PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(gpusim_redirect PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(gpusim_redirect PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(gpusim_redirect PRIVATE ${CMAKE_DL_LIBS})

add_executable(gpusim_adapt_tool compilers/adapt_tool.cpp compilers/linker_arguments.cpp
  compilers/nvcc_arguments.cpp compilers/words.cpp)
gpusim_merge_sources(gpusim_adapt_tool)
ship(gpusim_adapt_tool adapt-tool)
target_link_libraries(gpusim_adapt_tool PRIVATE gpusim_internals)
gpusim_self_contained(gpusim_adapt_tool)

# What each Python process under gpusim imports as it starts.
set(layer ${PROJECT_SOURCE_DIR}/python/layer)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gpusim)
file(CREATE_LINK ${layer} ${PROJECT_BINARY_DIR}/lib/gpusim/python SYMBOLIC)
if(PROJECT_IS_TOP_LEVEL)
  install(DIRECTORY ${layer}/ DESTINATION lib/gpusim/python PATTERN __pycache__ EXCLUDE)
endif()
