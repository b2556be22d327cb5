#include "planner/evaluate/failure_drill.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "planner/replay/replay.h"
#include "planner/replay/trials.h"

namespace edgewise {
namespace {

// The failed server is taken to be back after this, and each run ends there.
constexpr Seconds outage_s = 3 * hour_s;

double work_in(const Site& site, const Recording& recording, std::size_t tenant,
               std::size_t minute) {
  return recording.tenants[tenant][minute].requests.offered *
         site.tenants[tenant].service.cpu_per_request_s;
}

// The end of the window is left out, as it would cut an outage short.
std::size_t minute_to_fail(const Scenario& scenario, const Recording& recording,
                           FailureCost::When when) {
  const Window& window = scenario.held_out;
  const Seconds last = window.end - std::min(hour_s / 2, (window.end - window.start) / 2);
  std::size_t chosen = recording.minute_at(window.start);
  std::pair<long, double> most{std::numeric_limits<long>::min(), 0};
  for (std::size_t minute = chosen; recording.start_of(minute) < last; ++minute) {
    const long servers = std::lround(std::ceil(recording.site[minute].server_s / minute_s - 1e-6));
    std::pair rank{when == FailureCost::When::peak ? 0 : -servers, 0.0};
    for (std::size_t tenant = 0; tenant < scenario.site.tenants.size(); ++tenant) {
      rank.second += work_in(scenario.site, recording, tenant, minute);
    }
    chosen = rank > most ? minute : chosen;
    most = std::max(most, rank);
  }
  return chosen;
}

bool is_serving(const PodLife& pod, Seconds time) {
  return pod.ready <= time && time < pod.stopped;
}

// Those whose failure may be the worst: the one with the most work, and the one with the most work
// of tenants that have no pod elsewhere. None if no pod runs.
std::vector<std::size_t> servers_to_fail(const Site& site, const Recording& recording,
                                         std::size_t minute) {
  std::vector pods(site.tenants.size(), std::vector<double>(site.servers.size()));
  for (const PodLife& pod : recording.pods) {
    pods[pod.tenant][pod.server] += is_serving(pod, recording.start_of(minute)) ? 1 : 0;
  }
  // A tenant with no requests just then still counts, for as little as can be.
  constexpr double least_work = 1e-9;
  std::vector<double> work(site.servers.size());
  std::vector<double> sole_work(site.servers.size());
  for (std::size_t tenant = 0; tenant < pods.size(); ++tenant) {
    const double all = std::reduce(pods[tenant].begin(), pods[tenant].end());
    const double own = std::max(least_work, work_in(site, recording, tenant, minute));
    for (std::size_t server = 0; server < work.size() && all > 0; ++server) {
      work[server] += own * pods[tenant][server] / all;
      sole_work[server] += pods[tenant][server] == all ? own : 0;
    }
  }
  std::vector<std::size_t> servers;
  for (const std::vector<double>* amounts : {&work, &sole_work}) {
    const auto most = std::ranges::max_element(*amounts);
    const std::size_t server = most - amounts->begin();
    if (*most > 0 && std::ranges::count(servers, server) == 0) {
      servers.push_back(server);
    }
  }
  return servers;
}

int servers_on_at(const Site& site, const Recording& recording, Seconds time) {
  std::vector<ServerState> states(site.servers.size());
  for (const ServerEvent& event : recording.server_events) {
    states[event.server] = event.time <= time ? event.state : states[event.server];
  }
  return static_cast<int>(std::ranges::count(states, ServerState::on));
}

// One tenant in the two runs, with and without the failure.
class TenantOutage {
 public:
  TenantOutage(const Recording& spared, const Recording& failed, const ServerFailure& failure,
               std::size_t tenant)
      : spared_(&spared), failed_(&failed), failure_(failure), tenant_(tenant) {}

  RequestCounts extra_in(std::size_t minute) const {
    const RequestCounts& with = failed_->tenants[tenant_][minute].requests;
    const RequestCounts& without = spared_->tenants[tenant_][minute].requests;
    return {.within = with.within - without.within,
            .late = with.late - without.late,
            .lost = with.lost - without.lost};
  }

  // Kubernetes sends requests to the dead pods until it notices. Then the tenant stays down while
  // it has no ready pod, or while those that are left lose more than its SLO allows.
  Seconds down_s(const Slo& slo) const {
    if (!has_lost_a_pod()) {
      return 0;
    }
    Seconds end = first_time_with([](Seconds /*time*/) { return 1; });
    for (std::size_t minute = failed_->minute_at(end) + 1; minute < failed_->minutes(); ++minute) {
      const double offered = failed_->tenants[tenant_][minute].requests.offered;
      if (extra_in(minute).lost <= std::max(1.0, slo.loss * offered)) {
        break;
      }
      end = failed_->start_of(minute + 1);
    }
    return std::min(end, failed_->end) - failure_.time;
  }

  Seconds short_s() const {
    const int before = ready_at(*failed_, failure_.time);
    const auto wanted = [&](Seconds time) {
      return std::min(before, failed_->tenants[tenant_][failed_->minute_at(time)].replicas);
    };
    return has_lost_a_pod() ? first_time_with(wanted) - failure_.time : 0;
  }

 private:
  bool has_lost_a_pod() const {
    return std::ranges::any_of(failed_->pods, [&](const PodLife& pod) {
      return pod.tenant == tenant_ && pod.server == failure_.server &&
             is_serving(pod, failure_.time);
    });
  }

  int ready_at(const Recording& recording, Seconds time) const {
    return static_cast<int>(std::ranges::count_if(recording.pods, [&](const PodLife& pod) {
      return pod.tenant == tenant_ && is_serving(pod, time);
    }));
  }

  // Once the failure is noticed: when the tenant first has that many ready pods.
  Seconds first_time_with(const std::function<int(Seconds)>& pods) const {
    const Seconds noticed = failure_.time + ServerFailure::noticed_after_s;
    std::vector<Seconds> times{noticed};
    for (const PodLife& pod : failed_->pods) {
      if (pod.tenant == tenant_ && pod.ready > noticed && pod.ready != never) {
        times.push_back(pod.ready);
      }
    }
    for (std::size_t minute = failed_->minute_at(noticed) + 1; minute < failed_->minutes();
         ++minute) {
      times.push_back(failed_->start_of(minute));
    }
    std::ranges::sort(times);
    const auto first = std::ranges::find_if(
        times, [&](Seconds time) { return ready_at(*failed_, time) >= pods(time); });
    return first == times.end() ? failed_->end : *first;
  }

  const Recording* spared_;
  const Recording* failed_;
  ServerFailure failure_;
  std::size_t tenant_;
};

// The cost is the difference between the two runs, and is added to the whole window.
FailureCost cost_of(const Scenario& scenario, Recording whole, const Recording& spared,
                    const Recording& failed, const ServerFailure& failure) {
  const Site& site = scenario.site;
  FailureCost cost{.server = failure.server,
                   .time = failure.time,
                   .servers_on = servers_on_at(site, spared, failure.time)};
  // A request is scored in the minute of its arrival, which may be the one before.
  const std::size_t first = failed.minute_at(std::max(failed.start, failure.time - minute_s));
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const TenantOutage outage(spared, failed, failure, tenant);
    RequestCounts extra;
    for (std::size_t minute = first; minute < failed.minutes(); ++minute) {
      whole.tenants[tenant][minute].requests += outage.extra_in(minute);
      extra += outage.extra_in(minute);
    }
    cost.outages.push_back({.down_s = outage.down_s(site.tenants[tenant].slo),
                            .short_s = outage.short_s(),
                            .lost = std::max(0.0, extra.lost),
                            .late = std::max(0.0, extra.late)});
  }
  cost.score = score_of(site, whole, scenario.held_out);
  return cost;
}

// Worse is what breaks an SLO, then what keeps a tenant down longest, and then what loses most.
bool is_worse(const FailureCost& left, const FailureCost& right) {
  const auto harm = [](const FailureCost& cost) {
    return std::tuple(!cost.score.slo_met,
                      std::ranges::max(cost.outages, {}, &Outage::down_s).down_s,
                      cost.extra_misses());
  };
  return harm(left) > harm(right);
}

// These runs simulate each request only from an hour before the failure.
std::optional<FailureCost> worst_failure_in(std::size_t minute, const Scenario& scenario,
                                            const Policy& policy, const Recording& recording,
                                            WorldOptions options) {
  const Seconds time = recording.start_of(minute);
  Window window = scenario.held_out;
  window.end = std::min(window.end, time + outage_s);
  options.exact_from = std::max(time - hour_s, window.warm_up + minute_s);
  const Recording spared = replay(scenario.site, scenario.history, window, policy, options);
  std::optional<FailureCost> worst;
  for (const std::size_t server : servers_to_fail(scenario.site, spared, minute)) {
    options.failure = {server, time};
    const Recording failed = replay(scenario.site, scenario.history, window, policy, options);
    FailureCost cost = cost_of(scenario, recording, spared, failed, options.failure);
    if (!worst || is_worse(cost, *worst)) {
      worst = std::move(cost);
    }
  }
  return worst;
}

}  // namespace

double FailureCost::extra_misses() const {
  double misses = 0;
  for (const Outage& outage : outages) {
    misses += outage.lost + outage.late;
  }
  return misses;
}

std::vector<FailureCost> drill_failures(const Scenario& scenario, const Policy& policy,
                                        const Recording& recording, std::uint64_t seed) {
  const std::vector<SteadyLoad> steady = steady_loads_of(scenario.site, seed);
  constexpr std::array times{FailureCost::When::peak, FailureCost::When::fewest_servers};
  std::array<std::optional<FailureCost>, times.size()> found;
  for_each_in_parallel(times.size(), [&](std::size_t at) {
    found[at] = worst_failure_in(minute_to_fail(scenario, recording, times[at]), scenario, policy,
                                 recording, {.seed = seed, .keeps_events = true, .fluid = steady});
  });
  std::vector<FailureCost> costs;
  for (std::size_t at = 0; at < times.size(); ++at) {
    if (const std::optional<FailureCost>& cost = found[at]) {
      costs.push_back(*cost);
      costs.back().when = times[at];
    }
  }
  std::ranges::stable_sort(costs, is_worse);
  return costs;
}

}  // namespace edgewise
