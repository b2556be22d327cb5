find_package(Eigen3 REQUIRED)
edgewise_layer(policy PUBLIC edgewise_world PRIVATE edgewise_packing Eigen3::Eigen TBB::tbb)
