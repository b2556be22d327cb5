#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/site.h"

namespace edgewise {

// Prices what pods reserve by the servers that it keeps on. It adds up each resource over the
// site. Of where a pod may run it knows only the rules that keep a tenant's own pods apart, so it
// takes microseconds and only shortlists.
class ServerPrice {
 public:
  using Peaks = std::vector<int>;  // a tenant's most pods in each slot of time
  // In each slot: of each resource, and then the pods of each tenant that keeps them apart.
  using Load = std::vector<std::vector<double>>;

  // Without `switches`, reservations cost only where the site runs out of them.
  ServerPrice(const Site& site, const History& past, bool switches);

  Peaks peaks_of(std::span<const int> replicas_by_minute) const;

  // The pods of no tenant, and the room that is kept for a rollout.
  const Load& base_load() const { return base_; }
  void add(Load& load, std::size_t tenant, const Peaks& peaks, const Resources& pod,
           int sign = 1) const;

  // Of the whole site over the past, roughly.
  double kwh_of(const Load& load) const;

 private:
  // The servers, in the order in which they bring one resource most cheaply.
  struct Supply {
    double all = 0;
    bool is_of_devices = false;  // such as GPUs, of which pods do use the last one
    std::vector<double> amounts;
    std::vector<Watts> watts;  // both are running sums

    Watts watts_for(double need) const;
  };

  // A tenant whose rules let a server have only a few of its pods.
  struct KeptApart {
    std::size_t tenant = 0;
    double pods_a_server = 1;
    std::vector<Watts> watts{0};  // of so many of its servers, the cheapest first
  };

  void add_resources(Load& load, const Peaks& peaks, const Resources& pod, int sign) const;
  void find_tenants_kept_apart(const Site& site, bool switches);
  Supply supply_of(const std::string& resource, const Site& site, bool switches) const;
  void add_work(const Site& site, const History& past);

  std::size_t minutes_a_slot_;
  std::size_t slots_;
  std::vector<std::string> resources_;
  std::vector<Supply> supplies_;
  std::vector<KeptApart> kept_apart_;
  Load base_;
  std::vector<Watts> least_watts_;  // in each slot: for `min_servers`, and for the work
  double fixed_kwh_ = 0;            // of standby, of the servers that stay on, and of the work
  Watts all_watts_ = 0;             // of all servers, idle
};

}  // namespace edgewise
