#include "planner/evaluate/running_plan.h"

#include <algorithm>
#include <cmath>

#include "planner/evaluate/diagnosis.h"
#include "policy/controller.h"
#include "world/world.h"

namespace edgewise {
namespace {

std::optional<std::size_t> place_in_plan(const RunningPlan& running, const Tenant& tenant) {
  const std::vector<Tenant>& known = running.site.tenants;
  const auto found = std::ranges::find(known, tenant.name, &Tenant::name);
  return found == known.end() ? std::nullopt : std::optional<std::size_t>(found - known.begin());
}

Policy policy_for_todays_tenants(const RunningPlan& running, const Site& site,
                                 const std::vector<Millicores>& requests) {
  Policy policy = running.policy;
  policy.scale.clear();
  policy.cpu_requests.clear();
  policy.fallback_hpas.clear();
  for (const Tenant& tenant : site.tenants) {
    const auto place = place_in_plan(running, tenant);
    const bool has_fallback = place && !running.policy.fallback_hpas.empty();
    policy.scale.push_back(place ? running.policy.scale[*place] : Choice{keep_scaling});
    policy.cpu_requests.push_back(place ? running.policy.cpu_requests[*place]
                                        : tenant.pod.cpu_request);
    policy.fallback_hpas.push_back(has_fallback ? running.policy.fallback_hpas[*place] : Json());
    // The plan's shares have no part for a new tenant, whose pods take what they find.
    policy.share = place ? policy.share : Choice{first_come};
  }
  policy = with_overcommit(policy, site, policy.overcommit, requests);
  policy.cpu_requests = requests;
  return policy;
}

Site site_as_the_plan_knows_it(const RunningPlan& running, Site site) {
  const Site& then = running.site;
  site.min_servers = then.min_servers;
  site.min_off_s = then.min_off_s;
  site.spare_servers = then.spare_servers;
  site.max_power_cycles_per_day = then.max_power_cycles_per_day;
  site.calendar = then.calendar;
  for (Server& server : site.servers) {
    const auto known = std::ranges::find(then.servers, server.name, &Server::name);
    server.keep_on = server.keep_on || known == then.servers.end() || !known->may_go_off();
  }
  for (Tenant& tenant : site.tenants) {
    if (const auto place = place_in_plan(running, tenant)) {
      const Tenant& known = then.tenants[*place];
      tenant.service = known.service;
      tenant.slo = known.slo;
      tenant.min_replicas = known.min_replicas;
      tenant.max_replicas = known.max_replicas;
    }
  }
  return site;
}

// As `replay`, but the controller's site is not the world's.
Recording replay_with_beliefs(const Scenario& scenario, const Site& real, const Site& believed,
                              const Policy& policy, std::uint64_t seed) {
  const Window& window = scenario.held_out;
  Controller controller(believed, policy, {}, {.shutdown_timeout_s = shutdown_timeout_for(real)});
  World world(real, scenario.history, window, {.seed = seed, .keeps_events = true});
  const Seconds interval_s = real.metrics.interval_s;
  const Seconds phase = window.warm_up + std::fmod(real.metrics.lag_s, interval_s);
  Seconds now = window.warm_up;
  for (std::int64_t step = 1; now < window.end; ++step) {
    const Observation observation = world.observe_at(now);
    world.apply(controller.step(observation, now));
    now = phase + interval_s * static_cast<double>(step);
  }
  return std::move(world).finish();
}

}  // namespace

std::vector<Millicores> requests_under(const RunningPlan& running, const Site& site) {
  std::vector<Millicores> requests;
  for (const Tenant& tenant : site.tenants) {
    const auto place = place_in_plan(running, tenant);
    // A release that changes a request also replaces the plan's.
    const bool is_as_planned =
        place && running.site.tenants[*place].pod.cpu_request == tenant.pod.cpu_request;
    requests.push_back(is_as_planned ? running.policy.cpu_requests[*place]
                                     : tenant.pod.cpu_request);
  }
  return requests;
}

RunningReplay replay_as_running(Scenario scenario, const RunningPlan& running,
                                const std::vector<Millicores>& requests, std::uint64_t seed) {
  const Policy policy = policy_for_todays_tenants(running, scenario.site, requests);
  scenario = with_tenants_kept(std::move(scenario), tenants_kept_by(policy));
  const Site real = with_cpu_requests(scenario.site, policy);
  Result result{.key = "recommended",
                .policy = policy,
                .recording = replay_with_beliefs(
                    scenario, real, site_as_the_plan_knows_it(running, real), policy, seed)};
  result.runs = {score_of(real, result.recording, scenario.held_out)};
  for (std::size_t tenant = 0; tenant < real.tenants.size(); ++tenant) {
    result.causes.push_back(result.score().tenants[tenant].slo_met
                                ? ""
                                : cause_without_hint(cause_of_miss(
                                      real, policy, tenant, result.recording, scenario.held_out)));
  }
  return {std::move(scenario), std::move(result)};
}

bool is_for_another_site(const RunningPlan& running, const Site& site) {
  const auto rules_of = [](const Site& one) {
    return std::tie(one.min_servers, one.min_off_s, one.spare_servers, one.max_power_cycles_per_day,
                    one.calendar);
  };
  const auto is_same_server = [](const Server& left, const Server& right) {
    return left.name == right.name && left.may_go_off() == right.may_go_off();
  };
  const auto is_same_tenant = [](const Tenant& left, const Tenant& right) {
    return left.name == right.name && left.min_replicas == right.min_replicas &&
           left.max_replicas == right.max_replicas;
  };
  return rules_of(running.site) != rules_of(site) ||
         !std::ranges::is_permutation(running.site.servers, site.servers, is_same_server) ||
         !std::ranges::is_permutation(running.site.tenants, site.tenants, is_same_tenant);
}

}  // namespace edgewise
