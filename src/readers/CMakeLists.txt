edgewise_layer(readers
  PUBLIC edgewise_calibration edgewise_io
  PRIVATE Boost::headers ${CSV_LIBRARY})
edgewise_optimise(edgewise_readers 1)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  # These touch every cell of a large table.
  set_source_files_properties(table/table.cpp usage/usage_table.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
