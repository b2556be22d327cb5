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
