# cmake -DROOT=<folder of layers> -P check_layers.cmake
# Fails on an include of a later layer, or one that hides its layer behind a relative path.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/layers.cmake)

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/*.h ${ROOT}/*.cpp)
if(NOT files)
  message(FATAL_ERROR "no sources under ${ROOT}")
endif()

foreach(file IN LISTS files)
  string(REGEX MATCH "^[^/]+" layer ${file})
  list(FIND EDGEWISE_LAYERS ${layer} rank)
  if(rank EQUAL -1)
    message(SEND_ERROR "${file}: in no layer; add its folder to cmake/layers.cmake")
  endif()

  file(STRINGS ${ROOT}/${file} includes REGEX "^[ \t]*#[ \t]*include")
  foreach(line IN LISTS includes)
    if(line MATCHES "\\.\\./")
      message(SEND_ERROR "${file}: write includes from the layer's name on: ${line}")
    elseif(line MATCHES "[\"<]([^/\">]+)/")
      list(FIND EDGEWISE_LAYERS ${CMAKE_MATCH_1} used)
      if(used GREATER rank)
        message(SEND_ERROR "${layer} may not use ${CMAKE_MATCH_1}: ${file}: ${line}")
      endif()
    endif()
  endforeach()
endforeach()
