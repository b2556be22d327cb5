#pragma once

#include <optional>
#include <vector>

#include "planner/evaluate/server_reasons.h"

namespace edgewise {

// What the pods and the requests of one minute of a replay still need, as servers are added.
class UnmetNeeds {
 public:
  struct Need {
    WhyOn why;
    std::map<std::size_t, double> shares;  // how much each workload has to do with it
  };

  UnmetNeeds(const Scenario& scenario, const Policy& policy, const Recording& recording);

  // The tenants with the plan's CPU requests, and then the other workloads.
  const std::vector<Tenant>& workloads() const { return site_.tenants; }

  void begin(std::size_t minute);               // of the recording, with no server yet
  std::optional<Need> add(std::size_t server);  // the first that it helps to meet

 private:
  struct Workload {
    int least = 0;
    std::optional<double> pod_rate;  // if it has spare pods, which keep no server on
    std::vector<bool> may_run;       // on each server

    // These are of the present minute.
    int pods = 0;
    double cores = 0;  // at speed 1
    int hosts = 0;
  };
  // Pods are packed by first fit, those with the most memory first.
  struct Packing {
    std::vector<int> unplaced;
    std::vector<std::pair<std::size_t, Resources>> reserved;  // on each server so far
  };

  std::optional<Need> add_host(std::size_t server);
  std::optional<Need> add_cores(std::size_t server);
  std::optional<WhyOn> pack(std::size_t server, Packing& packing) const;
  std::optional<Need> need_for_a_rollout(std::size_t server) const;
  WhyOn what_was_full(std::size_t workload, const Packing& packing) const;
  Need need_for_room(WhyOn lacking, bool of_minimum) const;

  Site site_;
  const Recording* recording_;
  std::size_t first_minute_;
  std::vector<int> min_servers_;  // from that minute on
  std::vector<Workload> workloads_;
  std::vector<std::size_t> by_memory_;

  std::size_t minute_ = 0;
  int servers_ = 0;
  int empty_servers_ = 0;  // of those, which no pod and no request needs
  double cores_lacking_ = 0;
  Packing least_;
  Packing all_;
};

}  // namespace edgewise
