#include "survey/draft/rule_drafts.h"

#include <fmt/format.h>

#include <algorithm>

namespace edgewise {
namespace {

bool is_kept(const FoundTenant& tenant) {
  return !tenant.workload->other_scaler.empty();
}

struct ReplicaBounds {
  int least = 1;
  int most = 1;
  std::string why;
};

ReplicaBounds replica_bounds(const FoundTenant& tenant) {
  const SurveyedWorkload& workload = *tenant.workload;
  const int today = std::max(1, workload.replicas);
  if (workload.hpa) {
    const int least = workload.hpa->min_replicas;
    const int most = workload.hpa->max_replicas;
    const int admitted =
        static_cast<int>(workload.now->pods.size()) + workload.quota_room.value_or(most);
    if (admitted < most && !is_kept(tenant)) {
      return {least, std::max(least, admitted),
              fmt::format("its HPA allows {}, but a quota no more than this", most)};
    }
    return {least, most};
  }
  if (is_kept(tenant)) {
    const double seen = std::min<double>(tenant.survey.most_replicas.value_or(0), most_replicas);
    return {1, std::max(today, static_cast<int>(seen)), "the most that it has had"};
  }
  if (const std::string why = workload.now->why_it_runs_once(); !why.empty()) {
    return {1, 1, "it may not run twice: " + why};
  }
  return {today, today, "it has no HPA, so it keeps its count; widen this to let a plan scale it"};
}

void add_keeping(const FoundTenant& tenant, bool has_cpu_target, DraftItem& draft,
                 std::vector<std::string>& warnings) {
  draft.push_back(
      {"scale", keep_scaling, "its scaling belongs to " + tenant.workload->other_scaler});
  if (tenant.survey.replicas_query.empty()) {
    warnings.push_back(fmt::format(
        "{}: Prometheus does not have its past replica counts, so it is replayed {}; give it a "
        "`replica_history`",
        tenant.name, has_cpu_target ? "under its HPA's CPU target" : "at today's count"));
    return;
  }
  draft.push_back(replica_history_entry(tenant));
}

std::string counted_pods(const TenantsByDomain& pods) {
  return fmt::format("topology_key: {}, tenants: {}", yaml_string(pods.topology_key),
                     yaml_list(pods.tenants));
}

std::string spread_text(const TopologySpread& rule) {
  return fmt::format(
      "{{{}, max_skew: {}, node_taints_policy: {}{}{}}}", counted_pods(rule.pods), rule.max_skew,
      rule.honors_taints ? "Honor" : "Ignore",
      rule.min_domains > 1 ? fmt::format(", min_domains: {}", rule.min_domains) : "",
      rule.empty_domains > 0 ? fmt::format(", empty_domains: {}", rule.empty_domains) : "");
}

template <typename Rule, typename Format>
void add_list(const char* key, const std::vector<Rule>& rules, Format format, const char* comment,
              DraftItem& draft) {
  std::vector<std::string> items(rules.size());
  std::ranges::transform(rules, items.begin(), format);
  if (!items.empty()) {
    draft.push_back({key, fmt::format("[{}]", fmt::join(items, ", ")), comment});
  }
}

}  // namespace

DraftEntry replica_history_entry(const FoundTenant& tenant) {
  return {.key = "replica_history",
          .entries = {{"query", yaml_string(tenant.survey.replicas_query)},
                      {"history", format_duration(tenant.history_s)}}};
}

void add_scaling_rules(const FoundTenant& tenant, std::optional<long> target_percent,
                       DraftItem& draft, std::vector<std::string>& warnings) {
  const SurveyedWorkload& workload = *tenant.workload;
  const auto [least, most, why] = replica_bounds(tenant);
  draft.push_back({"replicas", fmt::format("{{min: {}, max: {}}}", least, most), why});
  if (target_percent) {
    const std::string& behavior = workload.hpa->behavior;
    const std::string value = fmt::format("{{hpa: {{target: {}%{}{}}}}}", *target_percent,
                                          behavior.empty() ? "" : ", behavior: ", behavior);
    draft.push_back(workload.hpa->has_other_metrics
                        ? assumed_entry("current", value, "its other metrics are left out")
                        : DraftEntry{"current", value});
  } else {
    draft.push_back(
        {"current", fmt::format("{{replicas: {}}}", std::clamp(workload.replicas, least, most))});
  }
  if (is_kept(tenant)) {
    add_keeping(tenant, target_percent.has_value(), draft, warnings);
  } else if (workload.hpa && workload.hpa->has_other_metrics) {
    // A method that sets the count would override them.
    draft.push_back({"scale", "tuned-hpa", "so that its HPA's other metrics still count"});
    warnings.push_back(fmt::format(
        "{}: the HPA {} has metrics other than CPU; they stay as they are, but are not replayed",
        tenant.name, workload.hpa->name));
  }
}

void add_placement_rules(const FoundTenant& tenant, const std::vector<NodeGroup>& groups,
                         DraftItem& draft) {
  const SurveyedWorkload& workload = *tenant.workload;
  const TenantPlacement& placement = tenant.placement;
  add_open_groups(placement.nodes, groups, draft);
  add_list(
      "anti_affinity", placement.anti_affinity,
      [](const TenantsByDomain& pods) { return '{' + counted_pods(pods) + '}'; },
      "by required anti-affinity or host ports", draft);
  add_list("topology_spread", placement.topology_spread, spread_text,
           "its constraints with DoNotSchedule", draft);
  const ReplicaBounds bounds = replica_bounds(tenant);
  if (!part_of(workload.pod_spec, "topologySpreadConstraints").empty() && bounds.least > 1 &&
      placement.nodes.size() > 1) {
    draft.push_back(assumed_entry("spread", "2", "its pods keep apart"));
  }
  if (workload.min_available > 0) {
    draft.push_back({"min_available", std::to_string(std::min(workload.min_available, bounds.most)),
                     "by the budget " + workload.budget});
  }
  if (placement.drain != Drain::surge) {
    draft.push_back({"drain", std::string(drain_names()[static_cast<std::size_t>(placement.drain)]),
                     placement.why_no_surge});
  }
}

}  // namespace edgewise
