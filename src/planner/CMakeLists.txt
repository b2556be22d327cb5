edgewise_layer(planner PUBLIC edgewise_packing edgewise_policy PRIVATE TBB::tbb)
