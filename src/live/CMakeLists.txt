edgewise_layer(live
  PUBLIC edgewise_cluster
  PRIVATE Boost::headers yaml-cpp ZLIB::ZLIB ${CIVETWEB_CPP_LIBRARY} ${CIVETWEB_LIBRARY}
          ${PROMETHEUS_LIBRARY})
