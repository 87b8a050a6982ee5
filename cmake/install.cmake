# The package that find_package(gpusim) finds.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpusim)

# Each has a file of its own, so that a user needs only the libraries of those that they use.
function(install_as name target)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT gpusim-${name} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT gpusim-${name} NAMESPACE gpusim:: DESTINATION ${package_folder}
    FILE ${name}_targets.cmake)
endfunction()

install_as(layout gpusim_layout)
install_as(testing gpusim_testing)
install_as(gpusim gpusim_sim)
install_as(cli gpusim)
if(TARGET gpusim-hwcheck)
  install(TARGETS gpusim-hwcheck OPTIONAL)
endif()
install(DIRECTORY include/gpusim TYPE INCLUDE)

configure_file(cmake/gpusim-config.cmake.in gpusim-config.cmake @ONLY)
write_basic_package_version_file(gpusim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/find_yaml.cmake ${PROJECT_BINARY_DIR}/gpusim-config.cmake
  ${PROJECT_BINARY_DIR}/gpusim-config-version.cmake DESTINATION ${package_folder})
