#include "calibration/latency_fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "calibration/pod_bench.h"
#include "calibration/service_search.h"
#include "model/cgroups.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr double fewest_fitted_requests = 200;

// How many times as many requests are simulated to settle the cvs, and to check a fit.
constexpr std::size_t more_to_settle = 3;
constexpr std::size_t more_to_check = 10;

// Of each level, in the search. Many more than production had would only cost time. So would as
// many of a service whose every request is throttled again and again.
std::size_t requests_to_simulate(const std::vector<LoadLevel>& levels,
                                 const ServiceEstimate& estimate, const PodSetting& setting) {
  constexpr double most = 12'000;
  const double wanted =
      std::clamp(requests_in(levels) / static_cast<double>(levels.size()), most / 6, most);
  const Seconds cpu_s = std::min(estimate.cpu_per_request_s.value, observed_over(levels).mean_s);
  const double quotas_a_request =
      setting.cpu_limit ? cpu_s / (to_cores(*setting.cpu_limit) * cfs_period_s) : 0;
  return static_cast<std::size_t>(
      std::clamp(4 * most / std::max(1.0, quotas_a_request), most / 40, wanted));
}

// While pods come and go, some that are counted take no requests.
LatencyHistory steady_part_of(LatencyHistory history) {
  double all = 0;
  double steady = 0;
  for (const LatencyStep& step : history.steps) {
    all += step.rate;
    steady += step.is_steady ? step.rate : 0;
  }
  if (steady >= least_steady_share * all) {
    std::erase_if(history.steps, [](const LatencyStep& step) { return !step.is_steady; });
  }
  return history;
}

double mean_rate_a_pod(const LatencyHistory& history) {
  double rates = 0;
  double pods = 0;
  for (const LatencyStep& step : history.steps) {
    rates += step.rate;
    pods += step.pods;
  }
  return rates / pods;
}

// A time within which production answered all but one request in a thousand.
Seconds slowest_answer_s(const Latencies& observed, const std::vector<Seconds>& edges_s) {
  const Seconds guess_s = 10 * observed.mean_s;
  for (std::size_t edge = 0; edge < edges_s.size(); ++edge) {
    if (observed.slower[edge] <= 0.001) {
      return edges_s[edge];
    }
  }
  return edges_s.empty() ? guess_s : std::max(guess_s, 2 * edges_s.back());
}

Service service_of(const ServiceEstimate& estimate) {
  Service service;
  service.cpu_per_request_s = std::max(estimate.cpu_per_request_s.value, least_cpu_per_request_s);
  service.cv = estimate.cv ? estimate.cv->value : service.cv;
  service.io_wait_s = estimate.io_wait_s ? estimate.io_wait_s->value : 0;
  service.io_cv = estimate.io_cv ? estimate.io_cv->value : 0;
  service.idle_cpu = estimate.idle_cores ? std::llround(1e3 * estimate.idle_cores->value) : 0;
  service.concurrency = estimate.concurrency.value_or(service.concurrency);
  service.queue = estimate.queue.value_or(service.queue);
  service.timeout_s = estimate.timeout_s.value_or(service.timeout_s);
  service.balancer = estimate.balancer.value_or(service.balancer);
  return service;
}

// Production answered its slowest requests, so neither the time-out nor the queue may lose them.
SearchSpace search_space(const ServiceEstimate& from_cpu, const LatencyHistory& history,
                         const std::vector<LoadLevel>& levels, const PodSetting& setting) {
  constexpr double longest_backlog = 100'000;
  const Seconds slowest_s = slowest_answer_s(observed_over(levels), history.edges_s);
  const double backlog = std::ceil(levels.back().rates_a_pod.back() * slowest_s);
  SearchSpace space{.base = service_of(from_cpu),
                    .backlog = static_cast<int>(
                        std::clamp<double>(backlog, Service().queue - 1, longest_backlog)),
                    .setting = setting,
                    .edges_s = history.edges_s};
  space.base.timeout_s = std::max(space.base.timeout_s, std::ceil(2 * slowest_s));
  if (from_cpu.cpu_is_a_bound) {
    space.rate_a_pod_if_cpu_is_a_bound = mean_rate_a_pod(history);
  }
  return space;
}

std::vector<Balancer> balancers_to_try(const std::vector<LoadLevel>& levels, Balancer aimed_at) {
  const bool had_a_choice =
      std::ranges::any_of(levels, [](const LoadLevel& level) { return level.pods >= 1.5; });
  if (had_a_choice && (aimed_at == Balancer::round_robin || aimed_at == Balancer::least_requests)) {
    return {Balancer::random, aimed_at};
  }
  return {Balancer::random};
}

void take_values_of(const Service& service, ServiceEstimate& estimate) {
  if (service.cpu_per_request_s < estimate.cpu_per_request_s.value) {
    estimate.cpu_per_request_s = {service.cpu_per_request_s};
    estimate.idle_cores = {to_cores(service.idle_cpu)};
    estimate.warnings.emplace_back(
        "requests are answered sooner than that much CPU would allow, so cpu_per_request is the "
        "most that their latency leaves room for, and the rest is idle_cpu");
  }
  estimate.cv = {service.cv};
  estimate.io_wait_s = {service.io_wait_s};
  if (service.io_cv > 0) {
    estimate.io_cv = {service.io_cv};
  }
  estimate.concurrency = service.concurrency;
  estimate.queue = service.queue;
  if (service.timeout_s > Service().timeout_s) {
    estimate.timeout_s = service.timeout_s;
  }
  if (service.balancer != Balancer::random) {
    estimate.balancer = service.balancer;
  }
}

void warn_if_far_off(const LatencyCheck& check, std::vector<std::string>& warnings) {
  constexpr double far_off = 0.15;
  if (std::abs(check.predicted.mean_s / check.observed.mean_s - 1) > far_off) {
    warnings.push_back(fmt::format(
        "no service in the model gives its latency: the nearest has a mean of {:.3g} ms, and "
        "production had {:.3g} ms",
        1e3 * check.predicted.mean_s, 1e3 * check.observed.mean_s));
  }
}

}  // namespace

ServiceEstimate fit_latency(ServiceEstimate from_cpu, const LatencyHistory& history,
                            const PodSetting& setting) {
  const std::vector<LoadLevel> levels = load_levels(steady_part_of(history));
  if (requests_in(levels) < fewest_fitted_requests) {
    throw ValueError(
        fmt::format("the latency of fewer than {} requests is known", fewest_fitted_requests));
  }
  const SearchSpace space = search_space(from_cpu, history, levels, setting);
  const std::size_t requests = requests_to_simulate(levels, from_cpu, setting);
  const CautiousChoice rough = ServiceSearch(levels, space, requests)
                                   .least_concurrency(balancers_to_try(levels, setting.balancer));
  const CautiousChoice settled =
      ServiceSearch(levels, space, more_to_settle * requests).with_largest_cvs(rough);

  ServiceEstimate estimate = std::move(from_cpu);
  take_values_of(settled.service, estimate);
  estimate.concurrency_is_a_bound = settled.concurrency_is_a_bound;
  estimate.cv_is_a_bound = settled.cv_is_a_bound;
  estimate.io_cv_is_a_bound = settled.io_cv_is_a_bound;
  if (const auto check = check_latency(estimate, history, setting)) {
    warn_if_far_off(*check, estimate.warnings);
  }
  return estimate;
}

std::optional<LatencyCheck> check_latency(const ServiceEstimate& estimate,
                                          const LatencyHistory& history,
                                          const PodSetting& setting) {
  const std::vector<LoadLevel> levels = load_levels(history);
  if (levels.empty()) {
    return std::nullopt;
  }
  PodBench bench(levels, history.edges_s, setting,
                 more_to_check * requests_to_simulate(levels, estimate, setting));
  return LatencyCheck{.edges_s = history.edges_s,
                      .predicted = over_all_levels(levels, bench.run(service_of(estimate))),
                      .observed = observed_over(levels)};
}

}  // namespace edgewise
