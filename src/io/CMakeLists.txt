edgewise_layer(io
  PUBLIC edgewise_model
  PRIVATE Boost::headers ICU::uc yaml-cpp ZLIB::ZLIB ${CCTZ_LIBRARY} ${CSV_LIBRARY})
edgewise_optimise(edgewise_io 1)
