edgewise_layer(world PUBLIC edgewise_model Boost::headers)
edgewise_optimise(edgewise_world 3)
