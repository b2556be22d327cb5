#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/output_folder.h"
#include "outputs/report/report_page.h"
#include "packing/placement/study.h"

namespace edgewise::packing {

struct PackResults {
  std::string name;
  std::vector<std::string> workloads;
  std::vector<std::string> resources;  // their names
  double coverage = 1;
  SplitLoads loads;
  int lower_bound = 0;
  std::optional<double> target;  // of overload
  Trial chosen;
  std::optional<Placement> before;  // that was improved
  std::vector<Trial> sweep;         // of TDACP's threshold
  std::vector<Trial> rivals;
  std::vector<std::string> misses;  // why the exit status is 3
  std::vector<std::string> remarks;
};

TextTable trials_table(const std::vector<Trial>& trials);
std::string pack_verdict(const PackResults& results);

std::string pack_text(const PackResults& results);
std::string pack_json(const PackResults& results);
OutputFiles pack_outputs(const PackResults& results);

// For workloads that no server holds.
std::string oversized_json(const std::vector<std::string>& names);

}  // namespace edgewise::packing
