edgewise_layer(world PUBLIC edgewise_model Boost::headers PRIVATE Eigen3::Eigen)
edgewise_optimise(edgewise_world 3)
