# The folders of src/, lowest first. Each may use only those before it.
set(EDGEWISE_LAYERS
    model mdp learning packing world policy planner training calibration
    io readers outputs cluster survey live fleet studies cli)

# Makes the library edgewise_<layer> from every source below the calling folder. The other
# arguments go to target_link_libraries.
function(edgewise_layer layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(edgewise_${layer} STATIC ${sources})
  target_include_directories(edgewise_${layer} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(edgewise_${layer} ${ARGN})
endfunction()

# Releases are built with -O2. Numerical layers ask for 3; those that mostly read and write text
# ask for 1, which halves their build time.
function(edgewise_optimise target level)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O${level}>)
endfunction()
