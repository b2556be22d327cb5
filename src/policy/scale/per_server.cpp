// `per-server`: a fixed number of pods for each core of the servers that are on. With small CPU
// requests every tenant can then use much of every server, so a burst waits for no pod to start,
// and the node scaler is the only control. It is the node scaler that gets the error-budget
// feedback.
#include <algorithm>
#include <cmath>
#include <map>

#include "model/scheduling/capacity.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

class PerServer : public Scaler {
 public:
  PerServer(const Tenant& tenant, const Json& settings)
      : tenant_(&tenant), pods_per_core_(number_at(settings, "pods_per_core", 0, 1000)) {}

  Advice step(const TenantObservation& observation, Seconds /*now*/) override {
    const double pods = std::round(pods_per_core_ * to_cores(observation.open_cpu));
    return {Replicas{static_cast<int>(
                std::clamp<double>(pods, tenant_->fewest_replicas(), tenant_->max_replicas))},
            "in step with the servers that are on"};
  }
  Json state() const override { return Json::object(); }

 private:
  const Tenant* tenant_;
  double pods_per_core_;
};

// What the sparsest server has for each of its cores, and the size of the smallest.
struct PerCore {
  double pods = never;
  double memory = never;
  double server_cores = never;
};

PerCore room_per_core(const Site& site) {
  PerCore room;
  for (const Server& server : site.servers) {
    // One that has little left for tenants would set the density for all; its pods go elsewhere.
    if (const double cores = to_cores(server.capacity.cpu);
        2 * server.capacity.cpu >= server.all_cpu()) {
      room.pods = std::min(room.pods, static_cast<double>(server.capacity.pods) / cores);
      room.memory = std::min(room.memory, static_cast<double>(server.capacity.memory) / cores);
      room.server_cores = std::min(room.server_cores, cores);
    }
  }
  room.server_cores = room.server_cores == never ? 1 : room.server_cores;
  return room;
}

// A tenant's requests in the past, by how many a second there were for each core that was needed.
using Crowding = std::map<int, double>;
constexpr double crowding_step = 1.05;

// The cores for a minute are those that the work of a few minutes before would have had on.
std::vector<Crowding> crowding_in(const SitePast& past, double server_cores) {
  const Site& site = past.site();
  std::vector<Crowding> crowding(site.tenants.size());
  std::vector<double> work;
  for (std::size_t minute = 0;
       minute_s * static_cast<double>(minute + 1) <= past.history().length_s; ++minute) {
    const Seconds from = minute_s * static_cast<double>(minute);
    const auto rate_of = [&](std::size_t tenant) {
      return past.history().demand[tenant].requests_between(from, from + minute_s) / minute_s;
    };
    work.push_back(0);
    for (std::size_t tenant = 0; tenant < crowding.size(); ++tenant) {
      work.back() += rate_of(tenant) * site.tenants[tenant].service.cpu_per_request_s;
    }
    const std::size_t recent = std::min<std::size_t>(work.size(), 10);
    const double peak = std::ranges::max(std::span(work).last(recent).first((recent + 1) / 2));
    const double cores =
        server_cores * std::max<double>(site.min_servers, std::ceil(peak / server_cores));
    for (std::size_t tenant = 0; tenant < crowding.size(); ++tenant) {
      if (const double rate = rate_of(tenant); rate > 0) {
        crowding[tenant]
                [static_cast<int>(std::ceil(std::log(rate / cores) / std::log(crowding_step)))] +=
            rate;
      }
    }
  }
  return crowding;
}

// The share of its budget that the tenant would spend for want of pods alone.
double spent_at_density(const SitePast& past, std::size_t index, const Crowding& crowding,
                        double pods_per_core, double server_cores) {
  const Tenant& tenant = past.site().tenants[index];
  const SteadyLoad& steady = past.steady_load(index);
  const double capacity = pods_per_core * saturated_rate(past.site(), tenant);
  const auto pods = static_cast<std::size_t>(std::ceil(pods_per_core * server_cores));
  double requests = 0;
  double misses = 0;
  for (const auto& [step, count] : crowding) {
    requests += count;
    misses += count * (steady.missed_at(std::pow(crowding_step, step) / capacity, pods) -
                       steady.missed_at(0, pods));
  }
  return misses / std::max(1e-9, requests * (1 - tenant.slo.within));
}

// Each further pod goes to the tenant that is worst off, until the servers are full or none gains.
std::vector<Json> fit_per_server(const SitePast& past) {
  constexpr double negligible_spending = 0.02;
  constexpr double fullest = 0.95;         // of a server's pods and memory
  constexpr double most_idle_burn = 0.25;  // of its CPU
  const std::vector<Tenant>& tenants = past.site().tenants;
  const PerCore room = room_per_core(past.site());
  const std::vector<Crowding> crowding = crowding_in(past, room.server_cores);
  // Whole pods a server keep the servers' loads equal, but many tenants need finer steps.
  const double steps_a_pod = std::ceil(static_cast<double>(tenants.size()) / 12);
  const double step = 1 / (room.server_cores * steps_a_pod);

  std::vector<double> densities(tenants.size());
  std::vector<double> spent;
  for (const Choice& choice : past.policy().scale) {
    spent.push_back(follows_servers(choice) ? never : 0);
  }
  // Each server keeps room for a rollout's extra pod.
  double unreserved_cpu = 1;
  for (std::size_t tenant = 0; tenant < tenants.size(); ++tenant) {
    if (spent[tenant] > 0) {
      const double share = to_cores(past.policy().cpu_requests[tenant]) / room.server_cores;
      unreserved_cpu = std::min(unreserved_cpu, 1 - share);
    }
  }
  std::array left{fullest * room.pods, fullest * room.memory, unreserved_cpu + 1e-9,
                  most_idle_burn};
  while (!spent.empty() && std::ranges::max(spent) > negligible_spending) {
    const std::size_t worst = std::ranges::max_element(spent) - spent.begin();
    const Tenant& tenant = tenants[worst];
    const std::array needs{step, step * static_cast<double>(tenant.pod.memory),
                           step * to_cores(past.policy().cpu_requests[worst]),
                           step * to_cores(tenant.service.idle_cpu)};
    if (densities[worst] > 0 && !std::ranges::equal(needs, left, std::less_equal{})) {
      spent[worst] = 0;
      continue;
    }
    std::ranges::transform(left, needs, left.begin(), std::minus{});
    densities[worst] += step;
    spent[worst] =
        spent_at_density(past, worst, crowding[worst], densities[worst], room.server_cores);
  }

  std::vector<Json> settings;
  settings.reserve(densities.size());
  for (const double density : densities) {
    settings.push_back({{"pods_per_core", density}});
  }
  return settings;
}

}  // namespace

ScalingMethod per_server_scaling() {
  return {.name = "per-server",
          .start = [](const Tenant& tenant, const Json& settings, const Json& /*state*/)
              -> std::unique_ptr<Scaler> { return std::make_unique<PerServer>(tenant, settings); },
          .with_request = same_with_any_request,
          .has_feedback = true,
          .fit_site = fit_per_server};
}

}  // namespace edgewise
