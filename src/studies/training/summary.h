#pragma once

#include "training/training.h"

namespace edgewise {

// `summary.json` of `train`, which is also what --json prints.
Json training_to_json(const Scenario& scenario, const TrainingStudy& study);

// Those that the run's algorithm uses.
Json hyperparameters_to_json(const TrainingSpec& spec);

}  // namespace edgewise
