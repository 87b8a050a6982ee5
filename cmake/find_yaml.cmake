# libyaml has no CMake package. This file is installed too, so that users link their own copy.
find_library(GPUSIM_YAML_LIBRARY NAMES libyaml.a yaml)
if(GPUSIM_YAML_LIBRARY AND NOT TARGET gpusim::yaml)
  add_library(gpusim::yaml UNKNOWN IMPORTED)
  set_target_properties(gpusim::yaml PROPERTIES IMPORTED_LOCATION ${GPUSIM_YAML_LIBRARY})
endif()
