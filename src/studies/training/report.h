#pragma once

#include <string>

#include "outputs/report/report_page.h"
#include "training/training.h"

namespace edgewise {

// What `train` prints, and its report.
std::string training_text(const Scenario& scenario, const TrainingStudy& study);
ReportPage training_report(const Scenario& scenario, const TrainingStudy& study);

}  // namespace edgewise
