cmake_minimum_required(VERSION 3.25)
project(edgewise VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# Fused multiply-adds would change the HPA's rounding, and the bytes from one CPU to the next.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wfloat-conversion
                    -Wno-missing-field-initializers -Wno-overlength-strings)

option(EDGEWISE_TESTS "Build the tests" ON)
option(EDGEWISE_BENCHMARKS "With the tests, also build the benchmarks" ON)

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)
include(cmake/embed.cmake)

foreach(layer IN LISTS EDGEWISE_LAYERS)
  add_subdirectory(src/${layer})
endforeach()

include(cmake/release.cmake)

if(EDGEWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(EDGEWISE_TESTS AND EDGEWISE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
