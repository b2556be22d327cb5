#pragma once

#include "model/site.h"

namespace edgewise {

// No policy that keeps the site's rules and meets the SLOs can use less over the window, whatever
// it knows of the demand to come. docs/reference/model.md says what is counted and what is assumed.
struct EnergyBound {
  double standby_joules = 0;  // of every server, all the time; the other parts are above that
  double hosted_joules = 0;   // the CPU of unscaled workloads
  double pods_joules = 0;     // the idle burn of the minimum replicas
  double work_joules = 0;     // the requests that may not be lost, at `least_per_core`
  double servers_joules = 0;  // being on, booting, and cores that cost more than that
  Watts least_per_core = 0;   // at speed 1

  double kwh() const {
    return (standby_joules + hosted_joules + pods_joules + work_joules + servers_joules) /
           joules_per_kwh;
  }
};

// So that a lucky replay stays above it too, the total work is taken as so many standard
// `deviations` below its mean, and the misses allowed as so many above.
EnergyBound energy_bound(const Site& site, const History& history, const Window& window,
                         double deviations = 4);

inline double lower_bound_kwh(const Site& site, const History& history, const Window& window,
                              double deviations = 4) {
  return energy_bound(site, history, window, deviations).kwh();
}

}  // namespace edgewise
