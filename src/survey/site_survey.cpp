#include "survey/site_survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/text_table.h"
#include "model/names.h"
#include "model/spelling.h"
#include "readers/demand/demand_file.h"
#include "readers/site/history_fields.h"
#include "survey/draft/other_pod_drafts.h"
#include "survey/draft/tenant_drafts.h"
#include "survey/metrics/demand_search.h"
#include "survey/metrics/pod_queries.h"
#include "survey/objects/cluster_ip.h"

namespace edgewise {
namespace {

bool is_listed_or_any(const std::vector<std::string>& list, std::string_view name) {
  return list.empty() || std::ranges::find(list, name) != list.end();
}

bool is_among(const std::vector<OtherWorkload>& others, const ClusterPod& new_pod) {
  return std::ranges::find(others, &new_pod, &OtherWorkload::pod) != others.end();
}

SiteDraft draft_head(const SurveyOptions& options) {
  SiteDraft draft{.top = {{"version", "1"},
                          {"timezone", yaml_string(options.zone),
                           "of daily cycles, and of times with no offset"}}};
  if (options.prometheus) {
    draft.top.push_back(prometheus_entry(*options.prometheus, options.folder));
  }
  return draft;
}

// A file that needs a key to be read still gets its tenant, and the key is asked for.
DemandOrigin file_origin(const std::filesystem::path& file, const SurveyOptions& options,
                         std::vector<std::string>& warnings) {
  if (!std::filesystem::is_regular_file(file)) {
    throw InputError(fmt::format("--demand: {}: no such file; check the path", file.string()));
  }
  const std::string path = yaml_string(path_seen_from(options.folder, file));
  try {
    const DemandReading reading =
        read_demand(file, {.notation = {.zone = options.zone, .has_keys = true}});
    for (const std::string& note : reading.notes) {
      warnings.push_back(fmt::format("{}: {}", file.string(), note));
    }
    return {.keys = {{"file", path,
                      fmt::format("{} to {}", format_timestamp(reading.counts.start),
                                  format_timestamp(reading.counts.end()))}},
            .span = Lookback{reading.counts.end(), reading.counts.end() - reading.counts.start}};
  } catch (const InputError& error) {
    warnings.emplace_back(error.what());
    return {
        .keys = {entry_to_fill_in("file", path, "it cannot be read yet; see the warning above")}};
  }
}

template <typename Value>
const Value* given_for(const std::map<std::string, Value>& given,
                       const SurveyedWorkload& deployment) {
  auto found = given.find(deployment.full_name());
  found = found == given.end() ? given.find(deployment.name) : found;
  return found == given.end() ? nullptr : &found->second;
}

template <typename Value>
void check_tenant_names(const char* flag, const std::map<std::string, Value>& given,
                        const Inventory& inventory, const SurveyOptions& options) {
  for (const auto& entry : given) {
    const std::string& name = entry.first;
    const auto matches =
        std::ranges::count_if(inventory.workloads, [&](const SurveyedWorkload& one) {
          return is_listed_or_any(options.namespaces, one.kubernetes_namespace) &&
                 (one.name == name || one.full_name() == name);
        });
    if (matches != 1 && name != "*") {
      throw InputError(
          fmt::format("{}: '{}': {} Deployments have this name; write NAMESPACE/DEPLOYMENT of one",
                      flag, excerpt(name), matches));
    }
  }
}

// One line, however many there are.
std::string listed(std::vector<std::string> names) {
  constexpr std::size_t most_named = 100;
  if (const std::size_t all = names.size(); all > most_named) {
    names.resize(most_named);
    names.push_back(fmt::format("and {} more", all - most_named));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

// A name that two workloads share is prefixed with the namespace. If names are still equal once cut
// to length, they are numbered. Tenants choose first.
void give_names(std::vector<FoundTenant>& tenants, std::vector<OtherWorkload>& others) {
  constexpr std::size_t longest_name = 63;
  std::set<std::string> taken;
  const auto take = [&](const std::string& space, const std::string& own, bool is_shared) {
    const std::string whole = is_shared ? space + '.' + own : own;
    std::string name = whole.substr(0, longest_name);
    for (int number = 2; !taken.insert(name).second; ++number) {
      const std::string suffix = fmt::format("_{}", number);
      name = whole.substr(0, longest_name - suffix.size()) + suffix;
    }
    return name;
  };
  for (FoundTenant& tenant : tenants) {
    const SurveyedWorkload& workload = *tenant.workload;
    const bool is_shared = std::ranges::count(tenants, workload.name, [](const FoundTenant& other) {
                             return other.workload->name;
                           }) > 1;
    tenant.name = take(workload.kubernetes_namespace, workload.name, is_shared);
  }
  for (OtherWorkload& other : others) {
    other.name = take(other.pod->kubernetes_namespace, other.name, taken.contains(other.name));
  }
}

void rank_by_priority_class(std::vector<FoundTenant>& tenants) {
  std::set<int, std::greater<>> values;
  for (const FoundTenant& tenant : tenants) {
    values.insert(tenant.workload->new_pod.priority);
  }
  for (FoundTenant& tenant : tenants) {
    if (values.size() > 1) {
      tenant.priority = 1 + static_cast<int>(std::distance(
                                values.begin(), values.find(tenant.workload->new_pod.priority)));
    }
  }
}

class ClusterSurvey {
 public:
  ClusterSurvey(Inventory inventory, const SurveyOptions& options)
      : inventory_(std::move(inventory)),
        options_(&options),
        lookback_{time_now(), options.history_s},
        draft_(draft_head(options)) {
    draft_.warnings = inventory_.warnings;
    if (options.prometheus) {
      search_.emplace(prometheus_.emplace(*options.prometheus), inventory_, options.presets,
                      lookback_);
    }
  }

  SiteDraft draft() {
    check_tenant_names("--query", options_->queries, inventory_, *options_);
    check_tenant_names("--demand", options_->files, inventory_, *options_);
    unschedulable_ = without_any_node(inventory_);
    std::vector<FoundTenant> tenants = find_tenants();
    std::vector<OtherWorkload> others;
    if (prometheus_) {
      windows_ = windows_of(history_of(tenants));
      windows_.fitted.length_s = std::min(windows_.fitted.length_s, lookback_.length_s);
      count_measured_use(*prometheus_, windows_.fitted.end, lookback_.end, inventory_.pods);
      others = find_other_workloads();
    }
    give_names(tenants, others);
    rank_by_priority_class(tenants);
    warn_of_overhead(others);
    warn_of_jobs_and_pending_pods(others);
    add_lists(tenants, others);
    if (const std::string why = take_why_partial(); !why.empty()) {
      draft_.warnings.push_back(partial_history_note(why));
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

  std::vector<OtherWorkload> find_other_workloads() {
    std::vector<OtherWorkload> others;
    for (const SurveyedWorkload* workload : without_demand_) {
      if (auto other = survey_other(*prometheus_, *workload, lookback_, windows_.fitted)) {
        others.push_back(std::move(*other));
      }
    }
    std::vector<std::string> unseen;
    for (const SurveyedCronJob& cron_job : inventory_.cron_jobs) {
      if (unschedulable_.contains(&cron_job.new_pod)) {
        warn_of_no_node(cron_job.full_name());
      } else if (auto other = survey_other(*prometheus_, cron_job, lookback_, windows_.fitted)) {
        others.push_back(std::move(*other));
      } else {
        unseen.push_back(cron_job.full_name());
      }
    }
    warn_of(unseen, "Prometheus shows no run of these CronJobs, so no room is set aside for them");
    return others;
  }

  void warn_of_no_node(const std::string& name) {
    draft_.warnings.push_back(
        fmt::format("no ready node would take a pod of {}, so it is left out", name));
  }

  void warn_of_overhead(const std::vector<OtherWorkload>& others) {
    std::vector<std::string> names;
    for (const SurveyedWorkload* workload : without_demand_) {
      if (is_among(others, workload->new_pod)) {
        continue;
      }
      if (workload->hpa) {
        draft_.warnings.push_back(
            fmt::format("no demand was found for {}, so it is overhead at today's size although it "
                        "has an HPA; give it a --query",
                        workload->full_name()));
      } else {
        names.push_back(workload->full_name());
      }
    }
    warn_of(names, "no demand was found for these, so they are overhead at today's size");
  }

  void warn_of(const std::vector<std::string>& names, std::string_view what) {
    if (!names.empty()) {
      draft_.warnings.push_back(fmt::format("{}: {}", what, listed(names)));
    }
  }

  std::vector<FoundTenant> find_tenants() {
    if (std::ranges::none_of(inventory_.nodes, [](const ClusterNode& node) {
          return node.is_ready || node.is_cordoned_by_edgewise;
        })) {
      throw InputError("the cluster has no ready node; check the kubeconfig's context");
    }
    std::vector<FoundTenant> tenants;
    Views<SurveyedWorkload> with_demand;
    for (const SurveyedWorkload& workload : inventory_.workloads) {
      auto origin = is_listed_or_any(options_->namespaces, workload.kubernetes_namespace)
                        ? find_demand(workload)
                        : std::nullopt;
      if (origin) {
        with_demand.push_back(&workload);
      }
      if (unschedulable_.contains(&workload.new_pod)) {
        warn_of_no_node(workload.full_name());
      } else if (origin) {
        tenants.push_back(
            {.workload = &workload, .origin = std::move(*origin), .history_s = lookback_.length_s});
      } else if (!workload.new_pod.is_controller) {
        without_demand_.push_back(&workload);
      }
    }
    const bool tried_presets = search_ && !options_->queries.contains("*");
    const std::vector<std::string> series =
        tried_presets ? search_->series_left_out(with_demand) : std::vector<std::string>();
    warn_of(series,
            "these series have requests that belong to no tenant; a --query can give them to one");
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

  void warn_of_jobs_and_pending_pods(const std::vector<OtherWorkload>& others) {
    std::vector<std::string> jobs;
    std::vector<std::string> pending;
    for (const ClusterPod& pod : inventory_.pods) {
      const bool is_replayed =
          std::ranges::any_of(inventory_.cron_jobs, [&](const SurveyedCronJob& cron_job) {
            return cron_job.owns(pod) && is_among(others, cron_job.new_pod);
          });
      if (!is_replayed && (pod.runs_to_completion || pod.node.empty())) {
        (pod.runs_to_completion ? jobs : pending).push_back(pod.full_name());
      }
    }
    warn_of(jobs,
            "these pods run to completion, so no room is set aside for them; a drain waits until "
            "they have");
    warn_of(pending, "these pods have no node just now");
  }

  std::optional<DemandOrigin> find_demand(const SurveyedWorkload& workload) {
    if (const auto* file = given_for(options_->files, workload)) {
      return file_origin(*file, *options_, draft_.warnings);
    }
    if (!prometheus_) {
      return std::nullopt;
    }
    if (const auto* query = given_for(options_->queries, workload)) {
      if (auto origin = try_query(query_for(*query, workload))) {
        return origin;
      }
      throw InputError(
          fmt::format("--query: tenant {} has no data from {} to {} for the query {}; check its "
                      "metric and labels",
                      workload.full_name(), format_timestamp(lookback_.end - lookback_.length_s),
                      format_timestamp(lookback_.end), on_one_line(query_for(*query, workload))));
    }
    // A workload in kube-system is a tenant only if a flag names it or its namespace.
    if (options_->namespaces.empty() && workload.kubernetes_namespace == "kube-system") {
      return std::nullopt;
    }
    if (const auto any = options_->queries.find("*"); any != options_->queries.end()) {
      return try_query_for_any(any->second, workload);
    }
    const auto found = search_->find(workload);
    return found ? std::optional(preset_origin(*found, workload)) : std::nullopt;
  }

  DemandOrigin query_origin(const std::string& query, std::string how, Seconds history_s) const {
    return {.keys = {{"query", yaml_string(query)},
                     {"unit", "rate", std::move(how)},
                     {"history", format_duration(history_s)}},
            .query = query,
            .span = Lookback{lookback_.end, history_s}};
  }

  std::optional<DemandOrigin> try_query(const std::string& query) {
    return has_data(*prometheus_, query, lookback_)
               ? std::optional(query_origin(query, "", lookback_.length_s))
               : std::nullopt;
  }

  // A query that goes by the Service alone counts the requests of all the workloads behind it.
  std::optional<DemandOrigin> try_query_for_any(const std::string& query,
                                                const SurveyedWorkload& workload) {
    const bool goes_by_service = query.find("$deployment") == std::string::npos &&
                                 query.find("$service") != std::string::npos;
    if (!goes_by_service || workload.services.empty()) {
      return try_query(query_for(query, workload));
    }
    const double share = search_->share_of(workload, workload.services.front());
    if (share == 0) {
      return std::nullopt;
    }
    return try_query(share == 1 ? query_for(query, workload)
                                : fmt::format("{:.6g} * ({})", share, query_for(query, workload)));
  }

  // The query gives zero for the time before a workload existed. That is not low demand, so the
  // history is cut.
  DemandOrigin preset_origin(const DemandSearch::Found& found, const SurveyedWorkload& workload) {
    Seconds history_s = lookback_.length_s;
    if (found.since) {
      const Seconds age_s = hour_s * std::ceil((lookback_.end - *found.since) / hour_s);
      history_s = std::min(history_s, std::max(age_s, plan_needs.whole_s + hour_s));
      draft_.warnings.push_back(fmt::format(
          "{} has run only since about {}, so the history is cut to {}", workload.full_name(),
          format_timestamp(*found.since), format_duration(history_s)));
    }
    DemandOrigin origin = query_origin(
        found.queries.arrivals(),
        fmt::format("as {} counts it{}", found.queries.preset().name,
                    found.queries.is_shared() ? "; its share of what it serves with others" : ""),
        history_s);
    origin.preset = found.queries;
    return origin;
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
                                    pod_setting_of(tenant));
    }
    try {
      tenant.floor =
          request_floor(inventory_, workload, tenant.placement, tenant.survey.busy_pod_cores);
    } catch (const std::exception& error) {
      tenant.floor = {workload.new_pod.requests.cpu,
                      "its strategy or a LimitRange " + why_not_understood(error)};
    }
  }

  std::map<std::string, std::vector<PowerPoint>> measured_power() {
    if (options_->power_query.empty()) {
      return {};
    }
    auto power =
        fetch_power(*prometheus_, options_->power_query, inventory_.nodes, windows_.fitted);
    if (power.empty()) {
      draft_.warnings.emplace_back(
          "--power-query and cAdvisor have no series that name the same node in a label, so power "
          "is not measured");
    }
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
  std::optional<DemandSearch> search_;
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
