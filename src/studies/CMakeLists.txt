edgewise_layer(studies
  PUBLIC edgewise_mdp edgewise_outputs edgewise_training
  PRIVATE ZLIB::ZLIB)
edgewise_optimise(edgewise_studies 1)
