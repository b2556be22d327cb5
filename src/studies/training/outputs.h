#pragma once

#include <string>
#include <vector>

#include "outputs/report/report_page.h"
#include "training/training.h"

// What `train` prints and writes.
namespace edgewise {

std::string training_text(const Scenario& scenario, const TrainingStudy& study);
ReportPage training_report(const Scenario& scenario, const TrainingStudy& study);

// `summary.json`, which is also what --json prints.
Json training_to_json(const Scenario& scenario, const TrainingStudy& study);
// The hyperparameters that the run's algorithm uses.
Json hyperparameters_to_json(const TrainingSpec& spec);

// `training.csv`: a row for each point of each run's learning curve.
std::string training_csv(const TrainingStudy& study);
// For each algorithm, its curves as the mean over seeds with a 95% interval.
std::vector<ReportSection> learning_curve_sections(const TrainingStudy& study);

}  // namespace edgewise
