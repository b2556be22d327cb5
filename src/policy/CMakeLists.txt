edgewise_layer(policy
  PUBLIC edgewise_learning edgewise_world
  PRIVATE edgewise_packing Eigen3::Eigen TBB::tbb)
