#pragma once

#include <vector>

#include "planner/bound/needs.h"
#include "planner/bound/server_counts.h"

namespace edgewise {

// A site as the bound sees it: in each minute, a choice of how many servers of each kind are on.
// Any replay that keeps the site's rules is such a schedule, and draws at least what it costs here.
// A server counts as on in each minute in which it could hold a pod at any time.
//
// All power is above standby, and above `least_per_core` for the work that is done.
struct Relaxation {
  struct Kind : ServerCounts::Kind {
    double cycle_joules = 0;  // of a boot and a shutdown
  };
  // The cores that cost at most so much.
  struct Tier {
    Watts extra_per_core = 0;
    std::vector<double> cores;  // by state
  };
  struct Limit {
    ServerNeed need;
    std::vector<double> capacity;  // by state
  };

  Relaxation(const Site& site, const History& history, const Window& window, double deviations);

  DueWork work;
  std::vector<Kind> kinds;
  std::vector<Watts> idle;    // by state; `never` if the state cannot hold the least pods
  std::vector<Tier> tiers;    // the cheapest first
  std::vector<Limit> limits;  // that some state falls short of in some minute
  double most_boots = 0;

  Watts least_per_core = 0;  // at speed 1
  Watts least_idle = 0;      // of any state
  double edge_joules = 0;    // by which a schedule may be overcharged at the window's two ends
};

}  // namespace edgewise
