#include "planner/evaluate/remedy_ladders.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/scheduling/capacity.h"
#include "planner/hosting/hosting.h"

namespace edgewise {
namespace {

// Of the kinds that most of the tenants may use, the one that holds most of their pods, and then
// the one that draws least.
Server server_to_add(const Scenario& scenario, const std::vector<std::size_t>& tenants) {
  const Site site = site_without_hosting(scenario);
  return std::ranges::max(site.servers, {}, [&](const Server& server) {
    int served = 0;
    double pods = 0;
    for (const std::size_t index : tenants) {
      const Tenant& tenant = site.tenants[index];
      if (may_run_on(tenant, server)) {
        ++served;
        pods += static_cast<double>(server.capacity.how_many(tenant.pod.reservation()));
      }
    }
    return std::tuple(served, pods * server.speed, -server.power.idle);
  });
}

// A policy that was fitted to a site that is too small says little of a larger one.
RemedyLadder ladder_of_servers(const Scenario& scenario, const std::vector<std::size_t>& tenants) {
  const Site& site = scenario.site;
  const std::string group = server_to_add(scenario, tenants).group;
  const auto count = std::ranges::count(site.servers, group, &Server::group);
  const auto change_at = [group, count](int step) {
    const int more = step + 1;
    return SiteChange{
        .what = more == 1 ? "one more server like " + group
                          : fmt::format("{} more servers like {}", more, group),
        .set = {fmt::format("servers.{}.count={}", group, count + more)},
        .in_cluster_first = {more == 1 ? "add the server as a node" : "add the servers as nodes"}};
  };
  return {.steps = std::clamp(3 * static_cast<int>(site.servers.size()), 16, 200),
          .change_at = change_at,
          .steps_tried_first = 2};
}

RemedyLadder ladder_of_min_servers(const Site& site) {
  return {.steps = static_cast<int>(site.servers.size()) - site.min_servers,
          .change_at = [lowest = site.min_servers + 1](int step) {
            return SiteChange{fmt::format("min_servers: {}", lowest + step),
                              {fmt::format("min_servers={}", lowest + step)}};
          }};
}

// Pods that would be a third busy in the tenant's busiest held-out minute, as a tight SLO may need.
int ample_replicas(const Scenario& scenario, std::size_t tenant) {
  const Window& window = scenario.held_out;
  double most = 0;
  for (Seconds start = window.start; start < window.end; start += minute_s) {
    most = std::max(most, scenario.history.demand[tenant].requests_between(
                              start, std::min(start + minute_s, window.end)));
  }
  const double busy_pods =
      most / minute_s / saturated_rate(scenario.site, scenario.site.tenants[tenant]);
  return static_cast<int>(std::min<double>(std::ceil(3 * busy_pods), most_replicas));
}

// Each tenant's bound rises evenly, to twice what it is or to ample, whichever is more. For the one
// that has furthest to go, a step is one pod, unless that makes too many steps.
RemedyLadder ladder_of_replicas(const Scenario& scenario, const std::vector<std::size_t>& tenants,
                                bool raises_maximum) {
  constexpr int most_steps = 32;
  struct Rise {
    const Tenant* tenant;
    int from;
    int by;
  };
  std::vector<Rise> rises;
  std::vector<std::string> names;
  int steps = 0;
  for (const std::size_t index : tenants) {
    const Tenant& tenant = scenario.site.tenants[index];
    const int from = raises_maximum ? tenant.max_replicas : tenant.fewest_replicas();
    const int to = std::min(std::max(2 * from, ample_replicas(scenario, index)), most_replicas);
    // Counts that are replayed as they were recorded follow no bound.
    if (!(tenant.is_kept() && scenario.history.replicas.contains(index))) {
      rises.push_back({&tenant, from, to - from});
      names.push_back(tenant.name);
      steps = std::clamp(to - from, steps, most_steps);
    }
  }
  const auto change_at = [rises, names, steps, raises_maximum](int step) {
    SiteChange change;
    int replicas = 0;
    for (const Rise& rise : rises) {
      replicas = rise.from + (rise.by * (step + 1) + steps - 1) / steps;
      if (raises_maximum) {
        change.set_max_replicas(*rise.tenant, replicas);
      } else {
        change.set_min_replicas(*rise.tenant, replicas);
      }
    }
    const std::string_view key = raises_maximum ? "replicas.max" : "replicas.min";
    change.what = rises.size() == 1
                      ? fmt::format("a {} of {} for {}", key, replicas, names.front())
                      : fmt::format("a higher {} for {}", key, names_or_count(names, "tenants"));
    return change;
  };
  return {steps, change_at};
}

}  // namespace

std::vector<RemedyLadder> remedy_ladders(const Scenario& scenario, const Result& missed) {
  const Site& site = scenario.site;
  std::map<Shortage, std::vector<std::size_t>> tenants_short_of;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    if (missed.score().tenants[tenant].slo_met) {
      continue;
    }
    for (const Shortage shortage :
         shortages_of(site, missed.policy, tenant, missed.recording, scenario.held_out)) {
      tenants_short_of[shortage].push_back(tenant);
    }
  }
  std::vector<RemedyLadder> ladders;
  for (const auto& [shortage, tenants] : tenants_short_of) {
    if (shortage == Shortage::servers) {
      ladders.push_back(ladder_of_servers(scenario, tenants));
    } else if (shortage == Shortage::servers_on) {
      ladders.push_back(ladder_of_min_servers(site));
    } else {
      ladders.push_back(ladder_of_replicas(scenario, tenants, shortage == Shortage::pods_allowed));
    }
    ladders.back().shortage = shortage;
  }
  std::erase_if(ladders, [](const RemedyLadder& ladder) { return ladder.steps == 0; });
  return ladders;
}

}  // namespace edgewise
