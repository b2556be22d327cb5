#include "survey/draft/tenant_drafts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/timestamps.h"
#include "survey/draft/rule_drafts.h"
#include "survey/draft/service_draft.h"
#include "survey/objects/pod_size.h"

namespace edgewise {
namespace {

class TenantWriter {
 public:
  TenantWriter(const FoundTenant& tenant, std::vector<std::string>& warnings)
      : tenant_(&tenant),
        workload_(tenant.workload),
        warnings_(&warnings),
        pod_(reservation_of(workload_->new_pod)) {
    choose_limit();
    choose_container();
    choose_slo();
    warn_of_new_costs();
  }

  DraftItem draft(const std::vector<NodeGroup>& groups) const {
    DraftItem draft = {
        {"name", yaml_string(tenant_->name)},
        {.key = "demand", .entries = tenant_->origin.keys},
        service_entry(*tenant_, pod_, slo_s_, *warnings_),
        pod(),
        assumed_entry(
            "slo", fmt::format("{{latency: {}, within: 99%, loss: 1%}}", format_duration(slo_s_)),
            "write what you have promised")};
    if (tenant_->priority) {
      draft.insert(draft.begin() + 1,
                   {"priority", std::to_string(*tenant_->priority), "by its priority class"});
    }
    add_scaling_rules(*tenant_, target_percent(), draft, *warnings_);
    add_placement_rules(*tenant_, groups, draft);
    add_observed(draft);
    add_queries(draft);
    draft.push_back(kubernetes_names());
    return draft;
  }

  Seconds slo_s() const { return slo_s_; }

  DraftSource source() const {
    const TenantSurvey& survey = tenant_->survey;
    DraftSource source{.id = workload_->full_name(),
                       .is_query_given = tenant_->origin.is_given,
                       .is_under_a_plan = workload_->is_changed_by_a_plan(),
                       .has_new_cost = survey.new_cost.has_value(),
                       .is_floor_unmeasured = tenant_->keeps_its_floor()};
    std::set<std::string>& unknown = source.unknown;
    if (tenant_->origin.keys.empty()) {
      // How it is balanced depends on its gateway.
      unknown.insert({"demand", "service.balancer"});
    }
    if (!survey.service) {
      unknown.insert({"service.cpu_per_request", "service.idle_cpu", "service.startup_cpu",
                      "service.io_wait", "service.io_cv", "service.cv", "service.concurrency",
                      "service.queue", "service.timeout", "observed"});
    }
    if (bucket_ && bucket_->latency_s != slo_s_) {
      unknown.insert("queries.late");
    }
    // A quota's room is what the plan's pods have left, and so is no fact of the operator's.
    if (source.is_under_a_plan && workload_->hpa && workload_->quota_room &&
        std::ssize(workload_->now->pods) + *workload_->quota_room < workload_->hpa->max_replicas) {
      unknown.insert("replicas.max");
    }
    if (!workload_->other_scaler.empty() && !workload_->hpa && !survey.most_replicas) {
      unknown.insert({"replicas", "current"});
    }
    add_keys_that_rest_on_shares(survey.busy_pod_cores ? source.measured : unknown);
    return source;
  }

 private:
  void warn(std::string_view text) const {
    warnings_->push_back(fmt::format("{}: {}", tenant_->name, text));
  }

  void warn_of_new_costs() const {
    const auto change_of = [](const TenantSurvey::NewCost& cost) {
      return fmt::format("a request costs {:.0f}% {} CPU since about {}",
                         100 * std::abs(cost.ratio - 1), cost.ratio > 1 ? "more" : "less",
                         format_timestamp(cost.since));
    };
    if (const auto& cost = tenant_->survey.new_cost) {
      warn(change_of(*cost) +
           ", so `service` is fitted on the time since; `observed` is of the whole fitted window, "
           "and cannot check it until that has moved on");
    }
    // A new file holds its warnings, and may bear no trace of the held-out days.
    if (const auto& cost = tenant_->survey.held_out_cost; cost && tenant_->known) {
      warn(change_of(*cost) +
           ", which is too late for the fitted window; update the file again in a few days");
    }
  }

  void add_keys_that_rest_on_shares(std::set<std::string>& keys) const {
    if (workload_->containers.size() == 1) {
      return;
    }
    keys.insert("kubernetes.container_share");
    if (workload_->hpa && !workload_->hpa->container.empty()) {
      keys.insert("current");
    }
    if (cpu_limit_of(*workload_, 1) != cpu_limit_of(*workload_, 0.5)) {
      keys.insert("pod.cpu_limit");
    }
  }

  const ClusterContainer& main() const { return workload_->containers.front(); }
  double main_share_of_use() const { return tenant_->survey.main_container_share; }

  // A site file takes no limit below the requests, and no Guaranteed pod that reserves more than
  // its limit, as one with a large init container does.
  void choose_limit() {
    pod_.cpu_limit = cpu_limit_of(*workload_, main_share_of_use());
    if (pod_.cpu_limit && tenant_->floor.containers.empty()) {
      pod_.cpu_limit = std::max(*pod_.cpu_limit, pod_.cpu_request);
    } else if (pod_.cpu_limit) {
      pod_.cpu_limit = std::max(*pod_.cpu_limit, std::min(running_request(), pod_.cpu_request));
    }
    pod_.guaranteed = pod_.cpu_limit == pod_.cpu_request && is_guaranteed(workload_->pod_spec);
  }

  // An HPA on the whole pod needs a CPU request on every container; without, it does nothing.
  void choose_container() {
    names_container_ = workload_->hpa && !workload_->hpa->container.empty();
    const bool has_own_request =
        part_of(workload_->pod_spec, {"resources", "requests"}).contains("cpu");
    for (const ClusterContainer& container : workload_->containers) {
      if (main().cpu_request && !container.cpu_request && !has_own_request &&
          workload_->other_scaler.empty()) {
        names_container_ = true;
        warn(
            fmt::format("the sidecar {} has no CPU request, so an HPA on the whole pod cannot "
                        "work; any HPA will "
                        "scale on the container {}, and the sidecar's use is counted in `service`",
                        container.name, main().name));
      }
    }
    const double request_share =
        static_cast<double>(main().cpu_request.value_or(pod_.nominal_cpu())) /
        static_cast<double>(pod_.nominal_cpu());
    share_percent_ = names_container_
                         ? std::max(std::lround(100 * main_share_of_use() / request_share), 1L)
                         : 100;
  }

  // The assumed SLO is ten service times, or the latency that 99% of requests met if that is more.
  // It is put on a histogram bucket's edge, so that Prometheus can count late requests exactly.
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
    const Seconds wait_s = service && service->io_wait_s ? service->io_wait_s->value : 0;
    slo_s_ =
        bucket_ ? bucket_->latency_s : std::max(0.5, std::ceil(2 * (least_s + 10 * wait_s)) / 2);
    if (tenant_->known != nullptr) {
      slo_s_ = tenant_->known->slo_s;
      const auto promised = std::ranges::find_if(buckets, [&](const LatencyBucket& bucket) {
        return std::abs(bucket.latency_s - slo_s_) < 1e-9;
      });
      if (promised != buckets.end()) {
        bucket_ = &*promised;
        slo_s_ = bucket_->latency_s;
      }
    }
  }

  DraftEntry pod() const {
    DraftEntry entry{
        .key = "pod",
        .entries = {{"cpu_request", format_cpu(pod_.cpu_request)},
                    {"min_cpu_request", format_cpu(std::min(tenant_->floor.cpu, pod_.cpu_request)),
                     tenant_->floor.why},
                    {"cpu_limit", pod_.cpu_limit ? format_cpu(*pod_.cpu_limit) : "none"},
                    {"memory", format_memory(pod_.memory)}}};
    if (!pod_.extended.empty()) {
      entry.entries.push_back({"resources", yaml_amounts(pod_.extended)});
    }
    if (pod_.guaranteed) {
      entry.entries.push_back({"guaranteed", "true", "its QoS class"});
    }
    return entry;
  }

  // What an HPA's percentage is of. An init container and the pod's overhead are no part of it.
  Millicores request_for_hpa() const {
    if (!workload_->hpa->container.empty()) {
      return main().cpu_request.value_or(0);
    }
    return amount_of(part_of(workload_->pod_spec, {"resources", "requests"}), "cpu", 1e3)
        .value_or(running_request());
  }

  Millicores running_request() const {
    Millicores sum = 0;
    for (const ClusterContainer& container : workload_->containers) {
      sum += container.cpu_request.value_or(0);
    }
    return sum;
  }

  // The replay's HPA sees the whole pod's use, over all that the pod reserves.
  std::optional<long> target_percent() const {
    const auto& hpa = workload_->hpa;
    if (!hpa || (!hpa->cpu_average && !hpa->cpu_percent)) {
      return std::nullopt;
    }
    if (!hpa->cpu_average && request_for_hpa() == 0) {
      warn(
          fmt::format("the HPA {} has a percentage of no CPU request, so it cannot be working; it "
                      "is taken to hold today's count",
                      hpa->name));
      return std::nullopt;
    }
    const double millicores =
        hpa->cpu_average ? static_cast<double>(*hpa->cpu_average)
                         : *hpa->cpu_percent * static_cast<double>(request_for_hpa()) / 100;
    const double use_share = hpa->container.empty() ? 1 : main_share_of_use();
    return std::lround(
        std::clamp<double>(100 * millicores / use_share / static_cast<double>(pod_.nominal_cpu()),
                           1, highest_target_percent));
  }

  void add_observed(DraftItem& draft) const {
    const TenantSurvey& survey = tenant_->survey;
    DraftEntry entry{.key = "observed", .comment = "in the fitted window"};
    // The check replays the whole fitted window, and would do so at the new cost.
    const bool is_one_service = !survey.new_cost;
    if (is_one_service && survey.mean_latency_s > 1e-6) {
      entry.entries.push_back({"latency", fmt::format("{:.3f}ms", 1e3 * *survey.mean_latency_s)});
    }
    if (is_one_service && bucket_) {
      entry.entries.push_back({"within", fmt::format("{:.3f}%", 100 * bucket_->share)});
      entry.entries.push_back({"within_latency", format_duration(bucket_->latency_s)});
    }
    if (is_one_service && survey.mean_replicas) {
      entry.entries.push_back({"mean_replicas", fmt::format("{:.2f}", *survey.mean_replicas)});
    }
    const bool checks_the_model = !entry.entries.empty();
    if (checks_the_model && survey.mean_rate >= 1e-9) {
      entry.entries.push_back(
          {"rate", fmt::format("{:.5g}", *survey.mean_rate), "requests a second"});
    }
    if (survey.peak_memory) {
      entry.entries.push_back(
          {"memory", format_memory(*survey.peak_memory), "the most that one pod used"});
    }
    if (!entry.entries.empty()) {
      draft.push_back(entry);
    }
    if (checks_the_model && tenant_->workload->other_scaler.empty() &&
        !survey.replicas_query.empty()) {
      draft.push_back(replica_history_entry(*tenant_));
      draft.back().comment = "a plan has scaled it, so `observed` is checked under these counts";
    }
  }

  void add_queries(DraftItem& draft) const {
    if (!tenant_->origin.preset) {
      return;
    }
    const PresetQueries& queries = *tenant_->origin.preset;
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

  std::string template_containers() const {
    const ContainerRequests& requests = tenant_->floor.containers;
    std::vector<std::string> entries;
    for (const Json& container :
         part_of(workload_->deployment, {"spec", "template", "spec", "containers"})) {
      const std::string name = text_of(container, {"name"});
      entries.push_back(fmt::format("{}: {}", yaml_string(name),
                                    format_cpu(requests.contains(name) ? requests.at(name) : 0)));
    }
    return fmt::format("{{{}}}", fmt::join(entries, ", "));
  }

  DraftEntry kubernetes_names() const {
    DraftItem names = {{"namespace", yaml_string(workload_->kubernetes_namespace)},
                       {"deployment", yaml_string(workload_->name)}};
    if (workload_->hpa) {
      names.push_back({"hpa", yaml_string(workload_->hpa->name)});
      names.push_back(
          {"min_replicas", std::to_string(workload_->hpa->min_replicas), "as that has it"});
    }
    if (!workload_->budget.empty()) {
      names.push_back({"budget", yaml_string(workload_->budget)});
    }
    if (names_container_) {
      names.push_back({"container", yaml_string(main().name)});
    }
    if (share_percent_ != 100) {
      names.push_back({"container_share",
                       fmt::format("{}%", std::min<long>(share_percent_, highest_target_percent)),
                       "measured"});
    }
    if (!tenant_->floor.containers.empty()) {
      names.push_back({"containers", template_containers(), "their CPU requests"});
    }
    if (const auto& hpa = workload_->hpa;
        hpa && (hpa->cpu_metric_place > 0 || !hpa->container.empty())) {
      names.push_back(
          {"cpu_metric", fmt::format("{{place: {}, type: {}}}", hpa->cpu_metric_place + 1,
                                     hpa->container.empty() ? "Resource" : "ContainerResource")});
    }
    if (!workload_->checksums.empty()) {
      names.push_back(
          {"seen", yaml_map(workload_->checksums), "lets `apply` notice a later change"});
    }
    return {.key = "kubernetes", .entries = names};
  }

  const FoundTenant* tenant_;
  const SurveyedWorkload* workload_;
  std::vector<std::string>* warnings_;
  PodSize pod_;
  bool names_container_ = false;
  long share_percent_ = 100;
  const LatencyBucket* bucket_ = nullptr;
  Seconds slo_s_ = 0;
};

}  // namespace

void add_tenant(const FoundTenant& tenant, const std::vector<NodeGroup>& groups, SiteDraft& site) {
  const TenantWriter writer(tenant, site.warnings);
  site.tenants.push_back(writer.draft(groups));
  site.tenant_sources.push_back(writer.source());
  if (const auto check = held_out_check(tenant, writer.slo_s())) {
    site.checks.push_back(*check);
  }
}

DraftItem blank_tenant_draft(const FoundTenant& tenant) {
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
