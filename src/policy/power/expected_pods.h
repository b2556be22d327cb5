#pragma once

#include <span>
#include <vector>

#include "model/observation.h"
#include "model/site.h"

namespace edgewise {

// Finds room for the pods that the site's other workloads are expected to have. The controller
// cannot tell whose the pods of no tenant are, so all that those reserve is taken to be expected
// pods that are there already.
class ExpectedPods {
 public:
  explicit ExpectedPods(const Site& site);

  void observe(const Observation& observation);
  void expect(std::vector<int> pods);  // of each workload; empty for none
  bool any() const { return !pods_.empty(); }
  double cores() const { return cores_; }  // that they use

  // Reserves room on the servers that are `used` for the pods that are not on those yet. Tenants'
  // spare pods give way to them.
  void reserve(std::span<const std::size_t> used, std::span<ServerObservation> servers);
  void release(std::span<ServerObservation> servers);  // undoes that

  // These two are of the last `reserve`.
  bool lack_room() const { return !without_room_.empty(); }
  bool would_use(std::size_t server) const;

 private:
  struct Workload {
    Resources pod;
    std::vector<bool> is_open;  // for each server
  };

  Resources held_by_spare_pods(const ServerObservation& server) const;

  const Site* site_;
  std::vector<Workload> workloads_;
  std::vector<std::size_t> largest_first_;
  std::vector<Resources> present_;  // on each server: what pods of no tenant reserve
  std::vector<std::size_t> tenants_with_spare_pods_;
  std::vector<int> pods_;
  double cores_ = 0;
  std::vector<std::pair<std::size_t, std::size_t>> reserved_;  // a pod's workload and server
  std::vector<std::size_t> without_room_;                      // workloads
};

}  // namespace edgewise
