#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/site.h"

namespace edgewise {

// Prices what pods reserve by the servers that it keeps on. It adds up each resource over the
// site, and knows nothing of where a pod may run, so it takes microseconds and only shortlists.
class ServerPrice {
 public:
  using Peaks = std::vector<int>;                 // a tenant's most pods in each slot of time
  using Load = std::vector<std::vector<double>>;  // of each resource, in each slot

  // Without `switches`, reservations cost only where the site runs out of them.
  ServerPrice(const Site& site, const History& past, bool switches);

  Peaks peaks_of(std::span<const int> replicas_by_minute) const;

  // The pods of no tenant, and the room that is kept for a rollout.
  const Load& base_load() const { return base_; }
  void add(Load& load, const Peaks& peaks, const Resources& pod, int sign = 1) const;

  // Of the whole site over the past, roughly.
  double kwh_of(const Load& load) const;

 private:
  // The servers, in the order in which they bring one resource most cheaply.
  struct Supply {
    double all = 0;
    std::vector<double> amounts;
    std::vector<Watts> watts;  // both are running sums

    Watts watts_for(double need) const;
  };

  Supply supply_of(const std::string& resource, const Site& site, bool switches) const;
  void add_work(const Site& site, const History& past);

  std::size_t minutes_a_slot_;
  std::size_t slots_;
  std::vector<std::string> resources_;
  std::vector<Supply> supplies_;
  Load base_;
  std::vector<Watts> least_watts_;  // in each slot: for `min_servers`, and for the work
  double fixed_kwh_ = 0;            // of standby, of the servers that stay on, and of the work
  Watts all_watts_ = 0;             // of all servers, idle
};

}  // namespace edgewise
