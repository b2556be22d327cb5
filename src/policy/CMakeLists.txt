edgewise_layer(policy PUBLIC edgewise_learning edgewise_world PRIVATE TBB::tbb)
