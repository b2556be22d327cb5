#include "world/traffic/fluid_traffic.h"

#include <algorithm>
#include <cmath>

#include "model/cgroups.h"
#include "model/scheduling/capacity.h"

namespace edgewise {

FluidTraffic::FluidTraffic(const Site& site, const History& history, const Window& window,
                           std::uint64_t seed, std::span<const SteadyLoad> steady, Meters& meters)
    : site_(&site), history_(&history), meters_(&meters), now_(window.warm_up) {
  for (const Tenant& tenant : site.tenants) {
    flows_.push_back({.fluid = {site, tenant, steady[flows_.size()], seed},
                      .most_cores = to_cores(usable_cpu(site, tenant)),
                      .burst_cores = to_cores(usable_burst_cpu(site, tenant)),
                      .weight = cpu_weight(tenant.pod.cpu_request)});
    if (tenant.service.balancer == Balancer::connections) {
      flows_.back().connections.emplace(tenant.service.connection_lifetime_s, now_);
    }
  }
  for (const Server& server : site.servers) {
    hosts_.push_back({.cores = to_cores(server.capacity.cpu), .speed = server.speed});
  }
}

// A pod may act a few seconds early, so that a crowd of starts does not cost a step each.
void FluidTraffic::catch_up(Seconds now) {
  constexpr Seconds shortest_step_s = 4;
  if (now >= now_ + shortest_step_s) {
    advance(now);
  }
}

void FluidTraffic::open(PodSlot slot, std::size_t tenant, std::size_t server, Seconds now) {
  catch_up(now);
  homes_.resize(std::max(homes_.size(), slot + 1));
  homes_[slot] = {tenant, server};
  std::vector<Group>& groups = hosts_[server].groups;
  Flow& flow = flows_[tenant];
  auto group = flow.connections ? groups.end() : std::ranges::find(groups, tenant, &Group::tenant);
  if (group == groups.end()) {
    group = groups.insert(group, {.tenant = tenant});
  }
  group->backlog *= group->size() / (group->size() + 1);
  group->pods.push_back(slot);
  flow.pods.push_back(slot);
  if (flow.connections) {
    flow.connections->add_pod(now);
  }
}

void FluidTraffic::close(PodSlot slot, Seconds now) {
  catch_up(now);
  const std::size_t tenant = homes_[slot].first;
  std::vector<Group>& groups = hosts_[homes_[slot].second].groups;
  const auto group = std::ranges::find_if(groups, [&](const Group& one) {
    return one.tenant == tenant && std::ranges::find(one.pods, slot) != one.pods.end();
  });
  std::erase(group->pods, slot);
  if (group->pods.empty()) {
    groups.erase(group);
  }
  Flow& flow = flows_[tenant];
  const auto place = std::ranges::find(flow.pods, slot);
  if (flow.connections) {
    flow.connections->remove_pod(place - flow.pods.begin(), now);
  }
  flow.pods.erase(place);
  meters_->emptied.push_back({slot, now});
}

void FluidTraffic::advance(Seconds until) {
  if (until <= now_) {
    return;
  }
  const Seconds length_s = until - now_;
  const Seconds interval_s = site_->metrics.interval_s;
  for (std::size_t tenant = 0; tenant < flows_.size(); ++tenant) {
    Flow& flow = flows_[tenant];
    const double arrivals = history_->demand[tenant].requests_between(now_, until);
    flow.arrivals = arrivals;
    flow.noise = flow.fluid.noise(arrivals * interval_s / length_s,
                                  static_cast<std::uint64_t>(now_ / interval_s));
    flow.counts =
        flow.pods.empty() ? RequestCounts{.offered = arrivals, .lost = arrivals} : RequestCounts{};
  }
  for (std::size_t server = 0; server < hosts_.size(); ++server) {
    serve(server, length_s);
  }
  for (std::size_t tenant = 0; tenant < flows_.size(); ++tenant) {
    RequestMeter& meter = meters_->request_meters[tenant];
    const bool is_scored = history_->demand[tenant].is_known_between(now_, until);
    meter.add(meter.account_at(now_, is_scored), flows_[tenant].counts);
  }
  now_ = until;
}

double FluidTraffic::offered_to_each(const Group& group) const {
  const Flow& flow = flows_[group.tenant];
  if (!flow.connections) {
    return flow.arrivals / static_cast<double>(flow.pods.size());
  }
  const auto place = std::ranges::find(flow.pods, group.pods.front()) - flow.pods.begin();
  return flow.arrivals * flow.connections->share_of(place, now_);
}

FluidTraffic::Contention FluidTraffic::contention_on(Host& host, Seconds length_s) const {
  double committed = 0;
  double wanted = 0;
  double level = 0;
  for (Group& group : host.groups) {
    const Flow& flow = flows_[group.tenant];
    const Seconds cpu_s = site_->tenants[group.tenant].service.cpu_per_request_s / host.speed;
    group.offered = offered_to_each(group);
    group.wanted_cores =
        std::min(flow.most_cores, (group.offered + group.backlog) * cpu_s / length_s);
    committed += group.size() * flow.burst_cores;
    wanted += group.size() * group.wanted_cores;
    level = std::max(level, group.wanted_cores / flow.weight);
  }
  if (committed <= host.cores) {
    return {};
  }
  if (wanted < host.cores) {
    // Sakasegawa's wait in a queue with as many servers as there are cores.
    const double slots = std::max(1.0, host.cores);
    const double load = wanted / host.cores;
    const double wait =
        std::pow(static_cast<float>(load), std::sqrt(static_cast<float>(2 * (slots + 1)))) /
        (slots * (1 - load));
    return {.speed = std::max(1 / (1 + wait), host.cores / committed), .level = level};
  }
  // Water-filling: raises the share per weight until the pods that want more use up the
  // rest.
  level = 0;
  for (std::size_t round = 0; round < host.groups.size(); ++round) {
    double cores_left = host.cores;
    double weight_left = 0;
    for (const Group& group : host.groups) {
      const double weight = flows_[group.tenant].weight;
      const bool is_content = group.wanted_cores < level * weight;
      cores_left -= is_content ? group.size() * group.wanted_cores : 0;
      weight_left += is_content ? 0 : group.size() * weight;
    }
    if (weight_left == 0 || cores_left / weight_left <= level) {
      break;
    }
    level = cores_left / weight_left;
  }
  return {.speed = 0, .level = level};
}

void FluidTraffic::serve(std::size_t server, Seconds length_s) {
  Host& host = hosts_[server];
  const Contention contention = contention_on(host, length_s);
  for (Group& group : host.groups) {
    Flow& flow = flows_[group.tenant];
    const double burst_share =
        std::clamp(contention.level * flow.weight / flow.burst_cores, contention.speed, 1.0);
    const double cpu_share = std::min(1.0, burst_share * flow.burst_cores / flow.most_cores);
    const double speed = cpu_share * host.speed / flow.fluid.reference_speed();
    // A request that is throttled anyway loses less by a slow core than one that is not. The root
    // is half way between the two.
    const double pace = burst_share < cpu_share ? std::sqrt(burst_share / cpu_share) : 1;
    const Fluid::Fate fate =
        flow.fluid.serve({length_s, group.offered, speed, flow.pods.size(), pace}, group.backlog);
    flow.counts += group.size() * fate.counts;

    const Seconds cpu_s =
        fate.served * site_->tenants[group.tenant].service.cpu_per_request_s / host.speed;
    meters_->server_cpu_s[server] += group.size() * cpu_s;
    const Seconds sampled_s = std::min(cpu_s * flow.noise, flow.most_cores * length_s);
    for (const PodSlot slot : group.pods) {
      meters_->pod_cpu_s[slot] += sampled_s;
    }
  }
}

}  // namespace edgewise
