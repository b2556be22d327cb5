edgewise_layer(survey PUBLIC edgewise_cluster PRIVATE Boost::headers)
edgewise_optimise(edgewise_survey 1)
