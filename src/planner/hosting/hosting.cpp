#include "planner/hosting/hosting.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/errors.h"
#include "model/spelling.h"
#include "packing/placement/loads.h"
#include "planner/hosting/usage.h"

namespace edgewise {
namespace {

// The fitted part is bridged first, so that none of its gaps takes a later value.
packing::Usage cores_without_gaps(const Scenario& scenario) {
  packing::Usage cores = workload_cores(scenario);
  const std::size_t fitted = fitted_samples(scenario, cores).size();
  for (std::size_t workload = 0; workload < cores.workloads(); ++workload) {
    packing::bridge_gaps(cores.of(workload).first(fitted));
    packing::bridge_gaps(cores.of(workload));
    if (std::isnan(cores.of(workload).front())) {
      throw InputError(fmt::format(
          "workloads: '{}' has no CPU value in the site's history; fill it in, or remove it",
          excerpt(cores.names[workload])));
    }
  }
  return cores;
}

// Demand takes counts in each interval, which for CPU are core-seconds.
Series core_seconds_of(const Host& host, const packing::Usage& cores) {
  Series series{.start = cores.start, .interval_s = cores.interval_s};
  series.values.assign(cores.samples, 0.0);
  for (const std::size_t workload : host.workloads) {
    const std::span<const float> used = cores.of(workload, cores.whole());
    for (std::size_t sample = 0; sample < cores.samples; ++sample) {
      *series.values[sample] += used[sample] * cores.interval_s;
    }
  }
  return series;
}

}  // namespace

void set_aside(const Resources& reserved, Server& server) {
  server.hosted = {.cpu = std::min(reserved.cpu, server.capacity.cpu),
                   .memory = std::min(reserved.memory, server.capacity.memory),
                   .pods = reserved.pods};
  server.capacity -= server.hosted;
  server.keep_on = true;
}

void apply_hosting(Hosting hosting, Scenario& scenario) {
  const packing::Usage cores = cores_without_gaps(scenario);
  for (Host& host : hosting.hosts) {
    Server& server = scenario.site.servers[host.server];
    host.was_kept_on = server.keep_on;
    set_aside(host.reserved, server);
    host.reserved = server.hosted;
    scenario.history.hosted_cores.emplace(
        host.server, Demand(core_seconds_of(host, cores), scenario.history.start, 1));
  }
  scenario.hosting = std::move(hosting);
}

Site site_without_hosting(const Scenario& scenario) {
  Site site = scenario.site;
  for (const Host& host : scenario.hosting.hosts) {
    Server& server = site.servers[host.server];
    server.capacity += std::exchange(server.hosted, {});
    server.keep_on = host.was_kept_on;
  }
  return site;
}

HostUse held_out_use(const Scenario& scenario, const Host& host) {
  const Demand& cores = scenario.history.hosted_cores.at(host.server);
  const double reserved = to_cores(host.reserved.cpu);
  const double available = reserved + to_cores(scenario.site.servers[host.server].capacity.cpu);
  const std::size_t first = cores.interval_at(scenario.held_out.start + 1e-6);
  const std::size_t end = cores.interval_at(scenario.held_out.end - 1e-6) + 1;
  HostUse use;
  for (std::size_t interval = first; interval < end; ++interval) {
    const double used = cores.rate(interval);
    use.mean_cores += used;
    use.peak_cores = std::max(use.peak_cores, used);
    use.within_reservation += used <= reserved * packing::full_load ? 1 : 0;
    use.overload += used > available * packing::full_load ? 1 : 0;
  }
  for (double* sum : {&use.mean_cores, &use.within_reservation, &use.overload}) {
    *sum /= static_cast<double>(end - first);
  }
  return use;
}

}  // namespace edgewise
