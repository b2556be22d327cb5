edgewise_layer(formats
  PUBLIC edgewise_calibration edgewise_mdp edgewise_planner
  PRIVATE Boost::headers ICU::uc yaml-cpp ZLIB::ZLIB ${CCTZ_LIBRARY} ${CSV_LIBRARY})
target_include_directories(edgewise_formats SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
edgewise_optimise(edgewise_formats 1)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  # These touch every cell of a large table.
  set_source_files_properties(table.cpp usage_table.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()

file(GLOB assets CONFIGURE_DEPENDS assets/*)
edgewise_embed(edgewise_formats
  ${assets} ${DYGRAPHS_DIR}/dygraph.min.js ${DYGRAPHS_DIR}/dygraph.min.css)
