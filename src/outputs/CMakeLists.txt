edgewise_layer(outputs PUBLIC edgewise_readers PRIVATE Boost::headers)
target_include_directories(edgewise_outputs SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
edgewise_optimise(edgewise_outputs 1)

file(GLOB assets CONFIGURE_DEPENDS report/assets/*)
edgewise_embed(edgewise_outputs
  ${assets} ${DYGRAPHS_DIR}/dygraph.min.js ${DYGRAPHS_DIR}/dygraph.min.css)
