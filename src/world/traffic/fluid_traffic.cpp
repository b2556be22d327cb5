#include "world/traffic/fluid_traffic.h"

#include <algorithm>
#include <cmath>

#include "model/scheduling/capacity.h"

namespace edgewise {

FluidTraffic::FluidTraffic(const Site& site, const History& history, const Window& window,
                           std::uint64_t seed, std::span<const SteadyLoad> steady, Meters& meters)
    : site_(&site), history_(&history), meters_(&meters), now_(window.warm_up) {
  for (const Tenant& tenant : site.tenants) {
    flows_.push_back({.fluid = {site, tenant, steady[flows_.size()], seed},
                      .most_cores = to_cores(usable_cpu(site, tenant)),
                      .weight = to_cores(tenant.pod.nominal_cpu())});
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
  auto group = std::ranges::find(groups, tenant, &Group::tenant);
  if (group == groups.end()) {
    group = groups.insert(group, {.tenant = tenant});
  }
  group->backlog *= group->size() / (group->size() + 1);
  group->pods.push_back(slot);
  ++flows_[tenant].pods;
}

void FluidTraffic::close(PodSlot slot, Seconds now) {
  catch_up(now);
  const auto [tenant, server] = homes_[slot];
  std::vector<Group>& groups = hosts_[server].groups;
  const auto group = std::ranges::find(groups, tenant, &Group::tenant);
  std::erase(group->pods, slot);
  if (group->pods.empty()) {
    groups.erase(group);
  }
  --flows_[tenant].pods;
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
    flow.offered = arrivals / std::max(1.0, static_cast<double>(flow.pods));
    flow.noise = flow.fluid.noise(arrivals * interval_s / length_s,
                                  static_cast<std::uint64_t>(now_ / interval_s));
    flow.counts =
        flow.pods > 0 ? RequestCounts{} : RequestCounts{.offered = arrivals, .lost = arrivals};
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

FluidTraffic::Contention FluidTraffic::contention_on(Host& host, Seconds length_s) const {
  double committed = 0;
  double wanted = 0;
  double pods = 0;
  double level = 0;
  for (Group& group : host.groups) {
    const Flow& flow = flows_[group.tenant];
    const Seconds cpu_s = site_->tenants[group.tenant].service.cpu_per_request_s / host.speed;
    group.wanted_cores =
        std::min(flow.most_cores, (flow.offered + group.backlog) * cpu_s / length_s);
    committed += group.size() * flow.most_cores;
    wanted += group.size() * group.wanted_cores;
    pods += group.size();
    level = std::max(level, group.wanted_cores / flow.weight);
  }
  if (committed <= host.cores) {
    return {};
  }
  if (wanted < host.cores) {
    // Sakasegawa's wait in a queue with as many servers as pods fit at full speed.
    const double slots = std::max(1.0, host.cores * pods / committed);
    const double load = wanted / host.cores;
    const double wait = std::pow(load, std::sqrt(2 * (slots + 1))) / (slots * (1 - load));
    return {.speed = std::max(1 / (1 + wait), host.cores / committed), .level = level};
  }
  // Water-filling: raises the share per requested core until the pods that want more use up the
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
    const double cpu_share =
        std::clamp(contention.level * flow.weight / flow.most_cores, contention.speed, 1.0);
    const double speed = cpu_share * host.speed / flow.fluid.reference_speed();
    const Fluid::Fate fate =
        flow.fluid.serve({length_s, flow.offered, speed, flow.pods}, group.backlog);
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
