edgewise_layer(cluster
  PUBLIC edgewise_outputs
  PRIVATE Boost::headers CURL::libcurl simdjson::simdjson yaml-cpp)
edgewise_optimise(edgewise_cluster 1)
