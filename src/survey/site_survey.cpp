#include "survey/site_survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/demand_file.h"
#include "formats/names.h"
#include "formats/text_table.h"
#include "model/spelling.h"
#include "survey/tenant_drafts.h"

namespace edgewise {
namespace {

bool is_listed_or_any(const std::vector<std::string>& list, std::string_view name) {
  return list.empty() || std::ranges::find(list, name) != list.end();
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
                                  format_timestamp(reading.counts.end()))}}};
  } catch (const InputError& error) {
    warnings.emplace_back(error.what());
    return {
        .keys = {entry_to_fill_in("file", path, "it cannot be read yet; see the warning above")}};
  }
}

template <typename Value>
const Value* given_for(const std::map<std::string, Value>& given,
                       const ClusterDeployment& deployment) {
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
        std::ranges::count_if(inventory.deployments, [&](const ClusterDeployment& one) {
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

class ClusterSurvey {
 public:
  ClusterSurvey(Inventory inventory, const SurveyOptions& options)
      : inventory_(std::move(inventory)),
        options_(&options),
        lookback_{time_now(), options.history_s},
        draft_(draft_head(options)) {
    if (options.prometheus) {
      prometheus_.emplace(*options.prometheus);
    }
  }

  SiteDraft draft() {
    check_tenant_names("--query", options_->queries, inventory_, *options_);
    check_tenant_names("--demand", options_->files, inventory_, *options_);
    std::vector<FoundTenant> tenants = find_tenants();
    std::vector<const ClusterDeployment*> deployments(tenants.size());
    std::ranges::transform(tenants, deployments.begin(), &FoundTenant::deployment);
    if (prometheus_) {
      count_measured_use(*prometheus_, lookback_.end, inventory_.pods);
    }
    const std::vector<NodeGroup> groups = group_nodes(inventory_, deployments, draft_.warnings);
    if (groups.empty()) {
      throw InputError("the cluster has no ready node; check the kubeconfig's context");
    }
    draft_.servers = server_drafts(groups, measured_power());
    for (FoundTenant& tenant : tenants) {
      tenant.name = name_among(*tenant.deployment, deployments);
      measure(tenant);
      draft_.tenants.push_back(tenant_draft(tenant, groups, draft_.warnings));
    }
    return std::move(draft_);
  }

 private:
  static std::string name_among(const ClusterDeployment& deployment,
                                const std::vector<const ClusterDeployment*>& all) {
    constexpr std::size_t longest_name = 63;
    const bool is_shared = std::ranges::count(all, deployment.name, &ClusterDeployment::name) > 1;
    const std::string name =
        is_shared ? fmt::format("{}.{}", deployment.kubernetes_namespace, deployment.name)
                  : deployment.name;
    return name.substr(0, longest_name);
  }

  std::vector<FoundTenant> find_tenants() {
    std::vector<FoundTenant> tenants;
    for (const ClusterDeployment& deployment : inventory_.deployments) {
      if (!is_listed_or_any(options_->namespaces, deployment.kubernetes_namespace)) {
        continue;
      }
      if (auto origin = find_demand(deployment)) {
        tenants.push_back({.deployment = &deployment, .origin = std::move(*origin)});
      } else if (deployment.hpa) {
        draft_.warnings.push_back(
            fmt::format("no demand was found for {}, so it is overhead at today's size although it "
                        "has an HPA; give it a --query",
                        deployment.full_name()));
      }
    }
    if (tenants.empty()) {
      throw InputError(fmt::format(
          "no demand was found for any of the cluster's {} Deployments; give --prometheus with the "
          "metrics of {}, or --query, or --demand",
          inventory_.deployments.size(), fmt::join(preset_names(), ", ")));
    }
    return tenants;
  }

  std::optional<DemandOrigin> find_demand(const ClusterDeployment& deployment) {
    if (const auto* file = given_for(options_->files, deployment)) {
      return file_origin(*file, *options_, draft_.warnings);
    }
    if (!prometheus_) {
      return std::nullopt;
    }
    if (const auto* query = given_for(options_->queries, deployment)) {
      if (auto origin = try_query(query_for(*query, deployment), nullptr)) {
        return origin;
      }
      throw InputError(
          fmt::format("--query: tenant {} has no data from {} to {} for the query {}; check its "
                      "metric and labels",
                      deployment.full_name(), format_timestamp(lookback_.end - lookback_.length_s),
                      format_timestamp(lookback_.end), on_one_line(query_for(*query, deployment))));
    }
    // The cluster's own services and those that are switched off are tenants only by name.
    if (deployment.replicas == 0 ||
        (options_->namespaces.empty() && deployment.kubernetes_namespace == "kube-system")) {
      return std::nullopt;
    }
    if (const auto any = options_->queries.find("*"); any != options_->queries.end()) {
      return try_query(query_for(any->second, deployment), nullptr);
    }
    for (const Preset& preset : all_presets()) {
      const PresetQueries queries(preset, deployment);
      if (is_listed_or_any(options_->presets, preset.name) && queries.applies()) {
        if (auto origin = try_query(queries.arrivals(), &preset)) {
          return origin;
        }
      }
    }
    return std::nullopt;
  }

  std::optional<DemandOrigin> try_query(const std::string& query, const Preset* preset) {
    if (!has_data(*prometheus_, query, lookback_)) {
      return std::nullopt;
    }
    return DemandOrigin{
        .keys = {{"query", yaml_string(query)},
                 {"unit", "rate", preset ? fmt::format("as {} counts it", preset->name) : ""},
                 {"history", format_duration(lookback_.length_s)}},
        .query = query,
        .preset = preset};
  }

  void measure(FoundTenant& tenant) {
    const ClusterDeployment& deployment = *tenant.deployment;
    for (const ClusterPod& pod : inventory_.pods) {
      if (pod.startup_s && pod.deployment == deployment.name &&
          pod.kubernetes_namespace == deployment.kubernetes_namespace) {
        tenant.startups_s.push_back(*pod.startup_s);
      }
    }
    if (prometheus_) {
      tenant.survey = survey_tenant(*prometheus_, deployment, tenant.origin, lookback_);
    }
  }

  std::map<std::string, std::vector<PowerPoint>> measured_power() {
    if (options_->power_query.empty()) {
      return {};
    }
    auto power = fetch_power(*prometheus_, options_->power_query, inventory_.nodes, lookback_);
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
      draft.tenants.push_back(tenant_draft(tenant, {}, draft.warnings));
    } catch (const ValueError& error) {
      throw InputError(fmt::format("--demand: '{}': {}", excerpt(name), error.what()));
    }
  }
  return draft;
}

}  // namespace edgewise
