#include "planner/evaluate/unmet_needs.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "model/scheduling/capacity.h"
#include "planner/bound/standing_rules.h"

namespace edgewise {

UnmetNeeds::UnmetNeeds(const Scenario& scenario, const Policy& policy, const Recording& recording)
    : site_(with_other_pods_as_tenants(with_cpu_requests(scenario.site, policy))),
      recording_(&recording),
      first_minute_(recording.minute_at(scenario.held_out.start)),
      min_servers_(min_servers_by_minute(site_, scenario.history, scenario.held_out, 0)),
      workloads_(site_.tenants.size()),
      by_memory_(workloads_.size()) {
  for (std::size_t index = 0; index < workloads_.size(); ++index) {
    Workload& workload = workloads_[index];
    for (const Server& server : site_.servers) {
      workload.may_run.push_back(may_run_on(site_.tenants[index], server));
    }
    workload.least = least_pods(site_, scenario.history, index);
    if (index < scenario.site.tenants.size() && has_spare_pods(site_, policy, index)) {
      workload.pod_rate = saturated_rate(site_, site_.tenants[index]);
    }
  }
  std::iota(by_memory_.begin(), by_memory_.end(), 0);
  std::ranges::stable_sort(by_memory_, std::greater{},
                           [&](std::size_t index) { return site_.tenants[index].pod.memory; });
}

void UnmetNeeds::begin(std::size_t minute) {
  minute_ = minute;
  servers_ = empty_servers_ = 0;
  cores_lacking_ = 0;
  least_ = all_ = {};
  const std::size_t tenants = recording_->tenants.size();
  const Seconds length_s = recording_->length_of(minute);
  for (std::size_t index = 0; index < workloads_.size(); ++index) {
    Workload& workload = workloads_[index];
    const TenantMinute& seen = index < tenants ? recording_->tenants[index][minute]
                                               : recording_->other_pods[index - tenants][minute];
    const double rate = (seen.requests.within + seen.requests.late) / length_s;
    double pods = std::round(seen.pod_s / length_s);
    if (workload.pod_rate) {
      pods = std::min(pods, std::max<double>(workload.least, std::ceil(rate / *workload.pod_rate)));
    }
    workload.pods = static_cast<int>(pods);
    workload.cores = rate * site_.tenants[index].service.cpu_per_request_s;
    workload.hosts = 0;
    cores_lacking_ += workload.cores;
    least_.unplaced.push_back(std::min(workload.least, workload.pods));
    all_.unplaced.push_back(workload.pods);
  }
}

std::optional<UnmetNeeds::Need> UnmetNeeds::add_host(std::size_t server) {
  std::map<std::size_t, double> homeless;
  std::map<std::size_t, double> too_close;
  for (std::size_t index = 0; index < workloads_.size(); ++index) {
    Workload& workload = workloads_[index];
    if (!workload.may_run[server]) {
      continue;
    }
    if (workload.hosts < servers_spanned(site_.tenants[index], workload.pods)) {
      (workload.hosts == 0 ? homeless : too_close)[index] = 1;
    }
    ++workload.hosts;
  }
  if (!homeless.empty()) {
    return Need{WhyOn::placement, std::move(homeless)};
  }
  return too_close.empty() ? std::nullopt
                           : std::optional(Need{WhyOn::spread, std::move(too_close)});
}

std::optional<UnmetNeeds::Need> UnmetNeeds::add_cores(std::size_t server) {
  Need need{WhyOn::cpu_in_use, {}};
  for (std::size_t index = 0; cores_lacking_ > 0 && index < workloads_.size(); ++index) {
    if (workloads_[index].may_run[server] && workloads_[index].cores > 0) {
      need.shares[index] = workloads_[index].cores;
    }
  }
  if (need.shares.empty()) {
    return std::nullopt;
  }
  cores_lacking_ -= to_cores(site_.servers[server].capacity.cpu) * site_.servers[server].speed;
  return need;
}

// On the last server that was open to the workload's pod.
WhyOn UnmetNeeds::what_was_full(std::size_t workload, const Packing& packing) const {
  const PodSize& pod = site_.tenants[workload].pod;
  for (const auto& [server, reserved] : std::views::reverse(packing.reserved)) {
    if (!workloads_[workload].may_run[server]) {
      continue;
    }
    const Resources free = site_.servers[server].capacity - reserved;
    if (free.memory < pod.memory) {
      return WhyOn::memory;
    }
    return free.cpu < pod.cpu_request ? WhyOn::cpu_reserved : WhyOn::other_resource;
  }
  return WhyOn::placement;
}

// Returns what the first pod that the server takes had lacked on those before it.
std::optional<WhyOn> UnmetNeeds::pack(std::size_t server, Packing& packing) const {
  std::optional<WhyOn> lacked;
  Resources reserved;
  for (const std::size_t index : by_memory_) {
    int& unplaced = packing.unplaced[index];
    if (unplaced == 0 || !workloads_[index].may_run[server]) {
      continue;
    }
    const Resources pod = site_.tenants[index].pod.reservation();
    for (; unplaced > 0 && site_.servers[server].capacity.holds(pod, reserved); --unplaced) {
      reserved += pod;
      lacked = lacked ? lacked : what_was_full(index, packing);
    }
  }
  packing.reserved.emplace_back(server, std::move(reserved));
  return lacked;
}

UnmetNeeds::Need UnmetNeeds::need_for_room(WhyOn lacking, bool of_minimum) const {
  Need need{of_minimum ? WhyOn::minimum_replicas : lacking, {}};
  for (std::size_t index = 0; index < workloads_.size(); ++index) {
    const Workload& workload = workloads_[index];
    const PodSize& pod = site_.tenants[index].pod;
    const std::int64_t if_not_memory = lacking == WhyOn::cpu_reserved ? pod.cpu_request : 1;
    const std::int64_t each = lacking == WhyOn::memory ? pod.memory : if_not_memory;
    const int pods = of_minimum ? workload.least : workload.pods - workload.least;
    if (pods > 0 && each > 0) {
      need.shares[index] = pods * static_cast<double>(each);
    }
  }
  return need;
}

// Names the tenant with the largest pod of which one more would fit on none of the servers so far.
std::optional<UnmetNeeds::Need> UnmetNeeds::need_for_a_rollout(std::size_t server) const {
  for (const std::size_t index : by_memory_) {
    const Workload& workload = workloads_[index];
    const Tenant& tenant = site_.tenants[index];
    const bool is_tenant = index < recording_->tenants.size();
    if (!is_tenant || !tenant.rolls_with_extra_pod() || workload.pod_rate || workload.pods == 0) {
      continue;
    }
    const auto has_room = [&](const std::pair<std::size_t, Resources>& host) {
      return workload.may_run[host.first] &&
             site_.servers[host.first].capacity.holds(tenant.pod.reservation(), host.second);
    };
    if (has_room({server, {}}) && std::ranges::none_of(all_.reserved, has_room)) {
      return Need{WhyOn::rollout, {{index, 1.0}}};
    }
  }
  return std::nullopt;
}

std::optional<UnmetNeeds::Need> UnmetNeeds::add(std::size_t server) {
  ++servers_;
  std::optional<Need> for_a_rollout = need_for_a_rollout(server);
  std::optional<Need> for_a_host = add_host(server);
  const std::optional<WhyOn> least_lacked = pack(server, least_);
  std::optional<Need> for_cores = add_cores(server);
  const std::optional<WhyOn> all_lacked = pack(server, all_);
  if (!for_a_host && !least_lacked && !for_cores && !all_lacked) {
    ++empty_servers_;
  }

  if (servers_ <= min_servers_[minute_ - first_minute_]) {
    return Need{servers_ <= site_.min_servers ? WhyOn::min_servers : WhyOn::calendar, {}};
  }
  if (for_a_host) {
    return for_a_host;
  }
  if (least_lacked) {
    return need_for_room(*least_lacked, true);
  }
  if (for_cores) {
    return for_cores;
  }
  if (all_lacked) {
    return need_for_room(*all_lacked, false);
  }
  if (empty_servers_ <= site_.spare_servers) {
    return Need{WhyOn::spare_servers, {}};
  }
  return for_a_rollout;
}

}  // namespace edgewise
