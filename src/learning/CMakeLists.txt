edgewise_layer(learning PUBLIC edgewise_model Boost::headers PRIVATE Eigen3::Eigen hwy::hwy)
edgewise_optimise(edgewise_learning 3)

# Highway includes this file once for each instruction set.
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
