edgewise_layer(survey PUBLIC edgewise_cluster PRIVATE Boost::headers OpenSSL::Crypto yaml-cpp)
edgewise_optimise(edgewise_survey 1)
edgewise_embed(edgewise_survey ${CMAKE_CURRENT_SOURCE_DIR}/draft/example.yaml)
