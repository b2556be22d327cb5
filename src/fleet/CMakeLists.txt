edgewise_layer(fleet PUBLIC edgewise_cluster PRIVATE Boost::headers)
edgewise_optimise(edgewise_fleet 1)
