#include "live/tenant_keeper.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/planned_changes.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

Order first_order(const StandalonePlan& plan, std::size_t tenant) {
  const auto hpa = planned_hpa(plan.site, plan.policy, tenant);
  return hpa ? Order(*hpa) : LeaveAlone{};
}

}  // namespace

TenantKeeper::TenantKeeper(const StandalonePlan& plan, std::size_t index, Seconds window_s,
                           const Json& state)
    : plan_(&plan),
      index_(index),
      window_s_(window_s),
      standing_order_(first_order(plan, index)),
      is_left_alone_(std::holds_alternative<LeaveAlone>(standing_order_)),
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
  return deployment_ && deployment_->deployment
             ? subject_of(deployment_->deployment->changeable)
             : Subject{"Deployment", tenant().kubernetes_namespace, tenant().deployment};
}

// Gives why there is none, or nothing.
std::string TenantKeeper::take_sample(const Readings& readings) {
  // A Rollout is known only by its pods, and may have none.
  if (deployment_ == nullptr && !tenant().is_kept()) {
    return "the cluster has no such Deployment; check the site file's `kubernetes`";
  }
  const MetricsTiming& timing = plan_->site.metrics;
  sample_ = {.end = readings.now - timing.lag_s,
             .length_s = timing.interval_s,
             .local_offset_s = readings.local_offset_s};
  for (const ClusterPod* pod : deployment_ ? deployment_->pods : Views<ClusterPod>()) {
    if (const auto use = readings.pod_cores->find(pod->full_name());
        use != readings.pod_cores->end()) {
      sample_.pod_cores.push_back(use->second);
    }
  }
  const std::optional<TenantRates>& rates = *readings.rates;
  if (!rates) {
    return sample_.pod_cores.empty() && status_.replicas > 0
               ? "metrics-server has no fresh sample of its pods"
               : "";
  }
  sample_.arrivals = rates->arrivals * timing.interval_s;
  sample_.lost = rates->lost * timing.interval_s;
  sample_.late = rates->late * timing.interval_s;
  sample_.mean_latency_s = rates->mean_latency_s;
  // A preset's query gives zero for a counter that is not there, and so also for one that has been
  // renamed. Only a method that counts requests would shrink the tenant on that.
  constexpr double clearly_busy_cores = 0.1;
  const double cores = std::reduce(sample_.pod_cores.begin(), sample_.pod_cores.end());
  const double most_when_idle =
      static_cast<double>(sample_.pod_cores.size()) *
      (2 * to_cores(std::max(tenant().service.idle_cpu, tenant().service.startup_cpu)) +
       clearly_busy_cores);
  if (rates->fault.empty() && rates->arrivals == 0 && cores > most_when_idle &&
      method_named(scaling_methods(), plan_->policy.scale[index_].method).needs_controller) {
    return fmt::format(
        "its query gives no requests while its pods use {:.2f} cores; check the query", cores);
  }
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

TenantObservation TenantKeeper::observe(const ClusterWorkload* deployment, int replicas,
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
  return (deployment_->deployment != nullptr &&
          deployment_->deployment->new_pod.requests.cpu >= before) ||
         std::ranges::any_of(deployment_->pods,
                             [&](const ClusterPod* pod) { return pod->requests.cpu >= before; });
}

bool TenantKeeper::has_seen_a_window() const {
  return is_sure() && sample_.end - data_since_ >= window_s_;
}

// The cluster has the last word, whatever the plan was told of it.
std::string TenantKeeper::why_it_is_left_alone() const {
  if (const std::string other = deployment_->other_scaler(); !other.empty()) {
    return "its scaling belongs to " + other;
  }
  const std::string once = deployment_->why_it_runs_once();
  return once.empty() ? "" : "it may not run twice: " + once;
}

// An HPA keeps its maximum.
int TenantKeeper::most_allowed() const {
  return deployment_->hpa() ? deployment_->scaler().without_run()["maxReplicas"].get<int>()
                            : tenant().max_replicas;
}

// A count for a tenant that has an HPA becomes that HPA's bounds, so the two never fight.
ScaleSetting TenantKeeper::setting_for(const Order& order, int ceiling) const {
  const auto* hpa = std::get_if<HpaSpec>(&order);
  if (hpa == nullptr) {
    const int count = std::min(std::get<Replicas>(order).count, most_allowed());
    return {count, count};
  }
  const Tenant& as_written = plan_->as_written.tenants[index_];
  const bool has_other_requests = std::ranges::any_of(
      deployment_->pods,
      [&](const ClusterPod* pod) { return pod->requests.cpu != as_written.pod.cpu_request; });
  return {std::min(hpa->min_replicas, ceiling), ceiling,
          cpu_metric(as_written, tenant().pod.cpu_request, hpa->metrics.front().target,
                     has_other_requests),
          hpa->behavior ? behavior_to_json(*hpa->behavior) : Json()};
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
  if (awaits_its_patch()) {
    journal.warn(subject(), "RequestTooHigh",
                 fmt::format("its pods request more than the {} that the plan counts on; run "
                             "`edgewise apply` with it",
                             format_cpu(tenant().pod.cpu_request)));
    // So many large pods would crowd the other tenants out.
    if (follows_servers(plan_->policy.scale[index_])) {
      status_.reason = "its pods request more CPU than the plan gives them";
      return std::nullopt;
    }
  }

  if (is_left_alone_ || (tenant().has_fixed_count() && deployment_->hpa())) {
    return std::nullopt;
  }
  if (const std::string why = why_it_is_left_alone(); !why.empty()) {
    journal.warn(subject(), "LeftAlone", why + "; run `edgewise init` and plan again");
    status_.reason = why;
    return std::nullopt;
  }
  if (!sets_a_count && !deployment_->hpa()) {
    journal.warn(subject(), "NoHpa", "its method needs an HPA; run `edgewise apply` with the plan");
    return wanted_ = ScaleSetting{status_.replicas, status_.replicas};
  }

  const int ceiling = std::min(advice.ceiling.value_or(most_replicas), most_allowed());
  ScaleSetting setting = setting_for(standing_order_, ceiling);
  if (!has_data()) {
    setting.least = std::max(setting.least, status_.replicas);
    setting.most = std::max(setting.least, deployment_->hpa() ? ceiling : setting.least);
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
  if (setting && deployment_->hpa() && std::holds_alternative<Replicas>(standing_order_)) {
    setting->most = std::max(setting->most, most_allowed());
  }
  return setting;
}

}  // namespace edgewise
