#include "planner/evaluate/lower_bound.h"

#include <algorithm>
#include <cmath>

#include "model/scheduling/site_fit.h"
#include "planner/bound/power_floor.h"
#include "planner/bound/price_search.h"
#include "planner/bound/standing_rules.h"

namespace edgewise {
namespace {

// Unscaled workloads run where they were placed, whatever the policy.
double hosted_joules(const Site& site, const History& history, const Window& window) {
  double joules = 0;
  for (const auto& [index, cores] : history.hosted_cores) {
    const Server& server = site.servers[index];
    const double most_cores = to_cores(server.all_cpu() - server.overhead.cpu);
    const Watts per_core = power_floor_of(server).least_per_core();
    for (std::size_t at = cores.interval_at(window.start);
         at < cores.intervals() && cores.start_of(at) < window.end; ++at) {
      const Seconds length_s =
          std::min(window.end, cores.start_of(at + 1)) - std::max(window.start, cores.start_of(at));
      joules += per_core * std::min(cores.rate(at), most_cores) * std::max(0.0, length_s);
    }
  }
  return joules;
}

// A pod burns as many cores on a fast server as on a slow one.
Watts least_idle_burn(const Site& site, const History& history) {
  std::vector<Watts> per_core;
  per_core.reserve(site.servers.size());
  for (const Server& server : site.servers) {
    per_core.push_back(power_floor_of(server).least_per_core());
  }
  Watts watts = 0;
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    Watts least = never;
    for (std::size_t server = 0; server < site.servers.size(); ++server) {
      least = is_open_to(tenant, site.servers[server]) ? std::min(least, per_core[server]) : least;
    }
    if (least != never) {
      watts += least * least_pods(site, history, index) * to_cores(tenant.service.idle_cpu);
    }
  }
  return watts;
}

double least_servers_joules(const Relaxation& relaxation, Seconds length_s) {
  const Seconds left_over_s = std::fmod(length_s, minute_s);
  const double scheduled = least_schedule_joules(relaxation) - relaxation.edge_joules +
                           relaxation.least_idle * left_over_s;
  // A schedule undercharges servers that boot in seconds, even if they never go off.
  return std::max(scheduled, relaxation.least_idle * length_s);
}

}  // namespace

EnergyBound energy_bound(const Site& site, const History& history, const Window& window,
                         double deviations) {
  const Seconds length_s = window.end - window.start;
  const Relaxation relaxation(site, history, window, deviations);
  EnergyBound bound{.hosted_joules = hosted_joules(site, history, window),
                    .pods_joules = least_idle_burn(site, history) * length_s,
                    .work_joules = relaxation.least_per_core * relaxation.work.least_done_s(),
                    .servers_joules = least_servers_joules(relaxation, length_s),
                    .least_per_core = relaxation.least_per_core};
  double at_peak_joules = 0;
  for (const Server& server : site.servers) {
    bound.standby_joules += server.power.standby * length_s;
    at_peak_joules += server.power.peak * length_s;
  }
  // Work beyond the whole site cannot be done, and so costs nothing.
  const double beyond_joules = bound.kwh() * joules_per_kwh - at_peak_joules;
  bound.work_joules -= std::clamp(beyond_joules, 0.0, bound.work_joules);
  return bound;
}

}  // namespace edgewise
