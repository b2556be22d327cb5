#include "planner/search/server_price.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "model/power.h"
#include "model/scheduling/pods_apart.h"
#include "model/scheduling/site_fit.h"

namespace edgewise {
namespace {

// Pods seldom fill a server to the brim. Over this last share of one, the next becomes ever
// likelier to be on.
constexpr double hard_to_fill = 0.2;

std::vector<std::string> resources_of(const Site& site) {
  std::set<std::string> names{"cpu", "memory", "pods"};
  for (const Tenant& tenant : site.tenants) {
    for (const auto& [name, amount] : tenant.pod.extended) {
      names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

std::vector<int> counts_by_minute(const Demand& counts, Seconds length_s) {
  std::vector<int> pods;
  while (minute_s * static_cast<double>(pods.size()) < length_s) {
    const Seconds time = minute_s * static_cast<double>(pods.size());
    pods.push_back(whole_pods(counts.rate(counts.interval_at(time))));
  }
  return pods;
}

}  // namespace

// A server that is needed for a minute stays on for about `min_off`, so that is a slot's length.
ServerPrice::ServerPrice(const Site& site, const History& past, bool switches)
    : minutes_a_slot_(static_cast<std::size_t>(std::clamp(site.min_off_s / minute_s, 15.0, 120.0))),
      slots_(static_cast<std::size_t>(
          std::ceil(past.length_s / minute_s / static_cast<double>(minutes_a_slot_)))),
      resources_(resources_of(site)) {
  std::vector<Watts> optional;
  Watts fixed = 0;
  for (const Server& server : site.servers) {
    all_watts_ += watts_saved_when_off(server);
    if (switches && server.may_go_off()) {
      optional.push_back(watts_saved_when_off(server));
      fixed += server.power.standby;
    } else {
      fixed += server.power.idle;
    }
  }
  fixed_kwh_ = fixed * past.length_s / joules_per_kwh;
  std::ranges::sort(optional);
  const std::ptrdiff_t lasting = std::ssize(site.servers) - std::ssize(optional);
  optional.resize(std::clamp<std::ptrdiff_t>(site.min_servers - lasting, 0, std::ssize(optional)));
  least_watts_.assign(slots_, std::reduce(optional.begin(), optional.end()));

  Resources largest;
  for (const Tenant& tenant : site.tenants) {
    largest = most_of_each(largest, tenant.pod.reservation());
  }
  for (const std::string& resource : resources_) {
    supplies_.push_back(supply_of(resource, site, switches));
    // A shortage that no choice can mend would hide the price of everything else.
    supplies_.back().is_of_devices = largest.extended.contains(resource);
    const std::int64_t for_rollout =
        supplies_.back().is_of_devices ? 0 : largest.amount_of(resource);
    base_.emplace_back(slots_, static_cast<double>(for_rollout));
  }
  for (std::size_t other = 0; other < site.other_pods.size(); ++other) {
    add_resources(base_, peaks_of(counts_by_minute(past.other_pods[other], past.length_s)),
                  site.other_pods[other].pod.reservation(), 1);
  }
  find_tenants_kept_apart(site, switches);
  add_work(site, past);
}

void ServerPrice::find_tenants_kept_apart(const Site& site, bool switches) {
  for (std::size_t tenant = 0; switches && tenant < site.tenants.size(); ++tenant) {
    const std::int64_t most = most_on_one_server(site.tenants[tenant]);
    if (most == largest_amount) {
      continue;
    }
    KeptApart apart{tenant, static_cast<double>(most)};
    for (const Server& server : site.servers) {
      if (may_run_on(site.tenants[tenant], server)) {
        apart.watts.push_back(server.may_go_off() ? watts_saved_when_off(server) : 0);
      }
    }
    std::ranges::sort(apart.watts);
    std::partial_sum(apart.watts.begin(), apart.watts.end(), apart.watts.begin());
    kept_apart_.push_back(std::move(apart));
    base_.emplace_back(slots_);
  }
}

ServerPrice::Supply ServerPrice::supply_of(const std::string& resource, const Site& site,
                                           bool switches) const {
  std::vector<std::pair<double, Watts>> servers;
  Supply supply;
  for (const Server& server : site.servers) {
    const auto amount = static_cast<double>(server.capacity.amount_of(resource));
    if (amount > 0) {
      const bool is_optional = switches && server.may_go_off();
      servers.emplace_back(amount, is_optional ? watts_saved_when_off(server) : 0);
    }
  }
  std::ranges::stable_sort(servers, {}, [](const auto& one) { return one.second / one.first; });
  // Pods that have no place at all are worse than any server that is on.
  double all = 1;
  for (const auto& [amount, watts] : servers) {
    all += amount;
  }
  constexpr int sites_beyond = 20;
  constexpr double steps_a_site = 4;
  servers.insert(servers.end(), sites_beyond, {all / steps_a_site, all_watts_});
  supply.amounts = supply.watts = {0};
  for (const auto& [amount, watts] : servers) {
    supply.amounts.push_back(supply.amounts.back() + amount);
    supply.watts.push_back(supply.watts.back() + watts);
  }
  supply.all = all;
  return supply;
}

Watts ServerPrice::Supply::watts_for(double need) const {
  const std::size_t last =
      std::lower_bound(amounts.begin() + 1, amounts.end() - 2, need) - amounts.begin();
  if (is_of_devices) {
    return need > 0 ? watts[last] : 0;
  }
  const double left = (amounts[last] - need) / (amounts[last] - amounts[last - 1]);
  return std::lerp(watts[last], watts[last + 1], std::clamp(1 - left / hard_to_fill, 0.0, 1.0));
}

void ServerPrice::add_work(const Site& site, const History& past) {
  constexpr double highest_load = 0.85;
  const Supply& cpu = supplies_[std::ranges::find(resources_, "cpu") - resources_.begin()];
  Watts per_core = never;
  for (const Server& server : site.servers) {
    per_core =
        std::min(per_core, (server.power.peak - server.power.idle) / to_cores(server.all_cpu()));
  }
  for (std::size_t minute = 0; minute_s * static_cast<double>(minute) < past.length_s; ++minute) {
    const Seconds from = minute_s * static_cast<double>(minute);
    Seconds cpu_s = 0;
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      cpu_s += past.demand[tenant].requests_between(from, from + minute_s) *
               site.tenants[tenant].service.cpu_per_request_s;
    }
    fixed_kwh_ += per_core * cpu_s / joules_per_kwh;
    const double millicores = 1000 * cpu_s / minute_s / highest_load;
    Watts& least = least_watts_[minute / minutes_a_slot_];
    least = std::max(least, cpu.watts_for(std::min(millicores, cpu.all * (1 - hard_to_fill))));
  }
}

ServerPrice::Peaks ServerPrice::peaks_of(std::span<const int> replicas_by_minute) const {
  Peaks peaks(slots_);
  for (std::size_t minute = 0; minute < replicas_by_minute.size(); ++minute) {
    int& peak = peaks[std::min(minute / minutes_a_slot_, slots_ - 1)];
    peak = std::max(peak, replicas_by_minute[minute]);
  }
  return peaks;
}

void ServerPrice::add(Load& load, std::size_t tenant, const Peaks& peaks, const Resources& pod,
                      int sign) const {
  add_resources(load, peaks, pod, sign);
  if (const auto apart = std::ranges::find(kept_apart_, tenant, &KeptApart::tenant);
      apart != kept_apart_.end()) {
    std::vector<double>& pods = load[resources_.size() + (apart - kept_apart_.begin())];
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      pods[slot] += sign * peaks[slot];
    }
  }
}

void ServerPrice::add_resources(Load& load, const Peaks& peaks, const Resources& pod,
                                int sign) const {
  for (std::size_t resource = 0; resource < resources_.size(); ++resource) {
    const auto amount = static_cast<double>(sign * pod.amount_of(resources_[resource]));
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      load[resource][slot] += amount * peaks[slot];
    }
  }
}

double ServerPrice::kwh_of(const Load& load) const {
  // Room that keeps no server on is still not there for another tenant's burst.
  constexpr double price_of_free_room = 0.03;
  Watts watts = 0;
  for (std::size_t slot = 0; slot < slots_; ++slot) {
    Watts for_servers = least_watts_[slot];
    double fullness = 0;
    for (std::size_t resource = 0; resource < supplies_.size(); ++resource) {
      for_servers = std::max(for_servers, supplies_[resource].watts_for(load[resource][slot]));
      fullness = std::max(fullness, load[resource][slot] / supplies_[resource].all);
    }
    for (std::size_t at = 0; at < kept_apart_.size(); ++at) {
      const KeptApart& apart = kept_apart_[at];
      const auto servers = static_cast<std::size_t>(
          std::ceil(load[resources_.size() + at][slot] / apart.pods_a_server));
      for_servers = std::max(for_servers, apart.watts[std::min(servers, apart.watts.size() - 1)]);
    }
    watts += for_servers + price_of_free_room * fullness * all_watts_;
  }
  return fixed_kwh_ + watts * minute_s * static_cast<double>(minutes_a_slot_) / joules_per_kwh;
}

}  // namespace edgewise
