#include "world/fluid_traffic.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

#include "model/capacity.h"
#include "world/random.h"

namespace edgewise {
namespace {

// The share of a step in which a backlog is above `level`. It starts at `backlog` and changes by
// `growth` over the step, but stays at or below `most`.
double share_above(double level, double backlog, double growth, double most) {
  if (level >= most) {
    return 0;
  }
  if (growth == 0) {
    return backlog > level ? 1 : 0;
  }
  const double crossing = std::clamp((level - backlog) / growth, 0.0, 1.0);
  return growth > 0 ? 1 - crossing : crossing;
}

}  // namespace

FluidTraffic::FluidTraffic(const Site& site, const History& history, const Window& window,
                           std::uint64_t seed, std::span<const SteadyLoad> steady, Meters& meters)
    : site_(&site),
      history_(&history),
      meters_(&meters),
      now_(window.warm_up),
      server_speed_(site.servers.size(), 1.0) {
  for (const Tenant& tenant : site.tenants) {
    flows_.push_back({.tenant = &tenant,
                      .steady = &steady[flows_.size()],
                      .key = RandomStream::key_of(seed, tenant.name),
                      .pod_rate = saturated_rate(site, tenant)});
    pods_can_exceed_requests_ |= usable_cpu(site, tenant) > tenant.pod.cpu_request;
  }
}

void FluidTraffic::open(PodSlot slot, std::size_t tenant, std::size_t server) {
  tenant_of_.resize(std::max(tenant_of_.size(), slot + 1));
  tenant_of_[slot] = tenant;
  flows_[tenant].pods.push_back({slot, server});
}

void FluidTraffic::close(PodSlot slot) {
  std::erase_if(flows_[tenant_of_[slot]].pods, [&](const Pod& pod) { return pod.slot == slot; });
  meters_->emptied.push_back({slot, now_});
}

void FluidTraffic::advance(Seconds until) {
  if (until <= now_) {
    return;
  }
  for (std::size_t tenant = 0; tenant < flows_.size(); ++tenant) {
    flows_[tenant].arrivals = history_->demand[tenant].requests_between(now_, until);
  }
  if (pods_can_exceed_requests_) {
    find_contention(until - now_);
  }
  for (std::size_t tenant = 0; tenant < flows_.size(); ++tenant) {
    Ledger& ledger = meters_->ledgers[tenant];
    const bool is_scored = history_->demand[tenant].is_known_between(now_, until);
    ledger.add(ledger.account_at(now_, is_scored), serve(flows_[tenant], until - now_));
  }
  now_ = until;
}

// Slows all of a server's pods alike while they have more work than it has CPU.
void FluidTraffic::find_contention(Seconds length_s) {
  std::vector<Seconds>& wanted_cpu_s = server_speed_;
  std::ranges::fill(wanted_cpu_s, 0);
  for (const Flow& flow : flows_) {
    const double offered = flow.arrivals / std::max(1.0, static_cast<double>(flow.pods.size()));
    for (const Pod& pod : flow.pods) {
      wanted_cpu_s[pod.server] += std::min(offered + pod.backlog, flow.pod_rate * length_s) *
                                  flow.tenant->service.cpu_per_request_s;
    }
  }
  for (std::size_t server = 0; server < server_speed_.size(); ++server) {
    const Seconds cpu_s = to_cores(site_->servers[server].capacity.cpu) * length_s;
    server_speed_[server] = wanted_cpu_s[server] > cpu_s ? cpu_s / wanted_cpu_s[server] : 1;
  }
}

// The HPA chases the sampling noise in CPU use, so that noise is kept. Over a metrics interval the
// work is a compound Poisson sum: nearly gamma, drawn here by Wilson and Hilferty's cube.
double FluidTraffic::cpu_noise(const Flow& flow, Seconds length_s) const {
  const Seconds interval_s = site_->metrics.interval_s;
  const double cv = flow.tenant->service.cv;
  const double requests = std::max(1.0, flow.arrivals * interval_s / length_s);
  const double variance = (1 + cv * cv) / requests;
  RandomStream stream(flow.key, static_cast<std::uint64_t>(now_ / interval_s), Purpose::cpu_noise);
  const double normal = boost::random::normal_distribution<>()(stream);
  const double root = std::max(0.0, 1 - variance / 9 + normal * std::sqrt(variance) / 3);
  return root * root * root;
}

RequestCounts FluidTraffic::serve(Flow& flow, Seconds length_s) {
  if (flow.pods.empty()) {
    return {.offered = flow.arrivals, .lost = flow.arrivals};
  }
  const Service& service = flow.tenant->service;
  const double offered = flow.arrivals / static_cast<double>(flow.pods.size());
  const double full_speed = flow.pod_rate * length_s;
  const SteadyLoad::Outcome steady = flow.steady->at(offered / full_speed, flow.pods.size());
  const double noise = cpu_noise(flow, length_s);

  // Beyond the steady shares, in pods' worth of this step's arrivals.
  double missed = 0;
  double lost = 0;
  Seconds waited_s = 0;
  for (Pod& pod : flow.pods) {
    const double work = offered + pod.backlog;
    const double served = std::min(work, full_speed) * server_speed_[pod.server];
    meters_->pod_cpu_s[pod.slot] +=
        std::min(served * noise, full_speed) * service.cpu_per_request_s;
    meters_->server_cpu_s[pod.server] += served * service.cpu_per_request_s;
    if (served == offered && pod.backlog == 0) {
      continue;
    }
    const double can_serve = served < work ? served : full_speed;
    const double rate = can_serve / length_s;
    const auto share_slower = [&](Seconds limit_s) {
      return share_above(limit_s * rate - 1, pod.backlog, offered - can_serve, service.queue);
    };
    const double overflow =
        offered > 0 ? std::max(0.0, work - served - service.queue) / offered : 0;
    const double pod_lost = std::max(overflow, share_slower(service.timeout_s));
    lost += pod_lost;
    missed += std::max(pod_lost, share_slower(flow.tenant->slo.latency_s));
    pod.backlog = std::min<double>(work - served, service.queue);
    waited_s += (1 - pod_lost) * pod.backlog / rate;
  }

  RequestCounts counts{.offered = flow.arrivals};
  counts.within = (flow.arrivals - missed * offered) * (1 - steady.missed);
  counts.lost = flow.arrivals - (flow.arrivals - lost * offered) * (1 - steady.lost);
  counts.late = counts.offered - counts.within - counts.lost;
  counts.latency_sum_s =
      (counts.offered - counts.lost) * steady.mean_latency_s + waited_s * offered;
  return counts;
}

}  // namespace edgewise
