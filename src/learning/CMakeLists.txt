edgewise_layer(learning PUBLIC edgewise_model Boost::headers PRIVATE Eigen3::Eigen hwy::hwy)

# Highway includes this file once for each instruction set.
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
