#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "model/site.h"
#include "readers/site/demand_fields.h"

namespace edgewise {

// One item of a site file's `workloads`.
struct WorkloadGroup {
  std::string name;
  DemandSource span;  // its times, so that it bounds the history as a tenant's demand does
  std::vector<Workload> workloads;
};

// Nothing if any is faulty.
std::optional<std::vector<WorkloadGroup>> read_workload_groups(const Field& field,
                                                               const std::filesystem::path& folder,
                                                               Scenario& scenario);

// `spans` are the groups' own, once their starts are aligned. A name that several groups have
// becomes GROUP/NAME.
std::vector<Workload> join_workload_groups(std::vector<WorkloadGroup> groups,
                                           std::span<const DemandSource> spans);

}  // namespace edgewise
