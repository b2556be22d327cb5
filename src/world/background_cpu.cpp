#include "world/background_cpu.h"

#include <algorithm>
#include <cmath>

namespace edgewise {

using Phase = Deployments::Phase;

BackgroundCpu::BackgroundCpu(const Site& site, const History& history)
    : site_(&site),
      history_(&history),
      varies_(!history.hosted_cores.empty() ||
              std::ranges::any_of(site.tenants,
                                  [](const Tenant& tenant) {
                                    return tenant.service.idle_cpu > 0 ||
                                           tenant.service.startup_cpu > 0;
                                  })),
      hosts_(site.servers.size()),
      for_requests_(site.servers.size()) {}

void BackgroundCpu::add_claims(std::size_t tenant, const Deployments& deployments, Seconds from,
                               Seconds to) {
  const Tenant& settings = site_->tenants[tenant];
  const int ready = deployments.counts(tenant).ready;
  double work_each = 0;  // in cores at speed 1
  if (tenant < history_->demand.size() && ready > 0) {
    work_each = history_->demand[tenant].requests_between(from, to) / (to - from) *
                settings.service.cpu_per_request_s / ready;
  }
  const Cgroup cgroup = cgroup_of(settings.pod);
  const Millicores burstable = burstable_request(settings.pod);
  const double most_cores = to_cores(settings.most_cpu_for_requests());
  for (const PodSlot slot : deployments.pods_of(tenant)) {
    const Deployments::Pod& pod = deployments.pod(slot);
    if (pod.phase == Phase::pending) {
      continue;
    }
    const bool is_ready = pod.phase == Phase::ready;
    const double background =
        to_cores(is_ready ? settings.service.idle_cpu : settings.cpu_to_start());
    const double for_requests =
        is_ready ? std::min(most_cores, work_each / site_->servers[pod.life.server].speed) : 0;
    Host& host = hosts_[pod.life.server];
    host.claims.push_back({cgroup, background + for_requests, background + for_requests});
    host.claimants.push_back({slot, background});
    host.burstable_requests += burstable;
    host.wanted_cores += background + for_requests;
  }
}

// Returns the cores that go to the background.
double BackgroundCpu::grant(Host& host, double cores, Deployments& deployments, Seconds now) {
  // A server always has some CPU for a pod, so its start-up ends.
  constexpr double slowest_pace = 1e-3;
  const bool is_short = host.wanted_cores > cores;
  if (is_short) {
    division_.divide(cores, host.burstable_requests, host.claims);
  }
  double taken = 0;
  for (std::size_t at = 0; at < host.claims.size(); ++at) {
    const auto [slot, background_cores] = host.claimants[at];
    const double granted = std::min(background_cores, host.claims[at].granted_cores);
    taken += granted;
    if (background_cores > 0 && deployments.pod(slot).phase == Phase::starting) {
      deployments.set_pace(slot, std::max(slowest_pace, granted / background_cores), now);
    }
  }
  return taken;
}

std::span<const Millicores> BackgroundCpu::share_out(const ServerPool& servers,
                                                     Deployments& deployments, Seconds from,
                                                     Seconds to) {
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    Host& host = hosts_[index];
    host.claims.clear();
    host.claimants.clear();
    host.burstable_requests = site_->servers[index].overhead.cpu + site_->servers[index].hosted.cpu;
    host.wanted_cores = 0;
  }
  for (std::size_t tenant = 0; tenant < site_->tenants.size(); ++tenant) {
    add_claims(tenant, deployments, from, to);
  }
  for (std::size_t index = 0; index < hosts_.size(); ++index) {
    // Unscaled workloads that use more than they reserve cannot take what pods have reserved.
    const Server& server = site_->servers[index];
    const double for_pods = std::max(
        to_cores(server.all_cpu() - server.overhead.cpu) - servers.hosted_cores(index, from, to),
        to_cores(servers.states()[index].reserved.cpu));
    const double left = for_pods - grant(hosts_[index], for_pods, deployments, from);
    for_requests_[index] = std::max<Millicores>(std::llround(1000 * left), 1);
  }
  return for_requests_;
}

}  // namespace edgewise
