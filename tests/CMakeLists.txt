find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
# Debian's own, which has the modules that scripts/packages.sh installs.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
include(GoogleTest)

add_custom_target(unit_tests)

function(edgewise_test_program name layer)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE EDGEWISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests spend their time in the libraries; optimising the tests themselves only slows the build.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name}
    PRIVATE edgewise_${layer} GTest::gmock GTest::gtest_main rapidcheck rapidcheck_gtest)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS unit ENVIRONMENT RC_PARAMS=seed=1)
  add_dependencies(unit_tests ${name})
endfunction()

foreach(layer IN LISTS EDGEWISE_LAYERS)
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*_test.cpp)
  if(sources)
    edgewise_test_program(${layer}_tests ${layer} ${sources})
  endif()
endforeach()
edgewise_test_program(hpa_conformance world unit/world/hpa_conformance.cpp)
target_link_libraries(learning_tests PRIVATE hwy::hwy)

# Runs the controller on the simulated cluster that fails. The benchmark `faults` uses it too.
add_library(fault_runs STATIC support/faults/fault_run.cpp support/faults/random_scenario.cpp)
target_include_directories(fault_runs PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fault_runs PUBLIC edgewise_policy)
target_link_libraries(planner_tests PRIVATE fault_runs)

# The model's side of the comparison with the real scheduler.
add_executable(places control_plane/places.cpp)
target_compile_options(places PRIVATE -O0)
target_link_libraries(places PRIVATE edgewise_cluster)

# Always compiled, so that it keeps up with the readers. Only Clang can link it.
add_library(readers_fuzz_target OBJECT fuzz/readers_fuzzer.cpp)
target_compile_options(readers_fuzz_target PRIVATE -O0)
target_link_libraries(readers_fuzz_target PUBLIC edgewise_outputs)
if(EDGEWISE_FUZZ)
  add_executable(readers_fuzzer)
  target_link_libraries(readers_fuzzer PRIVATE readers_fuzz_target -fsanitize=fuzzer)
endif()

# Each runs the built program as a user would.
file(GLOB scripts CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME e2e.${name} COMMAND ${PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(e2e.${name} PROPERTIES LABELS e2e ENVIRONMENT EDGEWISE=$<TARGET_FILE:edgewise>)
endforeach()

# Each needs Kubernetes' programs, which `scripts/test --cluster` installs.
file(GLOB scripts CONFIGURE_DEPENDS control_plane/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME cluster.${name} COMMAND ${PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/control_plane)
  set(environment EDGEWISE=$<TARGET_FILE:edgewise> PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/e2e
                  EDGEWISE_CLUSTER_TOOLS=${PROJECT_SOURCE_DIR}/build/kubernetes/bin)
  set_tests_properties(cluster.${name} PROPERTIES LABELS cluster ENVIRONMENT "${environment}")
endforeach()

# The longest start first.
set_tests_properties(cluster.test_run_power cluster.test_apply cluster.test_round_trip
                     cluster.test_run_faults cluster.test_run_absent cluster.test_run_scale
                     cluster.test_chart_release e2e.test_methods PROPERTIES COST 1000)

set(check_layers -P ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake)
add_test(NAME layers.includes_follow_the_order
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src ${check_layers})
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/wrong_layers/world/world.h "#include \"policy/plan.h\"\n")
add_test(NAME layers.a_wrong_include_is_caught
         COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_BINARY_DIR}/wrong_layers ${check_layers})
set_tests_properties(layers.a_wrong_include_is_caught
                     PROPERTIES PASS_REGULAR_EXPRESSION "world may not use policy")
