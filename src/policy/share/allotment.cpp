#include "policy/share/allotment.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace edgewise {
namespace {

// No tenant can have this name.
constexpr const char* short_until_key = "_short_until";

// Pods of one size fill a server up to a multiple of that size. With mixed sizes, half of the
// largest pod is taken to be left over.
std::vector<double> cores_that_pods_fill(const Site& site, const std::vector<double>& pod_cores) {
  const auto [smallest, largest] =
      pod_cores.empty() ? std::ranges::minmax({1.0}) : std::ranges::minmax(pod_cores);
  std::vector<double> cores;
  for (const Server& server : site.servers) {
    const double all = to_cores(server.capacity.cpu);
    cores.push_back(smallest == largest ? largest * std::floor(all / largest + 1e-9)
                                        : std::max(0.0, all - largest / 2));
  }
  return cores;
}

}  // namespace

Allotment::Allotment(const Site& site, const Json& settings, const Json& state)
    : site_(&site), wishes_(site.tenants.size()), limits_(site.tenants.size()) {
  for (const Tenant& tenant : site.tenants) {
    const Json& own = value_at(value_at(settings, "tenants"), tenant.name.c_str());
    pod_cores_.push_back(number_at(own, "pod_cores", 1e-3, never));
    shares_.push_back(number_at(own, "share", 0, 1));
  }
  server_cores_ = cores_that_pods_fill(site, pod_cores_);
  pool_ = std::accumulate(server_cores_.begin(), server_cores_.end(), 0.0);
  if (state.contains(short_until_key)) {
    short_until_ = number_at(state, short_until_key, -never, never);
  }
}

Json Allotment::state() const {
  Json state = own_state();
  if (short_until_ != -never) {
    state[short_until_key] = short_until_;
  }
  return state;
}

// The site is short if the tenants ask for the whole pool, or if pods wait although every server
// that can be is on. The caps on HPAs remove both signs, so they are kept for a while afterwards.
// Otherwise they would be lifted and set again at every step.
bool Allotment::is_short(const Observation& observation, Seconds now) {
  constexpr Seconds hold_s = 5 * minute_s;
  const bool has_more_servers = std::ranges::any_of(
      observation.servers,
      [](const ServerObservation& server) { return !server.takes_pods() && !server.failed; });
  const bool pods_wait = std::ranges::any_of(
      observation.tenants, [](const TenantObservation& tenant) { return tenant.pending > 0; });
  const double left = pool_ - std::accumulate(wishes_.begin(), wishes_.end(), 0.0);
  if ((pods_wait && !has_more_servers) ||
      std::ranges::any_of(pod_cores_, [&](double cores) { return cores > left + 1e-9; })) {
    short_until_ = now + hold_s;
  }
  return now < short_until_;
}

int Allotment::pods_in(double cores, std::size_t tenant) const {
  const Tenant& settings = site_->tenants[tenant];
  return static_cast<int>(std::clamp<double>(cores / pod_cores_[tenant] + 1e-6,
                                             settings.fewest_replicas(), settings.max_replicas));
}

void Allotment::step(const Observation& observation, std::span<Advice> advice, Seconds now) {
  pool_ = 0;
  for (std::size_t server = 0; server < server_cores_.size(); ++server) {
    pool_ += observation.servers[server].failed ? 0 : server_cores_[server];
  }
  for (std::size_t tenant = 0; tenant < advice.size(); ++tenant) {
    const auto* asked = std::get_if<Replicas>(&advice[tenant].order);
    // The HPA behind a count may have added pods of its own.
    wishes_[tenant] = pod_cores_[tenant] *
                      std::max(asked ? asked->count : 0, observation.tenants[tenant].replicas);
    limits_[tenant] = own_share(tenant);
  }
  divide(observation, wishes_, limits_);
  const bool is_site_short = is_short(observation, now);
  for (std::size_t tenant = 0; tenant < advice.size(); ++tenant) {
    if (std::holds_alternative<LeaveAlone>(advice[tenant].order)) {
      continue;
    }
    const int most = pods_in(limits_[tenant], tenant);
    if (const auto* asked = std::get_if<Replicas>(&advice[tenant].order);
        asked != nullptr && asked->count > most) {
      advice[tenant] = {Replicas{most}, "all that its share of the site allows"};
    }
    advice[tenant].ceiling = most;
    advice[tenant].is_site_short = is_site_short;
  }
}

std::vector<std::size_t> by_priority(const Site& site) {
  std::vector<std::size_t> order(site.tenants.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t tenant) {
    return std::pair(site.tenants[tenant].priority, tenant);
  });
  return order;
}

std::vector<double> counted_pod_cores(const Site& site) {
  Resources all;
  for (const Server& server : site.servers) {
    all += server.capacity;
  }
  std::vector<double> cores;
  for (const Tenant& tenant : site.tenants) {
    const double other_share =
        std::max(static_cast<double>(tenant.pod.memory) / static_cast<double>(all.memory),
                 1 / static_cast<double>(all.pods));
    cores.push_back(std::max(to_cores(tenant.pod.cpu_request), other_share * to_cores(all.cpu)));
  }
  return cores;
}

double pool_cores(const Site& site) {
  const std::vector<double> cores = cores_that_pods_fill(site, counted_pod_cores(site));
  return std::accumulate(cores.begin(), cores.end(), 0.0);
}

Json allotment_settings(const Site& site, const std::vector<double>& shares) {
  const std::vector<double> pod_cores = counted_pod_cores(site);
  const double pool = std::max(1e-3, pool_cores(site));
  Json tenants = Json::object();
  for (std::size_t tenant = 0; tenant < shares.size(); ++tenant) {
    tenants[site.tenants[tenant].name] = {{"pod_cores", pod_cores[tenant]},
                                          {"share", std::clamp(shares[tenant] / pool, 0.0, 1.0)}};
  }
  return {{"tenants", tenants}};
}

}  // namespace edgewise
