#pragma once

#include <string>
#include <vector>

#include "outputs/report/report_page.h"
#include "training/training.h"

// What `train` prints and writes.
namespace edgewise {

// The best agent is compared with both HPAs on the held-out window. Of those that meet the SLO, the
// one with the fewest pod-hours wins, and any within 1% of it ties.
std::vector<const TrainingRow*> winning_rows(const TrainingStudy& study);
bool has_agent_won(const TrainingStudy& study);  // alone, not in a tie
std::string row_name(const TrainingRow& row);    // such as "dqn with seed 1"
std::string training_verdict(const TrainingStudy& study);
Answers training_answers(const TrainingStudy& study);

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
