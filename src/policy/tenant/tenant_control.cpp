#include "policy/tenant/tenant_control.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/scheduling/capacity.h"
#include "policy/registry.h"
#include "policy/scale/hpa.h"

namespace edgewise {

using Trust = DataCheck::Trust;

TenantControl::TenantControl(const Site& site, std::size_t index, const Choice& scale,
                             const Json& scaler_state, const Json& state)
    : tenant_(&site.tenants[index]),
      index_(index),
      method_(&scaler_of(scale)),
      scaler_(method_->start(*tenant_, scale.settings, scaler_state)),
      pod_rate_(saturated_rate(site, *tenant_)),
      data_(site, *tenant_, method_->needs_controller, part_of(state, "data")),
      hpa_(hpa_behind_a_count(site, *tenant_)),
      no_requests_{.length_s = site.metrics.interval_s} {
  if (!state.is_null()) {
    resets_ = numbers_at(state, "resets");
    smooth_rate_ = number_at(state, "smooth_rate", 0, never);
  }
}

Json TenantControl::state() const {
  return {{"data", data_.state()}, {"resets", resets_}, {"smooth_rate", smooth_rate_}};
}

Notice TenantControl::problem(std::string_view code, std::string message) const {
  return {Notice::About::tenant, index_, code, std::move(message)};
}

void TenantControl::count_resets(DeploymentObservation& deployment, Seconds now,
                                 std::vector<Notice>& problems) {
  constexpr std::size_t resets_that_make_a_conflict = 3;
  if (deployment.was_reset) {
    resets_.push_back(now);
    problems.push_back(
        problem("Overwritten",
                "something else has changed its scale, which edgewise sets again; to set it "
                "yourself, first annotate the Deployment edgewise/paused=true"));
  }
  // A pause is how its owner ends the dispute.
  std::erase_if(resets_, [&](Seconds time) {
    return now - time > hour_s || !deployment.why_hands_off.empty();
  });
  if (resets_.size() >= resets_that_make_a_conflict) {
    deployment.why_hands_off = "in conflict with another tool";
    problems.push_back(
        problem("Conflict",
                "something else has reset its scale three times, so edgewise leaves it alone for "
                "an hour; stop that tool from managing these fields"));
  }
}

// A burst is the HPA's to meet. Only a load that lasts may take room from other tenants.
void TenantControl::smooth_rate(const TenantSample& sample) {
  constexpr Seconds smoothing_s = 2 * minute_s;
  smooth_rate_ = std::lerp(smooth_rate_, std::max(0.0, sample.arrivals / sample.length_s),
                           std::min(1.0, sample.length_s / smoothing_s));
}

void TenantControl::observe(TenantObservation& seen, Seconds now, std::vector<Notice>& problems) {
  data_.judge(seen);
  if (data_.trust() == Trust::fresh) {
    smooth_rate(*seen.sample);
  } else {
    problems.push_back(problem("NoData", data_.fault(seen)));
  }
  count_resets(seen.deployment, now, problems);
  seen.needed = scaler_->needed_pods(smooth_rate_, pod_rate_);
  if (seen.deployment.is_absent) {
    seen.sample = &no_requests_;
    seen.needed = seen.needed ? std::optional(0) : std::nullopt;
  } else if (data_.is_unusable()) {
    seen.sample = nullptr;
  }
}

Advice TenantControl::advise(TenantObservation seen, Seconds now) {
  seen.sample = data_.trust() == Trust::fresh ? seen.sample : nullptr;
  return scaler_->step(seen, now);
}

std::optional<ScaleOrder> TenantControl::order_to_stay_away(const Advice& advice,
                                                            const TenantObservation& seen,
                                                            std::vector<Notice>& problems) const {
  using Kind = ScaleOrder::Kind;
  const DeploymentObservation& deployment = seen.deployment;
  if (deployment.awaits_apply) {
    problems.push_back(
        problem("RequestTooHigh",
                fmt::format("its pods request more than the {} that the plan counts on; run "
                            "`edgewise apply` with it",
                            format_cpu(tenant_->pod.cpu_request))));
  }
  if (deployment.is_absent || !deployment.why_hands_off.empty()) {
    return ScaleOrder{.reason = deployment.is_absent ? "no data" : deployment.why_hands_off};
  }
  // Spare pods that still have today's large request would crowd the other tenants out.
  if (deployment.awaits_apply && seen.needed) {
    return ScaleOrder{.kind = Kind::as_it_was,
                      .reason = "its pods request more CPU than the plan gives them"};
  }
  if (std::holds_alternative<LeaveAlone>(advice.order) ||
      (tenant_->has_fixed_count() && deployment.hpa_max)) {
    return ScaleOrder{.kind = Kind::as_it_was, .reason = advice.reason};
  }
  if (!deployment.why_left_alone.empty() && !tenant_->has_fixed_count()) {
    problems.push_back(problem(
        "LeftAlone",
        fmt::format("{}; run `edgewise init --update` and plan again", deployment.why_left_alone)));
  }
  if (!deployment.why_left_alone.empty()) {
    return ScaleOrder{.kind = Kind::as_it_was, .reason = deployment.why_left_alone};
  }
  return std::nullopt;
}

// Only a count has to wait for a full window, as an HPA keeps a window of its own.
void TenantControl::hold_on_doubt(ScaleOrder& order, int replicas) const {
  const std::optional<Seconds> window_s = scaler_->window_s();
  const bool goes_by_requests = method_->needs_controller && order.sets_count && window_s;
  if (data_.is_doubtful() || (data_.trust() == Trust::quiet && goes_by_requests)) {
    order.least = std::max(order.least, replicas);
    order.reason = "no data";
  } else if (order.sets_count && order.least < replicas &&
             !(window_s ? data_.has_seen(*window_s) : data_.is_sure())) {
    order.least = replicas;
    order.reason = "a full window has not been seen yet";
  }
}

ScaleOrder TenantControl::order(Advice& advice, const TenantObservation& seen,
                                std::vector<Notice>& problems) {
  if (auto* hpa = std::get_if<HpaSpec>(&advice.order)) {
    hpa_ = std::move(*hpa);
  }
  const bool has_data = data_.trust() == Trust::fresh;
  if (auto order = order_to_stay_away(advice, seen, problems)) {
    order->has_data = has_data;
    return *order;
  }
  const auto* count = std::get_if<Replicas>(&advice.order);
  // A count that never changes needs no HPA, and one that reads no CPU could never come down.
  const bool is_fixed = !method_->needs_controller || tenant_->has_fixed_count();
  const bool has_hpa = count == nullptr || seen.deployment.hpa_max.has_value() ||
                       !(is_fixed || seen.lacks_pod_metrics());
  const int operators_most = seen.deployment.hpa_max.value_or(tenant_->max_replicas);
  const int ceiling = advice.ceiling.value_or(most_replicas);

  ScaleOrder order{.kind = has_hpa ? ScaleOrder::Kind::hpa : ScaleOrder::Kind::count,
                   .least = count ? count->count : hpa_.min_replicas,
                   .hpa = &hpa_,
                   .sets_count = count != nullptr,
                   .has_data = has_data,
                   .reason = advice.reason};
  hold_on_doubt(order, seen.replicas);
  // The share still binds with good data, or its owner would wait for a whole window.
  order.least = std::min({order.least, operators_most, has_data ? ceiling : most_replicas});
  const int most = advice.is_site_short ? std::min(operators_most, ceiling) : operators_most;
  order.most = has_hpa ? std::max(most, order.least) : order.least;
  order.is_at_ceiling = (order.sets_count ? order.least : seen.replicas) >= ceiling &&
                        (order.sets_count || advice.is_site_short);
  return order;
}

}  // namespace edgewise
