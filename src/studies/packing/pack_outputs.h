#pragma once

#include <optional>
#include <string>
#include <vector>

#include "outputs/command_outputs.h"
#include "outputs/report/report_page.h"
#include "packing/placement/study.h"

namespace edgewise::packing {

struct PackResults {
  std::string name;
  std::vector<std::string> workloads;
  std::vector<std::string> resources;  // their names
  std::string time_zone;
  double coverage = 1;
  SplitLoads loads;
  int lower_bound = 0;
  std::optional<double> target;  // the most overload allowed
  double usual_target = 0;       // `target`, or its default: what methods are compared at
  Trial chosen;
  std::optional<Placement> before;  // the placement that --from gave
  std::vector<Trial> sweep;         // TDACP at each threshold
  std::vector<Trial> every_method;
  std::vector<std::string> misses;  // why the exit status is 3
  std::vector<std::string> remarks;
};

TextTable trials_table(const std::vector<Trial>& trials);
std::string pack_verdict(const PackResults& results);

// The methods in `every_method` that keep within the overload target on the fewest servers.
std::vector<const Trial*> winning_trials(const PackResults& results);
bool keeps_target(const Trial& trial, const PackResults& results);
std::string winner_sentence(const PackResults& results);
Answers pack_answers(const PackResults& results);

ReportPage pack_report(const PackResults& results);

CommandOutputs pack_outputs(const PackResults& results);

// For workloads that no server holds.
std::string oversized_json(const std::vector<std::string>& names);

}  // namespace edgewise::packing
