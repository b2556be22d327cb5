edgewise_layer(survey PUBLIC edgewise_cluster PRIVATE Boost::headers OpenSSL::Crypto)
edgewise_optimise(edgewise_survey 1)
