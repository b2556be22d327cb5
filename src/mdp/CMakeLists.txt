edgewise_layer(mdp PUBLIC edgewise_model PRIVATE Boost::headers hwy::hwy PkgConfig::clp TBB::tbb)
edgewise_optimise(edgewise_mdp 3)

# Highway includes this file once for each instruction set.
set_source_files_properties(solving/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
