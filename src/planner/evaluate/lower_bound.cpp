// The bound relaxes the problem in three ways, each of which can only lower it. When k servers are
// on, they have the cores of the k largest and the idle power of the k most frugal. All work runs
// at the lowest watts per core. And any tenant's requests may be dropped, up to the sum of what the
// SLOs allow: dropping half of what would free a server counts as saving half of its energy.
#include "planner/evaluate/lower_bound.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "model/power.h"

namespace edgewise {
namespace {

// For 0, 1, 2, ... servers on.
struct BestServers {
  std::vector<double> cores{0};
  std::vector<Watts> above_standby{0};
};

BestServers best_servers(const Site& site) {
  BestServers best;
  for (const Server& server : site.servers) {
    best.cores.push_back(to_cores(server.all_cpu() - server.overhead.cpu) * server.speed);
    best.above_standby.push_back(watts_saved_when_off(server));
  }
  std::sort(best.cores.begin() + 1, best.cores.end(), std::greater{});
  std::ranges::sort(best.above_standby);
  std::partial_sum(best.cores.begin(), best.cores.end(), best.cores.begin());
  std::partial_sum(best.above_standby.begin(), best.above_standby.end(),
                   best.above_standby.begin());
  return best;
}

// Dropping this much work in some minute lets one more server be off in it.
struct Saving {
  Seconds cpu_s;
  double joules;
};

double most_joules_saved(std::vector<Saving> savings, Seconds droppable_cpu_s) {
  std::ranges::stable_sort(savings, std::greater{},
                           [](const Saving& saving) { return saving.joules / saving.cpu_s; });
  double joules = 0;
  for (const Saving& saving : savings) {
    const Seconds dropped = std::min(saving.cpu_s, droppable_cpu_s);
    joules += saving.joules * dropped / saving.cpu_s;
    droppable_cpu_s -= dropped;
  }
  return joules;
}

// Requests in a gap are not scored, so no SLO needs them served.
double scored_requests(const Demand& demand, Seconds from, Seconds to) {
  double requests = 0;
  for (std::size_t at = demand.interval_at(from);
       at < demand.intervals() && demand.start_of(at) < to; ++at) {
    const Seconds overlap_s =
        std::min(to, demand.start_of(at + 1)) - std::max(from, demand.start_of(at));
    requests += demand.is_known(at) ? demand.rate(at) * overlap_s : 0;
  }
  return requests;
}

// Unscaled workloads run where they were placed, whatever the policy.
double hosted_joules(const Site& site, const History& history, const Window& window) {
  double joules = 0;
  for (const auto& [index, cores] : history.hosted_cores) {
    const Server& server = site.servers[index];
    const double most_cores = to_cores(server.all_cpu() - server.overhead.cpu);
    for (std::size_t at = cores.interval_at(window.start);
         at < cores.intervals() && cores.start_of(at) < window.end; ++at) {
      const Seconds length_s =
          std::min(window.end, cores.start_of(at + 1)) - std::max(window.start, cores.start_of(at));
      joules += least_watts_per_core(server) * std::min(cores.rate(at), most_cores) *
                std::max(0.0, length_s);
    }
  }
  return joules;
}

}  // namespace

double lower_bound_kwh(const Site& site, const History& history, const Window& window,
                       double deviations) {
  const BestServers best = best_servers(site);
  Watts standby = 0;
  Watts per_core = never;
  for (const Server& server : site.servers) {
    standby += server.power.standby;
    per_core = std::min(per_core, least_watts_per_core(server) / server.speed);
  }

  const auto fewest = static_cast<std::size_t>(std::max<std::ptrdiff_t>(
      site.min_servers, std::ranges::count_if(site.servers, &Server::keep_on)));
  double joules = 0;
  Seconds droppable_cpu_s = 0;
  double cpu_variance = 0;
  std::vector<Saving> savings;
  for (std::size_t minute = 0; window.start + minute_s * static_cast<double>(minute) < window.end;
       ++minute) {
    const Seconds from = window.start + minute_s * static_cast<double>(minute);
    const Seconds length_s = std::min(minute_s, window.end - from);
    Seconds cpu_s = 0;
    for (std::size_t index = 0; index < site.tenants.size(); ++index) {
      const Tenant& tenant = site.tenants[index];
      const Seconds work_s = scored_requests(history.demand[index], from, from + length_s) *
                             tenant.service.cpu_per_request_s;
      cpu_s += work_s;
      // A Poisson sum of n CPU times has variance n * E[time^2].
      cpu_variance +=
          work_s * tenant.service.cpu_per_request_s * (1 + std::pow(tenant.service.cv, 2));
      droppable_cpu_s += work_s * std::min(tenant.slo.loss, 1 - tenant.slo.within);
    }
    // Work beyond the whole site cannot be done, and so costs nothing.
    cpu_s = std::min(cpu_s, best.cores.back() * length_s);
    std::size_t on = fewest;
    while (best.cores[on] * length_s < cpu_s) {
      const Seconds its_cpu_s =
          std::min(cpu_s, best.cores[on + 1] * length_s) - best.cores[on] * length_s;
      savings.push_back(
          {its_cpu_s, (best.above_standby[on + 1] - best.above_standby[on]) * length_s});
      ++on;
    }
    joules += (standby + best.above_standby[on]) * length_s + per_core * cpu_s;
  }
  joules -= per_core * (droppable_cpu_s + deviations * std::sqrt(cpu_variance));
  joules -= most_joules_saved(std::move(savings), droppable_cpu_s);
  const double with_no_work = (standby + best.above_standby[fewest]) * (window.end - window.start);
  return (std::max(joules, with_no_work) + hosted_joules(site, history, window)) / joules_per_kwh;
}

}  // namespace edgewise
