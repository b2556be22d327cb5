edgewise_layer(model PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE Boost::headers ${CCTZ_LIBRARY})
