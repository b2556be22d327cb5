#include "survey/tenant_drafts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/service_summary.h"

namespace edgewise {
namespace {

constexpr Seconds assumed_cpu_per_request_s = 0.02;
constexpr Millicores assumed_cpu_request = 100;

// The sums over a pod's containers. One container without a limit leaves the pod without one.
PodSize pod_size_of(const ClusterDeployment& deployment) {
  PodSize pod{.cpu_limit = 0};
  for (const ClusterContainer& container : deployment.containers) {
    pod.cpu_request += container.cpu_request.value_or(0);
    pod.memory += container.memory;
    pod.cpu_limit = pod.cpu_limit && container.cpu_limit
                        ? std::optional(*pod.cpu_limit + *container.cpu_limit)
                        : std::nullopt;
  }
  return pod;
}

class TenantWriter {
 public:
  TenantWriter(const FoundTenant& tenant, std::vector<std::string>& warnings)
      : tenant_(&tenant),
        deployment_(tenant.deployment),
        warnings_(&warnings),
        pod_(pod_size_of(*deployment_)) {
    choose_container();
    choose_slo();
  }

  DraftItem draft(const std::vector<NodeGroup>& groups) const {
    DraftItem draft = {
        {"name", yaml_string(tenant_->name)},
        {.key = "demand", .entries = tenant_->origin.keys},
        service(),
        pod(),
        assumed_entry(
            "slo", fmt::format("{{latency: {}, within: 99%, loss: 1%}}", format_duration(slo_s_)),
            "write what you have promised")};
    add_scaling(draft);
    add_placement(groups, draft);
    add_observed(draft);
    add_queries(draft);
    draft.push_back(kubernetes_names());
    return draft;
  }

 private:
  void warn(std::string_view text) const {
    warnings_->push_back(fmt::format("{}: {}", tenant_->name, text));
  }
  const ClusterContainer& main() const { return deployment_->containers.front(); }

  // An HPA on the whole pod needs a CPU request on every container; without, it does nothing.
  void choose_container() {
    names_container_ = deployment_->containers.size() == 1 ||
                       (deployment_->hpa && !deployment_->hpa->container.empty());
    for (const ClusterContainer& container : deployment_->containers) {
      if (&container != &main() && !container.cpu_request) {
        names_container_ = true;
        warn(fmt::format(
            "the sidecar {} has no CPU request, so an HPA on the whole pod cannot work; it will "
            "scale on the container {}, and the sidecar's use is counted in `service`",
            container.name, main().name));
      }
    }
    if (!main().cpu_request) {
      warn(fmt::format("the container {} has no CPU request, which an HPA needs; give it one",
                       main().name));
      pod_.cpu_request += assumed_cpu_request;
      pod_.cpu_limit.reset();
    }
    // Sidecars with no limit do not lift the main container's.
    const double use_share =
        std::clamp(tenant_->survey.main_container_share.value_or(1), 0.01, 1.0);
    if (!pod_.cpu_limit && main().cpu_limit) {
      pod_.cpu_limit = std::max<Millicores>(
          pod_.cpu_request, std::llround(static_cast<double>(*main().cpu_limit) / use_share));
    }
    const double request_share =
        static_cast<double>(main().cpu_request.value_or(assumed_cpu_request)) /
        static_cast<double>(pod_.cpu_request);
    share_percent_ =
        names_container_ ? std::clamp(std::lround(100 * use_share / request_share), 1L, 100L) : 100;
  }

  // Room for a request to wait for several others, or what 99% took if that is more. A bucket's
  // edge lets Prometheus count the late requests exactly.
  void choose_slo() {
    const auto& service = tenant_->survey.service;
    const double cores = std::min(1.0, to_cores(pod_.cpu_limit.value_or(1000)));
    const Seconds least_s =
        10 * (service ? service->cpu_per_request_s.value : assumed_cpu_per_request_s) / cores;
    const auto& buckets = tenant_->survey.buckets;
    const auto edge = std::ranges::find_if(buckets, [&](const LatencyBucket& bucket) {
      return bucket.latency_s >= least_s && bucket.share >= 0.99;
    });
    bucket_ = edge == buckets.end() ? nullptr : &*edge;
    slo_s_ = bucket_ ? bucket_->latency_s : std::max(0.5, std::ceil(2 * least_s) / 2);
  }

  DraftEntry service() const {
    const TenantSurvey& survey = tenant_->survey;
    DraftEntry entry{.key = "service"};
    if (survey.service) {
      add_estimates(*survey.service, entry.entries);
    } else {
      warn(fmt::format(
          "its CPU time a request is assumed, because {}; measure it with `edgewise calibrate`",
          survey.why_no_service));
      entry.entries.push_back(assumed_entry(
          "cpu_per_request", format_duration(assumed_cpu_per_request_s), "see edgewise calibrate"));
    }
    entry.entries.push_back(assumed_entry(
        "concurrency", "1", "as are cv, io_wait, queue and balancer; see edgewise calibrate"));
    if (2 * slo_s_ > Service().timeout_s) {
      entry.entries.push_back(
          assumed_entry("timeout", format_duration(2 * slo_s_), "twice the SLO"));
    }
    // A pod that was unready for a while since shows that time, not its start.
    std::vector<Seconds> startups = tenant_->startups_s;
    std::erase_if(startups, [](Seconds startup) { return startup < 0 || startup > 15 * minute_s; });
    if (!startups.empty()) {
      const auto [least, most] = std::ranges::minmax(startups);
      entry.entries.push_back(
          {"startup",
           fmt::format("{{min: {}, max: {}}}", format_duration(least), format_duration(most)),
           "of the running pods"});
    }
    return entry;
  }

  void add_estimates(const ServiceEstimate& estimate, DraftItem& entries) const {
    const Json keys = service_keys(estimate);
    const auto& interval = estimate.cpu_per_request_s.interval_95;
    const std::string source = interval ? fmt::format("measured; 95% interval {:.3g} to {:.3g} ms",
                                                      1e3 * interval->first, 1e3 * interval->second)
                                        : "measured";
    const std::string cpu = keys["cpu_per_request"];
    entries.push_back(estimate.idle_cores
                          ? DraftEntry{"cpu_per_request", cpu, source}
                          : assumed_entry("cpu_per_request", cpu, "an upper bound"));
    if (estimate.idle_cores) {
      entries.push_back({"idle_cpu", keys["idle_cpu"], "measured"});
    }
    for (const std::string& warning : estimate.warnings) {
      warn(warning);
    }
  }

  DraftEntry pod() const {
    const std::string value = fmt::format(
        "{{cpu_request: {}, cpu_limit: {}, memory: {}}}", format_cpu(pod_.cpu_request),
        pod_.cpu_limit ? format_cpu(*pod_.cpu_limit) : "none", format_memory(pod_.memory));
    return main().cpu_request ? DraftEntry{"pod", value}
                              : assumed_entry("pod", value, "it has no CPU request");
  }

  int least_replicas() const { return deployment_->hpa ? deployment_->hpa->min_replicas : 1; }

  int most_replicas_allowed() const {
    const int most = deployment_->hpa ? deployment_->hpa->max_replicas
                                      : std::max(Tenant().max_replicas, deployment_->replicas);
    const int nodes = std::max(static_cast<int>(deployment_->nodes.size()), deployment_->replicas);
    return std::clamp(deployment_->is_one_a_node ? std::min(most, nodes) : most, least_replicas(),
                      most_replicas);
  }

  void add_scaling(DraftItem& draft) const {
    const auto& hpa = deployment_->hpa;
    const std::string bounds =
        fmt::format("{{min: {}, max: {}}}", least_replicas(), most_replicas_allowed());
    if (!hpa) {
      draft.push_back(assumed_entry("replicas", bounds, "it has no HPA"));
      draft.push_back(
          {"current", fmt::format("{{replicas: {}}}", std::max(1, deployment_->replicas))});
      return;
    }
    draft.push_back({"replicas", bounds});
    const bool is_on_the_container = !hpa->container.empty();
    const auto request = static_cast<double>(
        is_on_the_container ? main().cpu_request.value_or(assumed_cpu_request) : pod_.cpu_request);
    const double percent = hpa->cpu_average ? 100 * static_cast<double>(*hpa->cpu_average) / request
                                            : hpa->cpu_percent.value_or(50);
    // The replay's HPA sees the whole pod.
    const long target = std::max(
        1L, std::lround(is_on_the_container ? percent * 100 / static_cast<double>(share_percent_)
                                            : percent));
    const std::string value =
        fmt::format("{{hpa: {{target: {}%{}{}}}}}", target,
                    hpa->behavior.empty() ? "" : ", behavior: ", hpa->behavior);
    if (hpa->has_other_metrics) {
      warn(
          fmt::format("the HPA {} has metrics other than CPU; they are not replayed, and the "
                      "manifests would replace them",
                      hpa->name));
    }
    draft.push_back(hpa->has_other_metrics
                        ? assumed_entry("current", value, "its other metrics are left out")
                        : DraftEntry{"current", value});
  }

  void add_placement(const std::vector<NodeGroup>& groups, DraftItem& draft) const {
    std::vector<std::string> open;
    int servers = 0;
    for (const NodeGroup& group : groups) {
      if (deployment_->nodes.contains(group.nodes.front())) {
        open.push_back(group.name);
        servers += static_cast<int>(group.nodes.size());
      }
    }
    if (open.empty()) {
      warn("no ready node would take its pods; they are taken to run anywhere");
    } else if (open.size() < groups.size()) {
      draft.push_back({"servers", yaml_list(open), "by its selectors and the nodes' taints"});
    }
    const int today = deployment_->hpa ? least_replicas() : deployment_->replicas;
    if (const int spread =
            std::min(deployment_->is_one_a_node ? today : std::min(today, 2), servers);
        deployment_->spreads && spread > 1) {
      draft.push_back(assumed_entry("spread", std::to_string(spread), "its pods keep apart"));
    }
    if (deployment_->is_one_a_node) {
      warn(
          "its pods may not share a node, which the replay does not know; keep `spread` at the "
          "replicas that it needs");
    }
    if (deployment_->min_available > 0) {
      draft.push_back(
          {"min_available",
           std::to_string(std::min(deployment_->min_available, most_replicas_allowed())),
           "by the budget " + deployment_->budget});
    }
  }

  void add_observed(DraftItem& draft) const {
    const TenantSurvey& survey = tenant_->survey;
    DraftEntry entry{.key = "observed", .comment = "in the last 30% of the history"};
    if (survey.mean_latency_s > 1e-6) {
      entry.entries.push_back({"latency", fmt::format("{:.3f}ms", 1e3 * *survey.mean_latency_s)});
    }
    if (bucket_) {
      entry.entries.push_back({"within", fmt::format("{:.3f}%", 100 * bucket_->share),
                               "of " + format_duration(slo_s_)});
    }
    if (survey.mean_replicas) {
      entry.entries.push_back({"mean_replicas", fmt::format("{:.2f}", *survey.mean_replicas)});
    }
    if (!entry.entries.empty()) {
      draft.push_back(entry);
    }
  }

  void add_queries(DraftItem& draft) const {
    if (!tenant_->origin.preset) {
      return;
    }
    const PresetQueries queries(*tenant_->origin.preset, *deployment_);
    DraftEntry entry{.key = "queries",
                     .comment = "for the live controller",
                     .entries = {{"lost", yaml_string(queries.lost())}}};
    if (bucket_) {
      entry.entries.push_back(
          {"late", yaml_string(queries.late(bucket_->label)), "keep `le` at slo.latency"});
    }
    if (tenant_->survey.mean_latency_s) {
      entry.entries.push_back({"latency", yaml_string(queries.latency())});
    }
    draft.push_back(entry);
  }

  DraftEntry kubernetes_names() const {
    DraftItem names = {{"namespace", yaml_string(deployment_->kubernetes_namespace)},
                       {"deployment", yaml_string(deployment_->name)}};
    if (deployment_->hpa) {
      names.push_back({"hpa", yaml_string(deployment_->hpa->name)});
    }
    if (!deployment_->budget.empty()) {
      names.push_back({"budget", yaml_string(deployment_->budget)});
    }
    if (names_container_) {
      names.push_back({"container", yaml_string(main().name)});
    }
    if (share_percent_ < 100) {
      names.push_back({"container_share", fmt::format("{}%", share_percent_), "measured"});
    }
    return {.key = "kubernetes", .entries = names};
  }

  const FoundTenant* tenant_;
  const ClusterDeployment* deployment_;
  std::vector<std::string>* warnings_;
  PodSize pod_;
  bool names_container_ = false;
  long share_percent_ = 100;
  const LatencyBucket* bucket_ = nullptr;
  Seconds slo_s_ = 0;
};

}  // namespace

DraftItem tenant_draft(const FoundTenant& tenant, const std::vector<NodeGroup>& groups,
                       std::vector<std::string>& warnings) {
  if (tenant.deployment) {
    return TenantWriter(tenant, warnings).draft(groups);
  }
  return {{"name", yaml_string(tenant.name)},
          {.key = "demand", .entries = tenant.origin.keys},
          assumed_entry(
              "service",
              fmt::format("{{cpu_per_request: {}}}", format_duration(assumed_cpu_per_request_s)),
              "see edgewise calibrate"),
          assumed_entry("pod", "{cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}",
                        "no cluster was read"),
          assumed_entry("slo", "{latency: 500ms, within: 99%, loss: 1%}",
                        "write what you have promised"),
          assumed_entry("current", "{hpa: {target: 50%}}", "what runs today; or {replicas: N}")};
}

}  // namespace edgewise
