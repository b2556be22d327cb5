#include "live/apply/plan_overlay.h"

#include <fmt/format.h>

#include "cluster/kubernetes/pod_requests.h"
#include "io/json_text.h"
#include "live/apply/rollout_checks.h"
#include "outputs/plan/planned_changes.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

constexpr const char* plan_again = "run `edgewise init --update` and plan again";

// The same target, for pods that request `pod_request` in all.
Json in_millicores(Json metric, const Json& pod_spec, Millicores pod_request) {
  Json& resource = metric[metric.contains("resource") ? "resource" : "containerResource"];
  const Json percent = part_of(resource, {"target", "averageUtilization"});
  if (percent.is_null()) {
    return metric;
  }
  const ContainerRequests containers = written_cpu_requests(pod_spec);
  const auto own = containers.find(text_of(resource, {"container"}));
  const Millicores request = own == containers.end() ? pod_request : own->second;
  resource["target"] = {{"type", "AverageValue"},
                        {"averageValue", format_cpu(std::max<Millicores>(
                                             1, request * percent.get<Millicores>() / 100))}};
  return metric;
}

// One tenant's part of the plan. Each check throws a ValueError with the cause and the remedy.
class TenantOverlay {
 public:
  TenantOverlay(const StandalonePlan& plan, std::size_t index, const ClusterWorkload& workload,
                const Json& object)
      : plan_(&plan),
        index_(index),
        workload_(&workload),
        object_(&object),
        original_(workload.deployment->changeable.original()),
        template_(with_cpu_requests(object.at("spec").at("template").at("spec"),
                                    cpu_requests_in(original_))) {}

  Overlay make(Kubernetes& kubernetes, std::vector<std::string>& warnings) const {
    Overlay overlay;
    if (request() != tenant().pod.cpu_request) {
      overlay.requests = lowered_requests(kubernetes);
    }
    if (const std::string why = workload_->why_it_must_not_restart();
        !why.empty() && !record_between(deployment().fields, overlay.requests).is_empty()) {
      warnings.push_back(fmt::format(
          "{}: its pod.min_cpu_request lets the request fall, although {}", tenant().name, why));
    }
    if (request() < tenant().least_cpu_request()) {
      warnings.push_back(fmt::format(
          "{}: the plan's request of {} is below its floor of {}; plan again to keep to that",
          tenant().name, format_cpu(request()), format_cpu(tenant().least_cpu_request())));
    }
    if (const auto hpa = planned_hpa(plan_->as_written, plan_->policy, index_)) {
      plan_scaling(*hpa, overlay, warnings);
    }
    check_nothing_has_changed(overlay);
    return overlay;
  }

 private:
  const Tenant& tenant() const { return plan_->as_written.tenants[index_]; }
  Millicores request() const { return plan_->policy.cpu_requests[index_]; }
  const Changeable& deployment() const { return workload_->deployment->changeable; }
  const Changeable* own_hpa() const { return workload_->own_hpa(); }

  [[noreturn]] void refuse_lowering(std::string_view why) const {
    throw ValueError(
        fmt::format("its CPU request cannot be lowered, as {}; set tenants.{}.pod.min_cpu_request "
                    "to {} and plan again",
                    why, tenant().name, format_cpu(tenant().pod.cpu_request)));
  }

  void check_it_may_be_lowered() const {
    if (!deployment().controller.empty()) {
      refuse_lowering(fmt::format("a {} owns its template", deployment().controller));
    }
    const bool is_scaled_on_utilisation =
        std::ranges::any_of(workload_->hpas, [](const ClusterHpa* hpa) {
          return hpa->cpu_metrics > 1 || has_utilisation_target(hpa->changeable.original());
        });
    if (is_scaled_on_utilisation && (tenant().is_kept() || !workload_->other_scaler().empty())) {
      refuse_lowering("another tool scales it on CPU utilisation");
    }
    // By writing `min_cpu_request`, the operator has allowed the restart.
    if (const std::string why = workload_->why_it_must_not_restart();
        !why.empty() && !tenant().pod.min_cpu_request) {
      refuse_lowering(why);
    }
  }

  Json admitted_pod(Kubernetes& kubernetes, const ContainerRequests& requests) const {
    const WriteResult result = dry_run_pod(kubernetes, *object_, requests);
    if (!result.ok()) {
      throw ValueError(
          fmt::format("a pod of its new template would be refused ({}); mend that, or raise "
                      "tenants.{}.pod.min_cpu_request and plan again",
                      result.message, tenant().name));
    }
    return parse_json(result.body).at("spec");
  }

  Fields lowered_requests(Kubernetes& kubernetes) const {
    ContainerRequests today = tenant().containers;
    if (today.empty()) {
      today = written_cpu_requests(template_);
    }
    // Someone may have committed the plan's values by hand.
    if (tenant().containers.empty() && effective_requests(template_).cpu == request()) {
      return Fields::object();
    }
    const auto lowered = lowered_by(tenant().pod.cpu_request - request(), today);
    if (!lowered) {
      refuse_lowering(
          fmt::format("its containers do not request the {} that the plan takes away; the site "
                      "file may be out of date",
                      format_cpu(tenant().pod.cpu_request - request())));
    }
    Fields fields = cpu_request_fields(*lowered);
    if (!std::ranges::includes(written_cpu_requests(template_), today) &&
        !record_between(original_, fields).is_empty()) {
      throw ValueError(
          fmt::format("its containers' CPU requests have changed since `init`; {}", plan_again));
    }
    // A full quota would refuse one more pod, which is no matter if none is needed.
    if (record_between(deployment().fields, fields).is_empty()) {
      return fields;
    }
    check_it_may_be_lowered();
    const Json after = admitted_pod(kubernetes, *lowered);
    const Json before = with_cpu_requests(after, today);
    if (const Millicores now = effective_requests(before).cpu; now != tenant().pod.cpu_request) {
      throw ValueError(
          fmt::format("its pods request {} of CPU, and not the {} of the site file; {}",
                      format_cpu(now), format_cpu(tenant().pod.cpu_request), plan_again));
    }
    if (is_guaranteed(before) != is_guaranteed(after)) {
      refuse_lowering("its QoS class would no longer be Guaranteed");
    }
    if (const Millicores reserved = effective_requests(after).cpu; reserved != request()) {
      refuse_lowering(fmt::format("its pods would reserve {} and not the plan's {}",
                                  format_cpu(reserved), format_cpu(request())));
    }
    return fields;
  }

  void plan_scaling(const HpaSpec& hpa, Overlay& overlay,
                    std::vector<std::string>& warnings) const {
    if (const std::string other = workload_->other_scaler(); !other.empty()) {
      throw ValueError(
          fmt::format("its scaling belongs to {}; set tenants.{}.scale to keep and plan again",
                      other, tenant().name));
    }
    if (const std::string once = workload_->why_it_runs_once();
        !once.empty() && hpa.max_replicas > 1) {
      throw ValueError(fmt::format(
          "it may not run twice, as {}; set tenants.{}.replicas.max to 1 and plan again", once,
          tenant().name));
    }
    if (own_hpa()) {
      plan_own_hpa(hpa, overlay, warnings);
      return;
    }
    const ClusterHpa* added = workload_->hpa();
    if (added != nullptr && !added->changeable.is_added_and_unedited()) {
      throw ValueError(fmt::format(
          "{} has been edited since edgewise added it; `edgewise restore` makes it yours; then {}",
          added->changeable.title(), plan_again));
    }
    if (hpa.min_replicas != original_["replicas"] || hpa.max_replicas != original_["replicas"]) {
      overlay.added_hpa = added ? added->changeable.name : hpa_name_of(tenant());
      overlay.hpa = added_hpa_fields(tenant(), request(), hpa);
    }
  }

  void plan_own_hpa(const HpaSpec& hpa, Overlay& overlay,
                    std::vector<std::string>& warnings) const {
    const Fields original = own_hpa()->original();
    if (const int most = original["maxReplicas"]; most < tenant().max_replicas) {
      const std::string text = fmt::format(
          "{} allows {} replicas, which edgewise never raises, but the plan counts on {}",
          own_hpa()->title(), most, tenant().max_replicas);
      // The default of `replicas.max` says only that the site file sets no limit.
      if (tenant().max_replicas != Tenant().max_replicas || most < hpa.min_replicas) {
        throw ValueError(
            fmt::format("{}; make tenants.{}.replicas.max and the HPA agree, and plan again", text,
                        tenant().name));
      }
      warnings.push_back(text);
    }
    overlay.hpa = planned_hpa_fields(tenant(), request(), plan_->policy.scale[index_], hpa);
    // A method that holds a fixed count has no CPU target, so the HPA keeps its present one, in
    // millicores.
    if (scaler_of(plan_->policy.scale[index_]).holds_a_count && overlay.hpa.contains("cpuMetric")) {
      overlay.hpa["cpuMetric"] =
          in_millicores(original["cpuMetric"], template_, tenant().pod.cpu_request);
    } else if (only_restates(part_of(overlay.hpa, "cpuMetric"), original["cpuMetric"])) {
      overlay.hpa.erase("cpuMetric");
    }
  }

  // Whether the planned percentage is just the HPA's own target in millicores, which the site file
  // has rounded to a whole percentage.
  bool only_restates(const Json& planned, const Json& original) const {
    const Json& target = part_of(resource_of(original), "target");
    if (!target.contains("averageValue") ||
        !part_of(resource_of(planned), "target").contains("averageUtilization") ||
        part_of(resource_of(planned), "container") != part_of(resource_of(original), "container")) {
      return false;
    }
    const Json restated = in_millicores(planned, template_, request());
    const Millicores difference =
        *amount_of(part_of(resource_of(restated), "target"), "averageValue", 1e3) -
        *amount_of(target, "averageValue", 1e3);
    return 100 * std::abs(difference) < request();
  }

  // Refuses if the cluster has changed since `init`, unless the change is what the plan wants. An
  // HPA that came with the plan's manifests has its original target only as the site file rounds
  // it, so its checksum is not compared.
  void check_nothing_has_changed(const Overlay& overlay) const {
    const auto now = checksums_of(*object_, workload_->hpa());
    const auto has_changed = [&](const char* subject, const Changeable* object,
                                 const Fields& planned) {
      const bool is_as_planned =
          object != nullptr &&
          ((object->is_hpa() && object->by_apply.is_in_git) ||
           (!planned.empty() && record_between(object->original(), planned).is_empty()));
      return tenant().seen.contains(subject) && tenant().seen.at(subject) != now.at(subject) &&
             !is_as_planned;
    };
    if (has_changed("pod", &deployment(), overlay.requests)) {
      throw ValueError(
          fmt::format("its pods' resources, volumes or placement rules, or its strategy, have "
                      "changed since `init`; {}",
                      plan_again));
    }
    if (tenant().is_kept()) {
      return;
    }
    if (has_changed("hpa", own_hpa(), overlay.hpa) || (own_hpa() && !tenant().has_hpa())) {
      throw ValueError(
          fmt::format("its HPA has been added, removed or changed since `init`; {}", plan_again));
    }
    const auto* today = std::get_if<CurrentReplicas>(&tenant().current);
    if (const int count = original_["replicas"];
        today && !workload_->hpa() && count != 0 && count != today->replicas) {
      throw ValueError(fmt::format("it has {} replicas, and not the {} of the site file; {}", count,
                                   today->replicas, plan_again));
    }
  }

  const StandalonePlan* plan_;
  std::size_t index_;
  const ClusterWorkload* workload_;
  const Json* object_;
  Fields original_;
  Json template_;  // its pods' spec, with the operator's requests
};

}  // namespace

PlanOverlays overlays_of(const StandalonePlan& plan, const ClusterCopy& cluster,
                         Kubernetes& kubernetes) {
  PlanOverlays overlays{.warnings = cluster.snapshot.faults()};
  for (std::size_t index = 0; index < plan.as_written.tenants.size(); ++index) {
    const Tenant& tenant = plan.as_written.tenants[index];
    const std::string name = deployment_of(tenant);
    if (tenant.is_kept() && plan.policy.cpu_requests[index] == tenant.pod.cpu_request) {
      continue;
    }
    try {
      const auto object = cluster.deployment_objects.find(name);
      if (object == cluster.deployment_objects.end()) {
        throw ValueError(fmt::format(
            "the cluster has none; check the kubeconfig's context, and tenants.{}.kubernetes",
            tenant.name));
      }
      const ClusterWorkload& workload = cluster.snapshot.workloads.at(name);
      if (workload.is_understood()) {
        overlays.by_deployment[name] = TenantOverlay(plan, index, workload, object->second)
                                           .make(kubernetes, overlays.warnings);
      }
    } catch (const ValueError& error) {
      overlays.refusals.push_back(fmt::format("Deployment {}: {}", name, error.what()));
    }
  }
  return overlays;
}

}  // namespace edgewise
