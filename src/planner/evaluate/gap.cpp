#include "planner/evaluate/gap.h"

#include <algorithm>
#include <cmath>

#include "model/power.h"
#include "planner/bound/power_floor.h"
#include "planner/replay/score.h"

namespace edgewise {
namespace {

using JoulesByCause = std::map<GapCause, double>;

GapCause cause_of(WhyOn why) {
  switch (why) {
    case WhyOn::keep_on:
    case WhyOn::no_boot:
    case WhyOn::min_servers:
    case WhyOn::calendar:
    case WhyOn::placement:
    case WhyOn::spread:
    case WhyOn::minimum_replicas:
      return GapCause::rules;
    case WhyOn::cpu_in_use:
      return GapCause::peaks;
    case WhyOn::memory:
    case WhyOn::cpu_reserved:
    case WhyOn::other_resource:
      return GapCause::reservations;
    case WhyOn::spare_servers:
      return GapCause::spare_servers;
    case WhyOn::rollout:
      return GapCause::rollout;
    case WhyOn::always_on:
      return GapCause::always_on;
    case WhyOn::no_data:
      return GapCause::no_data;
    case WhyOn::undrainable:
      return GapCause::undrainable;
    case WhyOn::power_cycles:
      return GapCause::power_cycles;
    case WhyOn::min_off:
      return GapCause::min_off;
    case WhyOn::headroom:
      return GapCause::headroom;
    case WhyOn::booting:
    case WhyOn::shutting_down:
      break;
  }
  return GapCause::switching;
}

// What the servers drew above standby for being powered at all.
JoulesByCause joules_of_servers(const Site& site, const std::vector<ServerReasons>& reasons) {
  JoulesByCause joules;
  for (std::size_t index = 0; index < site.servers.size(); ++index) {
    const Server& server = site.servers[index];
    for (const auto& [why, time] : reasons[index]) {
      const Watts watts = why == WhyOn::booting ? boot_watts(server) - server.power.standby
                                                : power_floor_of(server).idle;
      joules[cause_of(why)] += watts * time.length_s - time.avoidable_joules;
      joules[GapCause::server_kind] += time.avoidable_joules;
    }
  }
  return joules;
}

// Of start-ups, idle burn and other pods, at their servers' cheapest watts a core.
double joules_of_pods(const Scenario& scenario, const Recording& recording, const Score& score) {
  const Site& site = scenario.site;
  const auto in_window = [&](Seconds time) {
    return std::clamp(time, scenario.held_out.start, scenario.held_out.end);
  };
  std::vector<Watts> per_core(site.servers.size());
  std::ranges::transform(site.servers, per_core.begin(), [](const Server& server) {
    return power_floor_of(server).least_per_core();
  });
  double joules = 0;
  for (const PodLife& pod : recording.pods) {
    const Tenant& tenant = site.tenants[pod.tenant];
    const Seconds starting_s = in_window(std::min(pod.ready, pod.stopped)) - in_window(pod.placed);
    const Seconds ready_s = std::max(0.0, in_window(pod.gone) - in_window(pod.ready));
    joules += per_core[pod.server] * (to_cores(tenant.cpu_to_start()) * starting_s +
                                      to_cores(tenant.service.idle_cpu) * ready_s);
  }
  for (std::size_t other = 0; other < site.other_pods.size(); ++other) {
    joules += std::ranges::min(per_core) * to_cores(site.other_pods[other].cpu_use) *
              score.other_pods[other].pod_hours * hour_s;
  }
  return joules;
}

Seconds work_answered_s(const Site& site, const Score& score) {
  Seconds work_s = 0;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const RequestCounts& requests = score.tenants[tenant].requests;
    work_s += (requests.within + requests.late) * site.tenants[tenant].service.cpu_per_request_s;
  }
  return work_s;
}

// Takes it off each cause from `first` on, in turn. The last takes all that is left.
void take_off(double unavoidable, GapCause first, JoulesByCause& joules) {
  for (auto& [cause, amount] : joules) {
    const double taken =
        cause == GapCause::allowed_loss ? unavoidable : std::min(amount, unavoidable);
    if (cause >= first) {
      amount -= taken;
      unavoidable -= taken;
    }
  }
}

}  // namespace

Gap gap_to_bound(const Scenario& scenario, const Policy& policy, const Recording& recording,
                 const EnergyBound& bound) {
  const Site& site = scenario.site;
  const Score score = score_of(site, recording, scenario.held_out);
  Gap gap{.servers = why_servers_were_on(scenario, policy, recording)};

  JoulesByCause joules = joules_of_servers(site, gap.servers);
  joules[GapCause::pod_cpu] = joules_of_pods(scenario, recording, score);
  joules[GapCause::allowed_loss] = bound.least_per_core * work_answered_s(site, score);
  double rest = score.energy_kwh * joules_per_kwh - bound.standby_joules - bound.hosted_joules;
  for (const auto& [cause, amount] : joules) {
    rest -= amount;
  }
  // It is negative if the requests happened to need less CPU than their mean.
  joules[rest > 0 ? GapCause::cpu_efficiency : GapCause::allowed_loss] += rest;

  take_off(bound.work_joules, GapCause::allowed_loss, joules);
  take_off(bound.pods_joules, GapCause::pod_cpu, joules);
  take_off(bound.servers_joules, GapCause::rules, joules);
  for (const auto& [cause, amount] : joules) {
    constexpr double rounding_joules = 1e-3;
    if (std::abs(amount) > rounding_joules) {
      gap.kwh[cause] = amount / joules_per_kwh;
    }
  }
  return gap;
}

}  // namespace edgewise
