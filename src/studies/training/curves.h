#pragma once

#include <string>
#include <vector>

#include "outputs/report/report_page.h"
#include "training/training.h"

namespace edgewise {

// `training.csv`: a row for each point of each run's learning curve.
std::string training_csv(const TrainingStudy& study);

// For each algorithm, its curves as the mean over seeds with a 95% interval.
std::vector<ReportSection> learning_curve_sections(const TrainingStudy& study);

}  // namespace edgewise
