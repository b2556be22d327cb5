#include "live/tenant_keeper.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/manifests.h"
#include "policy/scale/hpa.h"

namespace edgewise {

TenantKeeper::TenantKeeper(const StandalonePlan& plan, std::size_t index, Seconds window_s,
                           const Json& state)
    : plan_(&plan),
      index_(index),
      window_s_(window_s),
      standing_order_(planned_hpa(plan.site, plan.policy, index)),
      status_{.name = tenant().name,
              .slo = tenant().slo,
              .planned_budget_spent = plan.expected[index].budget_spent} {
  if (state.is_null()) {
    return;
  }
  status_.requests = number_at(state, "requests", 0, never);
  status_.late = number_at(state, "late", 0, never);
  status_.lost = number_at(state, "lost", 0, never);
  // A scaler gives an HPA's settings once, and then holds.
  if (state.contains("hpa")) {
    standing_order_ = hpa_from_settings(tenant(), state["hpa"]);
  }
}

Json TenantKeeper::state() const {
  Json state = {{"requests", status_.requests}, {"late", status_.late}, {"lost", status_.lost}};
  if (const auto* hpa = std::get_if<HpaSpec>(&standing_order_)) {
    state["hpa"] = hpa_settings(static_cast<int>(hpa->metrics.front().target), hpa->min_replicas,
                                hpa->behavior);
  }
  return state;
}

Subject TenantKeeper::subject() const {
  return deployment_ ? deployment_->object->scalable.subject
                     : Subject{"Deployment", tenant().kubernetes_namespace, tenant().deployment};
}

// Gives why there is none, or nothing.
std::string TenantKeeper::take_sample(const Readings& readings) {
  if (deployment_ == nullptr) {
    return "the cluster has no such Deployment; check the site file's `kubernetes`";
  }
  const MetricsTiming& timing = plan_->site.metrics;
  sample_ = {.end = readings.now - timing.lag_s,
             .length_s = timing.interval_s,
             .local_offset_s = readings.local_offset_s};
  for (const ClusterPod* pod : deployment_->pods) {
    if (const auto use = readings.pod_cores->find(pod->full_name());
        use != readings.pod_cores->end()) {
      sample_.pod_cores.push_back(use->second);
    }
  }
  const std::optional<TenantRates>& rates = *readings.rates;
  if (!rates) {
    return sample_.pod_cores.empty() && deployment_->replicas() > 0
               ? "metrics-server has no fresh sample of its pods"
               : "";
  }
  sample_.arrivals = rates->arrivals * timing.interval_s;
  sample_.lost = rates->lost * timing.interval_s;
  sample_.late = rates->late * timing.interval_s;
  sample_.mean_latency_s = rates->mean_latency_s;
  return rates->fault;
}

void TenantKeeper::check_against_plan(Journal& journal) const {
  // Beyond what counting noise alone would give.
  const double peak = plan_->expected[index_].peak_rate * sample_.length_s;
  if (sample_.arrivals > peak + 4 * std::sqrt(peak)) {
    journal.warn(subject(), "DemandOutOfRange",
                 fmt::format("{:.1f} requests a second is above the {:.1f} that the plan was "
                             "fitted on; plan again",
                             sample_.arrivals / sample_.length_s, peak / sample_.length_s));
  }
}

TenantObservation TenantKeeper::observe(const Snapshot::Deployment* deployment, int replicas,
                                        const Readings& readings, Journal& journal) {
  deployment_ = deployment;
  TenantObservation observation{.replicas = replicas};
  for (const ClusterPod* pod : deployment ? deployment->pods : Views<ClusterPod>()) {
    observation.ready += pod->is_ready ? 1 : 0;
    observation.pending += pod->node.empty() ? 1 : 0;
    observation.starting += !pod->is_ready && !pod->node.empty() ? 1 : 0;
  }
  status_.replicas = replicas;
  status_.ready = observation.ready;
  if (const std::string fault = take_sample(readings); !fault.empty()) {
    steps_with_data_ = 0;
    ++steps_without_data_;
    ++status_.steps_without_data;
    journal.warn(subject(), "NoData", fault);
    return observation;
  }
  steps_without_data_ = 0;
  data_since_ = steps_with_data_++ == 0 ? sample_.end : data_since_;
  status_.requests += sample_.arrivals;
  status_.late += sample_.late;
  status_.lost += sample_.lost;
  check_against_plan(journal);
  observation.sample = &sample_;
  return observation;
}

bool TenantKeeper::awaits_its_patch() const {
  const Millicores before = plan_->as_written.tenants[index_].pod.cpu_request;
  if (deployment_ == nullptr || tenant().pod.cpu_request >= before) {
    return false;
  }
  return deployment_->object->cpu_request >= before ||
         std::ranges::any_of(deployment_->pods,
                             [&](const ClusterPod* pod) { return pod->requests.cpu >= before; });
}

bool TenantKeeper::has_seen_a_window() const {
  return is_sure() && sample_.end - data_since_ >= window_s_;
}

// A count for a tenant that has an HPA becomes that HPA's bounds, so the two never fight.
ScaleSetting TenantKeeper::setting_for(const Order& order, int ceiling) const {
  ScaleSetting setting = deployment_->scalable().setting;
  if (const auto* hpa = std::get_if<HpaSpec>(&order)) {
    return {std::min(hpa->min_replicas, ceiling), std::min(hpa->max_replicas, ceiling),
            normal_cpu_metric(cpu_metric(plan_->as_written.tenants[index_],
                                         tenant().pod.cpu_request, hpa->metrics.front().target)),
            hpa->behavior ? behavior_to_json(*hpa->behavior) : Json()};
  }
  setting.least = setting.most = std::get<Replicas>(order).count;
  return setting;
}

std::optional<ScaleSetting> TenantKeeper::want(const Advice& advice, Journal& journal) {
  standing_order_ = std::holds_alternative<Hold>(advice.order) ? standing_order_ : advice.order;
  const bool sets_a_count = std::holds_alternative<Replicas>(standing_order_);
  status_.reason = has_data() ? advice.reason : "no data";
  status_.wanted.reset();
  wanted_.reset();
  if (deployment_ == nullptr) {
    return std::nullopt;
  }
  if (!sets_a_count && deployment_->hpa == nullptr) {
    journal.warn(subject(), "NoHpa", "its method needs an HPA; apply the plan's manifests");
    return wanted_ = ScaleSetting{status_.replicas, status_.replicas};
  }
  if (awaits_its_patch()) {
    journal.warn(subject(), "RequestTooHigh",
                 fmt::format("its pods request more than the {} that the plan counts on; run the "
                             "plan's manifests/patch-pods.sh",
                             format_cpu(tenant().pod.cpu_request)));
    // So many large pods would crowd the other tenants out.
    if (pods_follow_servers(plan_->policy)) {
      status_.reason = "its pods request more CPU than the plan gives them";
      return std::nullopt;
    }
  }

  const int ceiling = advice.ceiling.value_or(most_replicas);
  ScaleSetting setting = setting_for(standing_order_, ceiling);
  if (!has_data()) {
    setting.least = std::max(setting.least, status_.replicas);
    setting.most = std::max(
        setting.least, deployment_->hpa ? std::min(ceiling, tenant().max_replicas) : setting.least);
  } else if (const int kept = std::min(status_.replicas, ceiling);
             sets_a_count && setting.least < kept && !has_seen_a_window()) {
    setting.least = setting.most = kept;
    status_.reason = "a full window has not been seen yet";
  }
  status_.wanted = {setting.least, setting.most};
  return wanted_ = setting;
}

std::optional<ScaleSetting> TenantKeeper::parting_wish() const {
  std::optional<ScaleSetting> setting = wanted_;
  if (setting && deployment_->hpa && std::holds_alternative<Replicas>(standing_order_)) {
    setting->most = std::max(setting->most, tenant().max_replicas);
  }
  return setting;
}

}  // namespace edgewise
