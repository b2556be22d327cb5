#pragma once

#include "formats/output_folder.h"
#include "planner/evaluation.h"

namespace edgewise {

// `events/`: one run, its warm-up included, in seconds from the start of the history.
OutputFiles event_files(const Site& site, const Result& result);

}  // namespace edgewise
