edgewise_layer(formats
  PUBLIC edgewise_calibration edgewise_mdp edgewise_planner
  PRIVATE Boost::headers ICU::uc yaml-cpp ZLIB::ZLIB ${CCTZ_LIBRARY} ${CSV_LIBRARY})
target_include_directories(edgewise_formats SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
edgewise_optimise(edgewise_formats 1)

file(GLOB assets CONFIGURE_DEPENDS assets/*)
edgewise_embed(edgewise_formats
  ${assets} ${DYGRAPHS_DIR}/dygraph.min.js ${DYGRAPHS_DIR}/dygraph.min.css)
