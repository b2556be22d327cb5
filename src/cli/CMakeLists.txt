file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(edgewise ${sources})
target_link_libraries(edgewise
  PRIVATE edgewise_fleet edgewise_live edgewise_studies edgewise_survey CLI11::CLI11 TBB::tbb)
target_compile_definitions(edgewise PRIVATE EDGEWISE_VERSION="${PROJECT_VERSION}")
set_target_properties(edgewise PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
edgewise_optimise(edgewise 1)
