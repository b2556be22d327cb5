edgewise_layer(packing PUBLIC edgewise_model Boost::headers PRIVATE hwy::hwy TBB::tbb)
edgewise_optimise(edgewise_packing 3)

# Highway includes this file once for each instruction set.
set_source_files_properties(placement/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
