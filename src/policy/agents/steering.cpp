#include "policy/agents/steering.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace edgewise {
namespace {

constexpr learning::Spaces paper_spaces{.inputs = 11, .actions = 9};
constexpr int cost_inputs = 10;

constexpr std::array minute_totals{
    &AgentMinute::length_s, &AgentMinute::arrivals,      &AgentMinute::late,
    &AgentMinute::lost,     &AgentMinute::timed,         &AgentMinute::latency_sum_s,
    &AgentMinute::pod_s,    &AgentMinute::sampled_pod_s, &AgentMinute::cpu_s};

}  // namespace

void AgentMinute::add(const TenantObservation& observation) {
  const TenantSample& sample = *observation.sample;
  length_s += sample.length_s;
  arrivals += sample.arrivals;
  late += sample.late;
  lost += sample.lost;
  if (sample.mean_latency_s) {
    // A sample does not count its answers, which in a steady state are its arrivals less its
    // losses.
    const double answers = std::max(1.0, sample.arrivals - sample.lost);
    timed += answers;
    latency_sum_s += answers * *sample.mean_latency_s;
  }
  pod_s += sample.length_s * (observation.ready + observation.starting);
  sampled_pod_s += sample.length_s * static_cast<double>(sample.pod_cores.size());
  cpu_s += sample.length_s * std::accumulate(sample.pod_cores.begin(), sample.pod_cores.end(), 0.0);
}

std::optional<Seconds> AgentMinute::mean_latency_s(const Tenant& tenant) const {
  if (timed > 0) {
    return latency_sum_s / timed;
  }
  return lost > 0 ? std::optional(tenant.service.timeout_s) : std::nullopt;
}

double AgentMinute::cpu_share(const Tenant& tenant) const {
  return sampled_pod_s > 0 ? cpu_s / sampled_pod_s / to_cores(tenant.pod.nominal_cpu()) : 0;
}

Steering::Steering(const Tenant& tenant, const AgentDesign& design, const Json& saved)
    : tenant_(&tenant), design_(&design), chosen_(design.first_hpa) {
  if (saved.is_null()) {
    return;
  }
  const int last_hpa = static_cast<int>(design.hpas.size()) - 1;
  chosen_ = integer_at(saved, "chosen", 0, last_hpa);
  clock_minute_ = integer_at(saved, "clock_minute", -1, minutes_a_day - 1);
  last_sample_end_ = number_at(saved, "last_sample_end", -never, never);
  smooth_rate_ = number_at(saved, "smooth_rate", 0, never);
  recent_peak_ = number_at(saved, "recent_peak", 0, never);
  const std::vector<double> totals = numbers_at(saved, "minute", minute_totals.size(), 0, never);
  for (std::size_t at = 0; at < totals.size(); ++at) {
    running_.*minute_totals[at] = totals[at];
  }
}

Json Steering::save() const {
  Json totals = Json::array();
  for (const auto total : minute_totals) {
    totals.push_back(running_.*total);
  }
  return {{"chosen", chosen_},
          {"clock_minute", clock_minute_},
          {"last_sample_end", last_sample_end_},
          {"smooth_rate", smooth_rate_},
          {"recent_peak", recent_peak_},
          {"minute", totals}};
}

learning::Spaces Steering::spaces() const {
  if (design_->reward == Reward::paper) {
    return paper_spaces;
  }
  return {.inputs = cost_inputs, .actions = static_cast<int>(design_->hpas.size())};
}

bool Steering::watch(const TenantObservation& observation, UnixTime now) {
  if (observation.sample && observation.sample->end != last_sample_end_) {
    last_sample_end_ = observation.sample->end;
    running_.add(observation);
  }
  const int before = std::exchange(clock_minute_, minute_of_day(now));
  if (before == clock_minute_ || running_.length_s <= 0) {
    return false;
  }
  ended_ = std::exchange(running_, {});
  // Both forget in about ten minutes.
  smooth_rate_ = std::lerp(smooth_rate_, ended_.rate(), 0.1);
  recent_peak_ = std::max(0.9 * recent_peak_, ended_.rate());

  const std::vector<double> values = design_->reward == Reward::paper
                                         ? paper_state(observation, now)
                                         : cost_state(observation, now);
  state_.resize(values.size());
  std::ranges::transform(values, state_.begin(), [](double value) {
    constexpr double farthest = 10;  // an overload must not swamp the other inputs
    return static_cast<float>(std::clamp(value, -farthest, farthest));
  });
  return true;
}

// The world does not model memory use, so each ready pod counts as using what it reserves.
std::vector<double> Steering::paper_state(const TenantObservation& observation,
                                          UnixTime now) const {
  const double peak_cores = design_->peak_rate * tenant_->service.cpu_per_request_s;
  const double angle = 2 * std::numbers::pi * minute_of_day(now) / minutes_a_day;
  return {ended_.mean_latency_s(*tenant_).value_or(0) / tenant_->slo.latency_s,
          observation.replicas / design_->peak_pods,
          ended_.cpu_share(*tenant_),
          observation.ready > 0 ? 1.0 : 0.0,
          ended_.rate() / design_->peak_rate,
          ended_.cpu_s / ended_.length_s / peak_cores,
          observation.ready / design_->peak_pods,
          ended_.lost > 0 ? 1 - ended_.lost / std::max(ended_.arrivals, ended_.lost) : 1,
          target_share_of(hpa()),
          std::cos(angle),
          std::sin(angle)};
}

// Only values that the fast world and the exact one give alike. The root spreads out low rates,
// where most minutes lie.
std::vector<double> Steering::cost_state(const TenantObservation& observation, UnixTime now) const {
  const auto spread = [](double share) { return 4 * std::sqrt(share) - 2; };
  const auto of_rate = [&](double rate) { return spread(rate / design_->peak_rate); };
  const auto usual_in = [&](int minutes) {
    return of_rate(design_->usual_rates[minute_of_day(now + minutes * minute_s)]);
  };
  const double missed =
      std::clamp((ended_.late + ended_.lost) / std::max(1.0, ended_.arrivals), 0.0, 1.0);
  return {of_rate(ended_.rate()),
          of_rate(smooth_rate_),
          of_rate(recent_peak_),
          usual_in(-1),
          usual_in(0),
          usual_in(1),
          usual_in(2),
          spread(observation.replicas / design_->peak_pods),
          spread(observation.ready / design_->peak_pods),
          spread(missed) / 2};
}

void Steering::act(int action) {
  if (design_->reward == Reward::cost) {
    chosen_ = action;
    return;
  }
  // -80 to +80 points, in the steps of 20 that part the targets.
  const int move = action - paper_spaces.actions / 2;
  chosen_ = std::clamp(chosen_ + move, 0, static_cast<int>(design_->hpas.size()) - 1);
}

Advice Steering::advice() {
  const bool is_given = std::exchange(given_, chosen_) == chosen_;
  return {is_given ? Order(Hold{}) : Order(hpa()), "the HPA decides, with the agent's settings"};
}

}  // namespace edgewise
