edgewise_layer(live
  PUBLIC edgewise_cluster
  PRIVATE yaml-cpp ZLIB::ZLIB ${CIVETWEB_LIBRARY} ${PROMETHEUS_LIBRARY})
