edgewise_layer(packing PUBLIC edgewise_model PRIVATE Boost::headers)
