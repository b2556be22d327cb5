#include "world/traffic/steady_load.h"

#include <algorithm>
#include <bit>

#include "model/scheduling/capacity.h"
#include "world/traffic/exact_traffic.h"

namespace edgewise {
namespace {

constexpr std::size_t points_a_curve = 20;
constexpr double load_step = SteadyLoad::highest_load / (points_a_curve - 1);
constexpr double requests_a_point = 50'000;

bool has_independent_pods(Balancer balancer) {
  return balancer == Balancer::random || balancer == Balancer::connections;
}

SteadyLoad::Outcome measure_steady_load(const Site& site, const Tenant& tenant, double load,
                                        std::size_t pods, std::uint64_t seed) {
  const Seconds length_s =
      requests_a_point / (load * static_cast<double>(pods) * saturated_rate(site, tenant));
  const History history{
      .length_s = length_s,
      .demand = {Demand({.interval_s = length_s, .values = {requests_a_point}}, 0, 1)}};
  // Each pod has a server to itself. Connections have had time to spread evenly.
  Site bench{.servers = std::vector<Server>(pods), .tenants = {tenant}};
  for (Server& server : bench.servers) {
    server.capacity.cpu = usable_burst_cpu(site, tenant);
    server.speed = dependable_speed(site, tenant);
  }

  Recording one_minute_for_all(0, minute_s, 1, false);
  Meters meters(bench, one_minute_for_all);
  meters.pod_cpu_s.resize(pods);
  ExactTraffic traffic(bench, history, {.end = length_s}, seed, meters);
  for (PodSlot pod = 0; pod < pods; ++pod) {
    traffic.open(pod, 0, pod, 0);
  }
  traffic.advance(length_s);
  traffic.finish();

  const RequestCounts counts = meters.request_meters[0].take_recent();
  return {.missed = 1 - counts.within / counts.offered,
          .lost = counts.lost / counts.offered,
          .mean_latency_s = counts.mean_latency_s().value_or(tenant.service.timeout_s)};
}

}  // namespace

SteadyLoad::SteadyLoad(const Site& site, const Tenant& tenant, std::uint64_t seed)
    : curves_(has_independent_pods(tenant.service.balancer) ? 1 : 5) {
  for (std::size_t doubling = 0; doubling < curves_.size(); ++doubling) {
    for (std::size_t point = 0; point < points_a_curve; ++point) {
      const double load = std::max(1e-3, load_step * static_cast<double>(point));
      curves_[doubling].push_back(measure_steady_load(site, tenant, load, 1U << doubling, seed));
    }
  }
}

double SteadyLoad::highest_load_within(const Slo& slo, std::size_t pods) const {
  int percent = static_cast<int>(100 * highest_load);
  for (; percent > 5; --percent) {
    const Outcome outcome = at(percent / 100.0, pods);
    if (outcome.missed <= 1 - slo.within && outcome.lost <= slo.loss) {
      break;
    }
  }
  return percent / 100.0;
}

double SteadyLoad::missed_at(double load, std::size_t pods) const {
  const double missed = at(load, pods).missed;
  return load <= highest_load ? missed : std::min(1.0, missed + (load - highest_load) / 0.2);
}

SteadyLoad::Outcome SteadyLoad::at(double load, std::size_t pods) const {
  const auto& curve = curves_[std::min<std::size_t>(std::bit_width(pods), curves_.size()) - 1];
  const double position = std::min(load, highest_load) * (1 / load_step);
  const int below = std::min<int>(static_cast<int>(position), points_a_curve - 2);
  const auto between = [&](double Outcome::* figure) {
    const double low = curve[below].*figure;
    return low + (curve[below + 1].*figure - low) * (position - below);
  };
  return {between(&Outcome::missed), between(&Outcome::lost), between(&Outcome::mean_latency_s)};
}

std::vector<SteadyLoad> steady_loads_of(const Site& site, std::uint64_t seed) {
  std::vector<SteadyLoad> steady;
  steady.reserve(site.tenants.size());
  for (const Tenant& tenant : site.tenants) {
    steady.emplace_back(site, tenant, seed);
  }
  return steady;
}

}  // namespace edgewise
