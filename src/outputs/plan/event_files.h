#pragma once

#include "io/output_folder.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// `events/`: one run, its warm-up included, in seconds from the start of the history.
OutputFiles event_files(const Site& site, const Result& result);

}  // namespace edgewise
