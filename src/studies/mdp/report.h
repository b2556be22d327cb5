#pragma once

#include "io/output_folder.h"
#include "mdp/study.h"

namespace edgewise {

// summary.json, report.html, and a CSV file for each policy that `results` has kept.
OutputFiles mdp_outputs(const mdp::Results& results, const std::string& model_name);

}  // namespace edgewise
