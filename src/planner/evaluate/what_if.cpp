#include "planner/evaluate/what_if.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "model/scheduling/capacity.h"
#include "planner/replay/replay.h"
#include "planner/search/sizing.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

Score held_out_score(const Scenario& scenario, const Policy& policy, const WorldOptions& options) {
  const Window& window = scenario.held_out;
  return score_of(scenario.site, replay(scenario.site, scenario.history, window, policy, options),
                  window);
}

double work_in(const Site& site, const Recording& recording, std::size_t tenant,
               std::size_t minute) {
  return recording.tenants[tenant][minute].requests.offered *
         site.tenants[tenant].service.cpu_per_request_s;
}

std::size_t peak_minute(const Site& site, const Recording& recording, const Window& window) {
  std::pair<double, std::size_t> peak{-1, 0};
  for (std::size_t minute = recording.minute_at(window.start); minute < recording.minutes();
       ++minute) {
    double work = 0;
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      work += work_in(site, recording, tenant, minute);
    }
    peak = work > peak.first ? std::pair(work, minute) : peak;
  }
  return peak.second;
}

std::optional<std::size_t> busiest_server(const Site& site, const Recording& recording,
                                          std::size_t minute) {
  const Seconds time = recording.start_of(minute);
  std::vector<const PodLife*> serving;
  std::vector<double> pods(site.tenants.size());
  for (const PodLife& pod : recording.pods) {
    if (pod.ready <= time && time < pod.stopped) {
      serving.push_back(&pod);
      ++pods[pod.tenant];
    }
  }
  if (serving.empty()) {
    return std::nullopt;
  }
  std::vector<double> work(site.servers.size());
  for (const PodLife* pod : serving) {
    work[pod->server] += work_in(site, recording, pod->tenant, minute) / pods[pod->tenant];
  }
  return std::ranges::max_element(work) - work.begin();
}

// The fast world finds where to look, and the exact one decides.
std::optional<int> least_that_holds(int least, int most, const Site& site, std::uint64_t seed,
                                    const std::function<bool(int, const WorldOptions&)>& holds) {
  const std::vector<SteadyLoad> steady = steady_loads_of(site, seed);
  int index = 0;
  for (const WorldOptions& options :
       {WorldOptions{.seed = seed, .fluid = steady}, WorldOptions{.seed = seed}}) {
    index =
        first_passing(most - least + 1, index, [&](int at) { return holds(least + at, options); });
  }
  return least + index <= most ? std::optional(least + index) : std::nullopt;
}

}  // namespace

Growth growth_survived(const Scenario& scenario, const Policy& policy, std::uint64_t seed) {
  static constexpr std::array rises{0.1, 0.25, 0.5};
  const std::vector<SteadyLoad> steady = steady_loads_of(scenario.site, seed);
  std::map<int, Score> scores;
  int first_missed = 0;
  for (const WorldOptions& options :
       {WorldOptions{.seed = seed, .fluid = steady}, WorldOptions{.seed = seed}}) {
    first_missed = first_passing(rises.size(), first_missed, [&](int index) {
      Scenario grown = scenario;
      for (Demand& demand : grown.history.demand) {
        demand = demand.times(1 + rises[index]);
      }
      return !(scores[index] = held_out_score(grown, policy, options)).slo_met;
    });
  }
  Growth growth{.survived = first_missed > 0 ? rises[first_missed - 1] : 0};
  if (first_missed < std::ssize(rises)) {
    growth.missed_at = rises[first_missed];
    for (std::size_t tenant = 0; tenant < scenario.site.tenants.size(); ++tenant) {
      if (!scores[first_missed].tenants[tenant].slo_met) {
        growth.first_to_miss.push_back(tenant);
      }
    }
  }
  return growth;
}

// The cost is the difference between two runs, with and without the failure, and is then added to
// the whole window. Those runs simulate each request only from an hour before the failure. The
// server is taken to be back after three hours.
std::optional<FailureCost> cost_of_failure(const Scenario& scenario, const Policy& policy,
                                           const Recording& recording, std::uint64_t seed) {
  constexpr Seconds outage_s = 3 * hour_s;
  const Site& site = scenario.site;
  const std::size_t peak = peak_minute(site, recording, scenario.held_out);
  const Seconds time = recording.start_of(peak);
  Window window = scenario.held_out;
  window.end = std::min(window.end, time + outage_s);
  const std::vector<SteadyLoad> steady = steady_loads_of(site, seed);
  WorldOptions options{.seed = seed,
                       .keeps_events = true,
                       .fluid = steady,
                       .exact_from = std::max(time - hour_s, window.warm_up + minute_s)};
  const Recording spared = replay(site, scenario.history, window, policy, options);
  const std::optional<std::size_t> server = busiest_server(site, spared, peak);
  if (!server) {
    return std::nullopt;
  }
  options.failure = {*server, time};
  const Recording failed = replay(site, scenario.history, window, policy, options);

  FailureCost cost{
      .server = *server, .time = time, .extra_misses = std::vector<double>(site.tenants.size())};
  Recording whole = recording;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    for (std::size_t minute = peak - std::min<std::size_t>(peak, 1); minute < failed.minutes();
         ++minute) {
      const RequestCounts& with = failed.tenants[tenant][minute].requests;
      const RequestCounts& without = spared.tenants[tenant][minute].requests;
      whole.tenants[tenant][minute].requests += {.within = with.within - without.within,
                                                 .late = with.late - without.late,
                                                 .lost = with.lost - without.lost};
      cost.extra_misses[tenant] += without.within - with.within;
    }
    cost.extra_misses[tenant] = std::max(0.0, cost.extra_misses[tenant]);
  }
  cost.score = score_of(site, whole, scenario.held_out);
  return cost;
}

std::optional<int> min_servers_needed(const Scenario& scenario, const Policy& policy,
                                      std::uint64_t seed) {
  const Site& site = scenario.site;
  if (policy.power.method == all_on || !can_switch_off(site)) {
    return std::nullopt;
  }
  return least_that_holds(site.min_servers + 1, static_cast<int>(site.servers.size()), site, seed,
                          [&](int powered, const WorldOptions& options) {
                            Scenario changed = scenario;
                            changed.site.min_servers = powered;
                            return held_out_score(changed, policy, options).slo_met;
                          });
}

std::optional<int> servers_lacking(const Scenario& scenario, Policy policy, std::uint64_t seed) {
  const auto count = static_cast<int>(scenario.site.servers.size());
  policy.share = {first_come};
  return least_that_holds(
      1, 3 * count, scenario.site, seed, [&](int more, const WorldOptions& options) {
        return held_out_score(with_server_count(scenario, count + more), policy, options).slo_met;
      });
}

}  // namespace edgewise
