#include "live/observe/tenant_meter.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "live/act/scale_actor.h"
#include "readers/site/late_query.h"

namespace edgewise {

TenantMeter::TenantMeter(const StandalonePlan& plan, std::size_t index, const Json& state)
    : plan_(&plan),
      index_(index),
      late_query_fault_(fault_of_late_query(tenant())),
      status_{.name = tenant().name,
              .slo = tenant().slo,
              .planned_budget_spent = plan.expected[index].budget_spent,
              .counts_misses = !tenant().queries.late.empty() || !tenant().queries.lost.empty()} {
  status_.counts_misses &= late_query_fault_.empty();
  if (!state.is_null()) {
    status_.requests = number_at(state, "requests", 0, never);
    status_.late = number_at(state, "late", 0, never);
    status_.lost = number_at(state, "lost", 0, never);
  }
}

Json TenantMeter::state() const {
  return {{"requests", status_.requests}, {"late", status_.late}, {"lost", status_.lost}};
}

Subject TenantMeter::subject() const {
  return workload_ != nullptr && workload_->deployment != nullptr
             ? subject_of(workload_->deployment->changeable)
             : Subject{"Deployment", tenant().kubernetes_namespace, tenant().deployment};
}

bool TenantMeter::awaits_apply() const {
  const Millicores before = plan_->as_written.tenants[index_].pod.cpu_request;
  if (tenant().pod.cpu_request >= before) {
    return false;
  }
  return (workload_->deployment != nullptr &&
          workload_->deployment->new_pod.requests.cpu >= before) ||
         std::ranges::any_of(workload_->pods,
                             [&](const ClusterPod* pod) { return pod->requests.cpu >= before; });
}

// Judged by the cluster as it is now, which may differ from the site file.
std::string TenantMeter::why_it_is_left_alone() const {
  if (const std::string other = workload_->other_scaler(); !other.empty()) {
    return "its scaling belongs to " + other;
  }
  const std::string once = workload_->why_it_runs_once();
  return once.empty() ? "" : "it may not run twice: " + once;
}

TenantObservation TenantMeter::observe(const ClusterWorkload* workload) {
  workload_ = workload;
  TenantObservation seen{.deployment = {.is_absent = workload == nullptr}};
  if (workload != nullptr) {
    seen.replicas = workload->replicas();
    for (const ClusterPod* pod : workload->pods) {
      seen.ready += pod->is_ready ? 1 : 0;
      seen.pending += pod->node.empty() && !pod->is_gated ? 1 : 0;
      seen.starting += !pod->is_ready && !pod->node.empty() ? 1 : 0;
    }
    why_left_alone_ = why_it_is_left_alone();
    seen.deployment = {.is_rolling_out = workload->is_rolling_out(),
                       .awaits_apply = awaits_apply(),
                       .hpa_max = operators_maximum(*workload, &tenant()),
                       .why_hands_off = workload->why_hands_off(),
                       .why_left_alone = why_left_alone_};
  }
  // A Rollout is known only by its pods, and may have none.
  seen.deployment.is_absent &= !tenant().is_kept();
  status_.replicas = seen.replicas;
  status_.ready = seen.ready;
  return seen;
}

void TenantMeter::check_against_plan(Journal& journal) const {
  if (!late_query_fault_.empty()) {
    journal.warn(subject(), "SloNotMeasured", late_query_fault_);
  }
  // Beyond what counting noise alone would give.
  const double peak = plan_->expected[index_].peak_rate * sample_.length_s;
  if (sample_.arrivals > peak + 4 * std::sqrt(peak)) {
    journal.warn(subject(), "DemandOutOfRange",
                 fmt::format("{:.1f} requests a second is above the {:.1f} that the plan was "
                             "fitted on; plan again",
                             sample_.arrivals / sample_.length_s, peak / sample_.length_s));
  }
}

void TenantMeter::add_sample(const Readings& readings, TenantObservation& observation,
                             Journal& journal) {
  const std::optional<TenantRates>& rates = *readings.rates;
  if (rates && !rates->fault.empty() && !rates->has_no_series) {
    observation.why_no_sample = why_no_sample_ = rates->fault;
    return;
  }
  const MetricsTiming& timing = plan_->site.metrics;
  sample_ = {.end = readings.now - timing.lag_s,
             .length_s = timing.interval_s,
             .local_offset_s = readings.local_offset_s};
  observation.sample = &sample_;
  // metrics-server needs two readings of a pod, which may be a minute apart.
  constexpr Seconds sampled_after_s = 2 * minute_s;
  const UnixTime now = plan_->history_start + readings.now;
  sample_.pods_are_new = true;
  for (const ClusterPod* pod : workload_ ? workload_->pods : Views<ClusterPod>()) {
    if (const auto use = readings.pod_cores->find(pod->full_name());
        use != readings.pod_cores->end()) {
      sample_.pod_cores.push_back(use->second);
    }
    const UnixTime ready_at = pod->created + pod->startup_s.value_or(0);
    sample_.pods_are_new &= !pod->is_ready || now - ready_at < sampled_after_s;
  }
  if (!rates || rates->has_no_series) {
    sample_.requests =
        rates ? TenantSample::Requests::no_series : TenantSample::Requests::not_asked;
    return;
  }
  sample_.arrivals = rates->arrivals * timing.interval_s;
  sample_.lost = rates->lost * timing.interval_s;
  sample_.late = rates->late * timing.interval_s;
  sample_.mean_latency_s = rates->mean_latency_s;
  status_.requests += sample_.arrivals;
  status_.late += sample_.late;
  status_.lost += sample_.lost;
  check_against_plan(journal);
}

LiveInterval::OfTenant TenantMeter::interval_of(const TenantSample* sample) const {
  if (sample == nullptr) {
    return {};
  }
  // With no count of its requests, its pods' CPU use tells how many there were.
  if (sample->requests != TenantSample::Requests::counted) {
    const Service& service = tenant().service;
    double cores = 0;
    for (const double pod_cores : sample->pod_cores) {
      cores += std::max(0.0, pod_cores - to_cores(service.idle_cpu));
    }
    const bool is_unseen = sample->pod_cores.empty() && status_.ready > 0;
    return {is_unseen ? std::nullopt : std::optional(cores / service.cpu_per_request_s)};
  }
  const double answered = std::max(0.0, sample->arrivals - sample->lost);
  return {.rate = sample->arrivals / sample->length_s,
          .requests = {.offered = sample->arrivals,
                       .within = answered - sample->late,
                       .late = sample->late,
                       .lost = sample->lost,
                       .latency_sum_s = answered * sample->mean_latency_s.value_or(0)},
          .has_latency = sample->mean_latency_s.has_value()};
}

void TenantMeter::note(const ScaleOrder& order) {
  status_.reason = order.reason;
  status_.steps_without_data += order.has_data ? 0 : 1;
  status_.wanted.reset();
  if (order.kind == ScaleOrder::Kind::count || order.kind == ScaleOrder::Kind::hpa) {
    status_.wanted = {order.least, order.most};
  }
}

}  // namespace edgewise
