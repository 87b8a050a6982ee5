# Installs BUILD into a fresh prefix under WORK, and uses it from other projects. Run with cmake -P.
function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(configure ${CMAKE_COMMAND} -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER}
  -DCMAKE_PREFIX_PATH=${WORK}/prefix)

file(REMOVE_RECURSE ${WORK})
# Naming the component spares the manifest of a real installation. Moving the prefix shows that
# nothing in it names its own path.
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/first --component Unspecified)
file(RENAME ${WORK}/first ${WORK}/prefix)

run(${configure} -S ${SOURCE}/examples/sub_group_port -B ${WORK}/port "-DCMAKE_CXX_FLAGS=${FLAGS}")
run(${CMAKE_COMMAND} --build ${WORK}/port)
run(${CMAKE_CTEST_COMMAND} --test-dir ${WORK}/port --output-on-failure --no-tests=error)

run(${configure} -S ${CMAKE_CURRENT_LIST_DIR}/layout_only -B ${WORK}/layout_only)
file(REMOVE_RECURSE ${WORK})
