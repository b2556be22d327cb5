#include "planner/evaluate/no_saving.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/scheduling/capacity.h"
#include "planner/evaluate/refusals.h"

namespace edgewise {
namespace {

bool saves_something(const Score& today, const Score& planned, Objective objective) {
  const auto is_less = [&](double Score::* figure) {
    constexpr double about_the_same = 0.995;  // as in the verdict
    return planned.*figure < about_the_same * today.*figure;
  };
  return is_less(&Score::energy_kwh) || (objective == Objective::cost && is_less(&Score::cost)) ||
         (objective == Objective::pod_hours && is_less(&Score::pod_hours));
}

std::string why_none_can_go_off(const Site& site) {
  if (site.servers.size() == 1) {
    return "the site's only server must stay on";
  }
  if (std::ranges::none_of(site.servers,
                           [](const Server& one) { return one.boot_s.has_value(); })) {
    return "no server has a `boot` time, so none can go off";
  }
  if (std::ranges::none_of(site.servers, &Server::may_go_off)) {
    return "every server that could go off has `keep_on`, or hosts workloads";
  }
  return site.max_power_cycles_per_day == 0
             ? "`max_power_cycles_per_day` is 0, so no server can go off"
             : fmt::format("`min_servers` is {}, which is all of them", site.min_servers);
}

// The first of its rules that can keep all the servers on.
std::optional<std::string_view> rule_that_holds_servers(const Site& site, const Tenant& tenant) {
  const auto servers = std::ssize(site.servers);
  const auto is_one_a_server = [&](const TenantsByDomain& rule) {
    return rule.topology_key == hostname_key &&
           std::ranges::find(rule.tenants, tenant.name) != rule.tenants.end();
  };
  if (tenant.spread >= servers) {
    return "`spread`";
  }
  if (tenant.fewest_replicas() >= servers) {
    if (std::ranges::any_of(tenant.anti_affinity, is_one_a_server)) {
      return "`anti_affinity`";
    }
    if (!std::ranges::all_of(tenant.topology_spread, &TopologySpread::honors_taints)) {
      return "`topology_spread`";
    }
    if (tenant.drain == Drain::forbidden) {
      return "`drain: never`";
    }
  }
  return std::nullopt;
}

std::string shares_reserved(const Site& site, const Result& planned) {
  const Score& score = planned.score();
  double cpu = 0;
  double memory = 0;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const double pods = score.tenants[tenant].pod_hours / score.hours;
    cpu += pods * static_cast<double>(planned.policy.cpu_requests[tenant]);
    memory += pods * static_cast<double>(site.tenants[tenant].pod.memory);
  }
  Resources all;
  for (const Server& server : site.servers) {
    all += server.capacity;
  }
  return fmt::format("{:.0f}% of the site's CPU and {:.0f}% of its memory",
                     100 * cpu / std::max(1.0, static_cast<double>(all.cpu)),
                     100 * memory / std::max(1.0, static_cast<double>(all.memory)));
}

// Reasons are ranked as servers are added, so the last that holds a server for most of the window
// is that of the server which would be the first to go off.
std::optional<std::pair<WhyOn, TimeOn>> last_lasting_reason(const Evaluation& evaluation) {
  const Seconds half_s = evaluation.verdict().score().hours * hour_s / 2;
  std::optional<std::pair<WhyOn, TimeOn>> last;
  for (const ServerReasons& reasons : evaluation.gap.servers) {
    for (const auto& [why, time] : reasons) {
      if (time.length_s > half_s && (!last || why > last->first)) {
        last = {why, time};
      }
    }
  }
  return last;
}

std::optional<std::string> what_holds_the_last_server(const Site& site,
                                                      const Evaluation& evaluation) {
  const auto reason = last_lasting_reason(evaluation);
  if (!reason) {
    return std::nullopt;
  }
  const std::string names = names_or_count(reason->second.tenants, "tenants");
  switch (reason->first) {
    case WhyOn::calendar:
      return "the `calendar` keeps the servers on";
    case WhyOn::spare_servers:
      return fmt::format("`spare_servers` is {}, which keeps on those that the load leaves free",
                         site.spare_servers);
    case WhyOn::minimum_replicas:
      return fmt::format("the minimum replicas of {} fill the servers. Pods reserve {}", names,
                         shares_reserved(site, evaluation.verdict()));
    case WhyOn::rollout:
      return fmt::format(
          "pods reserve {}, and with a server off a rollout of {} would have no room for its extra "
          "pod",
          shares_reserved(site, evaluation.verdict()), names);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<std::string> why_nothing_is_saved(const Site& site, const Evaluation& evaluation,
                                                const SearchOptions& options) {
  const Score& today = evaluation.results.front().score();
  const Result& planned = evaluation.verdict();
  if (!today.slo_met || !planned.score().slo_met ||
      saves_something(today, planned.score(), options.objective)) {
    return std::nullopt;
  }
  if (!can_switch_off(site)) {
    return why_none_can_go_off(site);
  }
  if (!may_switch_off(options)) {
    return "`--power always-on` keeps every server on";
  }
  for (const Tenant& tenant : site.tenants) {
    if (const auto rule = rule_that_holds_servers(site, tenant)) {
      return fmt::format("the {} of {} keeps a pod on every server", *rule, tenant.name);
    }
  }
  if (auto cause = what_holds_the_last_server(site, evaluation)) {
    return cause;
  }
  return fmt::format(
      "no server was spare for long enough. It keeps {:.1f} of {} on, with pods that reserve {} on "
      "average, and with room for their bursts",
      planned.score().server_hours / today.hours, site.servers.size(),
      shares_reserved(site, planned));
}

}  // namespace edgewise
