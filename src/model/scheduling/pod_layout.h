#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/scheduling/fit.h"
#include "model/site.h"

namespace edgewise {

// The pods of one controller, such as a Deployment or a Job.
struct WorkloadObservation {
  std::string_view name;
  std::optional<std::size_t> tenant;
  Drain drain = Drain::surge;
  int replicas = 0;  // asked for
  bool has_hpa = false;
  int least = 0;             // that its HPA, or else an order, holds it at now
  int most = most_replicas;  // the operator's maximum
  int min_available = 0;
  bool runs_to_completion = false;
  bool rolls_with_extra_pod = false;
  bool is_rolling_out = false;
  bool is_controller = false;  // its pods are copies of edgewise
  bool was_reset = false;      // something else has overwritten the last order
  std::string_view why_hands_off;
  std::string_view refusal;  // of the last eviction
};

struct PodObservation {
  std::uint64_t id = 0;
  std::string_view name;
  std::size_t workload = 0;
  std::size_t kind = 0;
  std::optional<std::size_t> node;
  Seconds created = 0;
  bool is_ready = false;
  bool is_ending = false;
  bool is_gated = false;  // it waits for something other than a place, such as a volume
  bool is_safe_to_evict = false;
};

// Every pod, but for those that each node has of its own. Nodes are in the observation's order.
struct PodLayout {
  const Fit* fit = nullptr;
  std::vector<ServerObservation> nodes;  // with the pods of each of the fit's kinds
  std::vector<WorkloadObservation> workloads;
  std::vector<PodObservation> pods;
};

}  // namespace edgewise
