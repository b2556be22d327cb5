edgewise_layer(readers
  PUBLIC edgewise_calibration edgewise_io
  PRIVATE Boost::headers simdjson::simdjson ${CSV_LIBRARY})
edgewise_optimise(edgewise_readers 1)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  # These touch every cell of a large table, or every line of a log.
  set_source_files_properties(
    table/table.cpp table/number_column.cpp table/time_column.cpp table/time_grid.cpp
    usage/usage_table.cpp log/text_line.cpp log/json_line.cpp log/log_clock.cpp
    demand/access_log.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
