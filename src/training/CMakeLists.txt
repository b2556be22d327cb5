edgewise_layer(training PUBLIC edgewise_planner PRIVATE TBB::tbb)
