#include "planner/evaluate/failure_drill.h"

#include <algorithm>
#include <functional>
#include <map>

#include "planner/replay/checkpointed_replay.h"

namespace edgewise {
namespace {

double work_in(const Site& site, const Recording& recording, std::size_t tenant,
               std::size_t minute) {
  return recording.tenants[tenant][minute].requests.offered *
         site.tenants[tenant].service.cpu_per_request_s;
}

bool is_serving(const PodLife& pod, Seconds time) {
  return pod.ready <= time && time < pod.stopped;
}

// What a server has to lose in one minute.
struct Stake {
  Seconds sole_startup_s = -1;  // the longest of any tenant that has requests, and no pod elsewhere
  double work = 0;

  bool holds_a_whole_tenant() const { return sole_startup_s >= 0; }
  auto operator<=>(const Stake&) const = default;
};

// For each server. `pods` are those that serve in that minute.
std::vector<Stake> stakes_in(const Site& site, const Recording& recording, std::size_t minute,
                             const std::vector<const PodLife*>& pods) {
  std::vector<int> of_tenant(site.tenants.size());
  std::map<std::pair<std::size_t, std::size_t>, int> by_tenant_and_server;
  for (const PodLife* pod : pods) {
    ++of_tenant[pod->tenant];
    ++by_tenant_and_server[{pod->tenant, pod->server}];
  }
  std::vector<Stake> stakes(site.servers.size());
  for (const auto& [place, count] : by_tenant_and_server) {
    const auto [tenant, server] = place;
    const double work = work_in(site, recording, tenant, minute);
    Stake& stake = stakes[server];
    stake.work += work * count / of_tenant[tenant];
    if (count == of_tenant[tenant] && work > 0) {
      stake.sole_startup_s =
          std::max(stake.sole_startup_s, site.tenants[tenant].service.startup_max_s);
    }
  }
  return stakes;
}

// Calls `visit` with each minute in the span, and the servers' stakes in it.
void for_each_minute(const Site& site, const Recording& recording, Seconds from, Seconds to,
                     const std::function<void(std::size_t, const std::vector<Stake>&)>& visit) {
  std::vector<const PodLife*> coming;
  coming.reserve(recording.pods.size());
  for (const PodLife& pod : recording.pods) {
    coming.push_back(&pod);
  }
  std::ranges::stable_sort(coming, std::greater{}, &PodLife::ready);
  std::vector<const PodLife*> serving;
  for (std::size_t minute = recording.minute_at(from); recording.start_of(minute) < to; ++minute) {
    const Seconds time = recording.start_of(minute);
    for (; !coming.empty() && coming.back()->ready <= time; coming.pop_back()) {
      serving.push_back(coming.back());
    }
    std::erase_if(serving, [&](const PodLife* pod) { return !is_serving(*pod, time); });
    visit(minute, stakes_in(site, recording, minute, serving));
  }
}

double most_servers_in(const Recording& recording, std::size_t first, std::size_t minutes) {
  const auto span =
      std::span(recording.site).subspan(first, std::min(minutes, recording.minutes() - first));
  return std::ceil(std::ranges::max(span, {}, &SiteMinute::server_s).server_s / minute_s - 1e-6);
}

// The end of the window is left out, as it would cut an outage short.
std::size_t minute_to_fail(const Scenario& scenario, const Recording& recording,
                           FailureCost::When when) {
  const Window& window = scenario.held_out;
  const Seconds last = window.end - std::min(hour_s / 2, (window.end - window.start) / 2);
  std::size_t chosen = recording.minute_at(window.start);
  // A minute that is just before a boot would make the failure look harmless.
  constexpr std::size_t steady_minutes = 30;
  std::tuple most{-never, 0.0, 0.0, 0.0};
  for_each_minute(scenario.site, recording, window.start, last,
                  [&](std::size_t minute, const std::vector<Stake>& stakes) {
                    double work = 0;
                    for (const Stake& stake : stakes) {
                      work += stake.work;
                    }
                    const std::tuple rank =
                        when == FailureCost::When::peak
                            ? std::tuple(0.0, 0.0, 0.0, work)
                            : std::tuple(-most_servers_in(recording, minute, 1),
                                         std::ranges::max(stakes).sole_startup_s,
                                         -most_servers_in(recording, minute, steady_minutes), work);
                    chosen = rank > most ? minute : chosen;
                    most = std::max(most, rank);
                  });
  return chosen;
}

// Those whose failure may be the worst: the one with the most work, and those that hold all pods of
// the tenants that are slowest to start. None if no pod has work.
std::vector<std::size_t> servers_to_fail(const Site& site, const Recording& recording,
                                         std::size_t minute) {
  constexpr std::size_t most_tried = 3;
  const Seconds time = recording.start_of(minute);
  std::vector<Stake> stakes;
  for_each_minute(site, recording, time, time + 1,
                  [&](std::size_t /*minute*/, const std::vector<Stake>& found) { stakes = found; });
  const auto busiest = std::ranges::max_element(stakes, {}, &Stake::work);
  if (busiest->work == 0) {
    return {};
  }
  std::vector<std::size_t> servers{static_cast<std::size_t>(busiest - stakes.begin())};
  while (servers.size() < most_tried) {
    stakes[servers.back()] = {};
    const auto next = std::ranges::max_element(stakes);
    if (!next->holds_a_whole_tenant()) {
      break;
    }
    servers.push_back(next - stakes.begin());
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
FailureCost cost_of(const Scenario& scenario, const Recording& spared, const Recording& failed,
                    const ServerFailure& failure) {
  const Site& site = scenario.site;
  Recording whole = spared;
  FailureCost cost{.server = failure.server,
                   .time = failure.time,
                   .watched_s = failed.end - failure.time,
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

std::optional<FailureCost> worst_failure_in(std::size_t minute, const Scenario& scenario,
                                            CheckpointedReplay& replay) {
  const Recording& spared = replay.recording();
  const Seconds time = spared.start_of(minute);
  const Seconds end = std::min(spared.end, time + drilled_outage_s);
  std::optional<FailureCost> worst;
  for (const std::size_t server : servers_to_fail(scenario.site, spared, minute)) {
    const ServerFailure failure{server, time};
    FailureCost cost = cost_of(scenario, spared, replay.with_failure(failure, end), failure);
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

std::vector<FailureCost> drill_failures(const Scenario& scenario, CheckpointedReplay& replay) {
  std::vector<FailureCost> costs;
  for (const auto when : {FailureCost::When::peak, FailureCost::When::fewest_servers}) {
    if (std::optional<FailureCost> cost = worst_failure_in(
            minute_to_fail(scenario, replay.recording(), when), scenario, replay)) {
      cost->when = when;
      costs.push_back(std::move(*cost));
    }
  }
  std::ranges::stable_sort(costs, is_worse);
  return costs;
}

}  // namespace edgewise
