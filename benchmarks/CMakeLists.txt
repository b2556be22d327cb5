find_package(benchmark REQUIRED)

# A program for each speed/<name>_benchmark.cpp. Any of them may read the product's files.
file(GLOB sources CONFIGURE_DEPENDS speed/*_benchmark.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE edgewise_studies benchmark::benchmark)
endforeach()

add_executable(faults faults/faults.cpp)
target_link_libraries(faults PRIVATE fault_runs CLI11::CLI11)

target_link_libraries(mdp_benchmark PRIVATE Eigen3::Eigen)
target_compile_definitions(mdp_benchmark PRIVATE EDGEWISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# truth/cgroups/machine.py builds the guest's own static copy. This target is here to be linted.
file(GLOB guest_sources CONFIGURE_DEPENDS truth/cgroups/guest/*.cpp)
add_library(cgroups_guest OBJECT EXCLUDE_FROM_ALL ${guest_sources})
target_include_directories(cgroups_guest PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cgroups_guest PRIVATE Boost::headers nlohmann_json::nlohmann_json)
