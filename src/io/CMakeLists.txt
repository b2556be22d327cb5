edgewise_layer(io
  PUBLIC edgewise_model
  PRIVATE Boost::filesystem ICU::uc yaml-cpp ZLIB::ZLIB ${CCTZ_LIBRARY} ${CSV_LIBRARY})
edgewise_optimise(edgewise_io 1)
