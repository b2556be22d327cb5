edgewise_layer(world PUBLIC edgewise_model Boost::headers)
