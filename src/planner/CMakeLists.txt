edgewise_layer(planner PUBLIC edgewise_policy PRIVATE TBB::tbb)
