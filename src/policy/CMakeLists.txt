edgewise_layer(policy PUBLIC edgewise_world PRIVATE TBB::tbb)
