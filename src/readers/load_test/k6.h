#pragma once

#include <string>
#include <vector>

#include "calibration/load_test.h"
#include "io/text_file.h"
#include "readers/table/table_layout.h"

namespace edgewise {

// Gathers the totals of consecutive seconds into a few slices.
LoadStage stage_of_seconds(const std::vector<LoadSlice>& seconds);

// The output of `k6 run --out csv` and of `--out json`. A `name` keeps only the requests that have
// a tag of that value. Both throw ValueError or InputError.
std::vector<LoadStage> stages_from_k6_table(TableLayout layout, const std::string& name);
std::vector<LoadStage> stages_from_k6_json(TextStream& stream, const std::string& name);

}  // namespace edgewise
