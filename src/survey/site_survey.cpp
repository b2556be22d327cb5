#include "survey/site_survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/names.h"
#include "model/spelling.h"
#include "survey/demand_finder.h"
#include "survey/draft/other_pod_drafts.h"
#include "survey/draft/tenant_drafts.h"
#include "survey/left_out.h"
#include "survey/metrics/pod_queries.h"
#include "survey/metrics/power_presets.h"
#include "survey/names_and_priorities.h"
#include "survey/objects/cluster_ip.h"

namespace edgewise {
namespace {

SiteDraft draft_head(const SurveyOptions& options) {
  SiteDraft draft{.top = {{"version", "1"},
                          {"timezone", yaml_string(options.zone),
                           "of daily cycles, and of times with no offset"}}};
  if (options.prometheus) {
    draft.top.push_back(prometheus_entry(*options.prometheus, options.folder));
  }
  return draft;
}

// A tenant's longer history makes the held-out window longer too.
Seconds longest_history_s(const SurveyOptions& options) {
  Seconds longest_s = options.choices.history_s;
  for (const auto& [id, tenant] : options.known.tenants) {
    longest_s = std::max(longest_s, tenant.history_s.value_or(0));
  }
  return longest_s;
}

class ClusterSurvey {
 public:
  ClusterSurvey(Inventory inventory, const SurveyOptions& options)
      : inventory_(std::move(inventory)),
        options_(&options),
        lookback_{time_now(), longest_history_s(options)},
        draft_(draft_head(options)) {
    draft_.warnings = inventory_.warnings;
    if (options.prometheus) {
      prometheus_.emplace(*options.prometheus);
    }
  }

  SiteDraft draft() {
    DemandFinder finder(inventory_, *options_, prometheus_ ? &*prometheus_ : nullptr, lookback_,
                        draft_.warnings);
    unschedulable_ = without_any_node(inventory_);
    std::vector<FoundTenant> tenants = find_tenants(finder);
    if (prometheus_) {
      windows_ = windows_of(history_of(tenants), options_->holdout);
      windows_.fitted.length_s = std::min(windows_.fitted.length_s, lookback_.length_s);
      count_measured_use(*prometheus_, windows_.fitted.end, lookback_.end, inventory_.pods);
      draft_.has_pod_metrics =
          !prometheus_->instant("count(container_cpu_usage_seconds_total)", windows_.fitted.end)
               .empty();
    }
    std::vector<OtherWorkload> others = find_other_workloads();
    give_names(tenants, others, options_->known);
    rank_by_priority_class(tenants);
    warn_of_overhead(without_demand_, others, draft_.warnings);
    warn_of_jobs_and_pending_pods(inventory_, others, draft_.warnings);
    add_lists(tenants, others);
    draft_.why_partial = take_why_partial();
    if (!draft_.why_partial.empty()) {
      draft_.warnings.push_back(partial_history_note(draft_.why_partial));
    }
    return std::move(draft_);
  }

 private:
  std::string take_why_partial() { return prometheus_ ? prometheus_->take_why_partial() : ""; }

  void add_lists(std::vector<FoundTenant>& tenants, const std::vector<OtherWorkload>& others) {
    std::vector<NamedWorkload> named;
    named.reserve(tenants.size());
    for (const FoundTenant& tenant : tenants) {
      named.push_back({tenant.name, tenant.workload});
    }
    Views<ClusterPod> other_pods(others.size());
    std::ranges::transform(others, other_pods.begin(), &OtherWorkload::pod);
    const Placement placement = place_on_site(inventory_, named, other_pods, draft_.warnings);
    const std::vector<NodeGroup> groups = group_nodes(placement, named);
    draft_.servers = server_drafts(groups, measured_power());
    for (FoundTenant& tenant : tenants) {
      tenant.placement = placement.tenants[draft_.tenants.size()];
      measure(tenant);
      add_tenant(tenant, groups, draft_);
    }
    for (std::size_t at = 0; at < others.size(); ++at) {
      add_other_pods(others[at], placement.others[at], groups, draft_);
    }
  }

  // The span that all the tenants' demand covers. If files of other days leave Prometheus no part
  // of it, what Prometheus holds is cut in the same way.
  Lookback history_of(const std::vector<FoundTenant>& tenants) {
    std::optional<Lookback> common;
    for (const FoundTenant& tenant : tenants) {
      const DemandOrigin& origin = tenant.origin;
      const auto span = origin.query.empty()
                            ? origin.span
                            : span_with_data(*prometheus_, origin.query, *origin.span);
      if (span) {
        common = overlap_of(common.value_or(*span), *span);
      }
    }
    const std::string& space = tenants.front().workload->kubernetes_namespace;
    const Lookback held =
        span_with_data(*prometheus_, containers_query(space), lookback_).value_or(lookback_);
    return common && overlap_of(*common, held).length_s > 0 ? *common : held;
  }

  // One that the file has stays, so that it is not counted as overhead too.
  template <typename Workload>
  bool add_other(const Workload& workload, const std::string& id,
                 std::vector<OtherWorkload>& others) {
    if (options_->known.no_others.contains(id)) {
      return true;
    }
    auto other = prometheus_ ? survey_other(*prometheus_, workload, lookback_, windows_.fitted)
                             : std::nullopt;
    if (!other && options_->known.others.contains(id)) {
      other = {.name = workload.name, .pod = &workload.new_pod};
    }
    if (other) {
      other->id = id;
      others.push_back(*other);
    }
    return other.has_value();
  }

  std::vector<OtherWorkload> find_other_workloads() {
    std::vector<OtherWorkload> others;
    for (const SurveyedWorkload* workload : without_demand_) {
      add_other(*workload, workload->full_name(), others);
    }
    std::vector<std::string> unseen;
    for (const SurveyedCronJob& cron_job : inventory_.cron_jobs) {
      if (unschedulable_.contains(&cron_job.new_pod)) {
        warn_of_no_node(cron_job.full_name(), draft_.warnings);
      } else if (!add_other(cron_job, cron_job.id(), others) && prometheus_) {
        unseen.push_back(cron_job.full_name());
      }
    }
    warn_of(unseen, "Prometheus shows no run of these CronJobs, so no room is set aside for them",
            draft_.warnings);
    return others;
  }

  std::vector<FoundTenant> find_tenants(DemandFinder& finder) {
    if (std::ranges::none_of(inventory_.nodes, [](const ClusterNode& node) {
          return node.is_ready || node.is_cordoned_by_edgewise;
        })) {
      throw InputError("the cluster has no ready node; check the kubeconfig's context");
    }
    std::vector<FoundTenant> tenants;
    Views<SurveyedWorkload> with_demand;
    for (const SurveyedWorkload& workload : inventory_.workloads) {
      auto origin = finder.find(workload);
      if (origin || options_->known.no_tenants.contains(workload.full_name())) {
        with_demand.push_back(&workload);
      }
      if (unschedulable_.contains(&workload.new_pod)) {
        warn_of_no_node(workload.full_name(), draft_.warnings);
      } else if (origin) {
        tenants.push_back({.workload = &workload,
                           .known = options_->known.tenant(workload.full_name()),
                           .origin = std::move(*origin),
                           .history_s = lookback_.length_s});
      } else if (!workload.new_pod.is_controller) {
        without_demand_.push_back(&workload);
      }
    }
    const std::vector<std::string> series = finder.series_left_out(with_demand);
    warn_of(series,
            "these series have requests that belong to no tenant; a --query can give them to one",
            draft_.warnings);
    if (tenants.empty()) {
      if (const std::string why = take_why_partial(); !why.empty()) {
        throw InputError("no demand was found, but Prometheus' answer is partial: " + why);
      }
      throw InputError(fmt::format(
          "no demand was found for any of the cluster's {} Deployments{}; give "
          "--prometheus with the "
          "metrics of {}, or --query, or --demand",
          without_demand_.size(), series.empty() ? "" : ", which match none of " + listed(series),
          fmt::join(preset_names(), ", ")));
    }
    return tenants;
  }

  // With servers that differ it takes the largest, which leaves the most to be put down to the
  // service.
  PodSetting pod_setting_of(const FoundTenant& tenant) const {
    PodSetting setting{.servers = std::max<std::size_t>(1, tenant.placement.nodes.size())};
    if (tenant.origin.preset && tenant.why_by_connection.empty()) {
      setting.balancer = tenant.origin.preset->preset().balancer;
    }
    for (const std::string& node : tenant.placement.nodes) {
      const Millicores cpu = inventory_.snapshot.nodes.at(node).object->allocatable.cpu;
      setting.server_cpu = std::max(setting.server_cpu.value_or(0), cpu);
    }
    return setting;
  }

  void measure(FoundTenant& tenant) {
    const SurveyedWorkload& workload = *tenant.workload;
    const auto& preset = tenant.origin.preset;
    tenant.why_by_connection =
        why_balanced_by_connection(inventory_, workload, preset ? preset->preset().name : "");
    const auto lookalike =
        std::ranges::find_if(inventory_.workloads, [&](const SurveyedWorkload& other) {
          return other.kubernetes_namespace == workload.kubernetes_namespace &&
                 have_like_pod_names(workload.name, other.name);
        });
    if (lookalike != inventory_.workloads.end()) {
      tenant.survey.why_no_service =
          fmt::format("its pods' names cannot be told from those of {}", lookalike->name);
    } else if (prometheus_) {
      tenant.survey = survey_tenant(*prometheus_, workload, tenant.origin, lookback_, windows_,
                                    pod_setting_of(tenant),
                                    tenant.known ? tenant.known->idle_cores : std::nullopt);
    }
    try {
      tenant.floor = request_floor(inventory_, workload, tenant.placement,
                                   tenant.keeps_its_floor() ? 0 : tenant.survey.busy_pod_cores);
    } catch (const std::exception& error) {
      tenant.floor = {workload.new_pod.requests.cpu,
                      "its strategy or a LimitRange " + why_not_understood(error)};
    }
  }

  PowerByNode measured_power() {
    if (!prometheus_) {
      return {};
    }
    draft_.is_power_query_given = !options_->power_query.empty();
    const PowerQuery query =
        draft_.is_power_query_given
            ? PowerQuery{options_->power_query}
            : find_power_query(*prometheus_, inventory_.node_names, options_->choices.power_preset,
                               lookback_, draft_.warnings);
    if (query.promql.empty()) {
      return {};
    }
    draft_.top.push_back(
        {.key = "queries",
         .entries = {
             {"power", yaml_string(query.promql),
              query.preset.empty() ? "" : fmt::format("watts, by the preset {}", query.preset)}}});
    PowerByNode power = fetch_power(*prometheus_, query.promql, inventory_, windows_.fitted);
    std::vector<std::string> unmetered;
    for (const ClusterNode& node : inventory_.nodes) {
      if (!power.contains(node.name) || power.at(node.name).on.empty()) {
        unmetered.push_back(node.name);
      }
    }
    warn_of(unmetered,
            "in the fitted window, queries.power and cAdvisor do not both have a series with the "
            "name of these nodes in a label, so their watts are not measured",
            draft_.warnings);
    return power;
  }

  Inventory inventory_;
  const SurveyOptions* options_;
  Lookback lookback_;
  SurveyWindows windows_;
  std::set<const ClusterPod*> unschedulable_;
  Views<SurveyedWorkload> without_demand_;
  SiteDraft draft_;
  std::optional<Prometheus> prometheus_;
};

}  // namespace

SiteDraft draft_from_cluster(Inventory inventory, const SurveyOptions& options) try {
  return ClusterSurvey(std::move(inventory), options).draft();
} catch (const ValueError& error) {
  throw InputError(error.what());
}

SiteDraft draft_from_files(const SurveyOptions& options) {
  SiteDraft draft = draft_head(options);
  draft.servers = {blank_server_draft()};
  for (const auto& [name, file] : options.files) {
    try {
      const FoundTenant tenant{.name = parse_name(name),
                               .origin = file_origin(file, options, draft.warnings)};
      draft.tenants.push_back(blank_tenant_draft(tenant));
    } catch (const ValueError& error) {
      throw InputError(fmt::format("--demand: '{}': {}", excerpt(name), error.what()));
    }
  }
  return draft;
}

}  // namespace edgewise
