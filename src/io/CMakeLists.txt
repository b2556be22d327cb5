edgewise_layer(io
  PUBLIC edgewise_model
  PRIVATE Boost::filesystem ICU::uc yaml-cpp ZLIB::ZLIB ${CCTZ_LIBRARY} ${CSV_LIBRARY})
edgewise_optimise(edgewise_io 1)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  # It reads the time of every row of a large table.
  set_source_files_properties(timestamps.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
