#include "calibration/pod_bench.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "model/scheduling/capacity.h"
#include "world/random.h"
#include "world/traffic/pod_queue.h"

namespace edgewise {
namespace {

// A balancer gains little from more pods, and each would get too few of the requests.
constexpr double most_bench_pods = 8;

// Evenly spaced quantiles have the right tail in every run, which random draws have only on
// average.
std::vector<float> normal_quantiles(std::size_t count) {
  std::vector<float> quantiles(count);
  for (std::size_t at = 0; at < count; ++at) {
    const double share = (static_cast<double>(at) + 0.5) / static_cast<double>(count);
    quantiles[at] = static_cast<float>(std::numbers::sqrt2 * boost::math::erf_inv(2 * share - 1));
  }
  return quantiles;
}

// std::shuffle's order differs between standard libraries.
std::vector<float> in_random_order(std::vector<float> values, RandomStream random) {
  for (std::size_t left = values.size(); left > 1; --left) {
    std::swap(values[left - 1], values[random() % left]);
  }
  return values;
}

std::vector<Seconds> poisson_arrivals(const std::vector<double>& rates, std::size_t count,
                                      RandomStream random) {
  std::vector<Seconds> arrivals(count);
  Seconds clock = 0;
  for (std::size_t at = 0; at < count; ++at) {
    clock -= std::log1p(-random.uniform()) / rates[at * rates.size() / count];
    arrivals[at] = clock;
  }
  return arrivals;
}

void serve_in_turn(std::vector<PodQueue>& pods, const std::vector<Request>& requests) {
  std::vector<Request> own;
  for (std::size_t pod = 0; pod < pods.size(); ++pod) {
    own.clear();
    for (std::size_t at = pod; at < requests.size(); at += pods.size()) {
      own.push_back(requests[at]);
    }
    pods[pod].serve(own, requests.back().arrival);
  }
}

// Ties go to each pod in turn.
void serve_by_least_requests(std::vector<PodQueue>& pods, const std::vector<Request>& requests) {
  std::size_t turn = 0;
  for (const Request& request : requests) {
    PodQueue* least = nullptr;
    ++turn;
    for (std::size_t seen = 0; seen < pods.size() && (!least || least->held() > 0); ++seen) {
      PodQueue& pod = pods[(turn + seen) % pods.size()];
      if (pod.due() <= request.arrival) {
        pod.serve_by_events({}, request.arrival);
      }
      least = !least || pod.held() < least->held() ? &pod : least;
    }
    least->serve_by_events({&request, 1}, request.arrival);
  }
}

}  // namespace

PodBench::PodBench(const std::vector<LoadLevel>& levels, std::vector<Seconds> edges_s,
                   std::optional<Millicores> cpu_limit, std::size_t requests_a_level)
    : edges_s_(std::move(edges_s)),
      cpu_limit_(cpu_limit),
      requests_(requests_a_level),
      fates_(requests_a_level) {
  const std::vector<float> normals = normal_quantiles(requests_a_level);
  for (const LoadLevel& level : levels) {
    const auto stream = [&](Purpose purpose) { return RandomStream(0, levels_.size(), purpose); };
    levels_.push_back(
        {.pods = static_cast<std::size_t>(std::round(std::clamp(level.pods, 1.0, most_bench_pods))),
         .arrivals =
             poisson_arrivals(level.rates_a_pod, requests_a_level, stream(Purpose::arrival)),
         .normals = in_random_order(normals, stream(Purpose::cpu_time))});
  }
}

void PodBench::set_cv(const Service& service) {
  if (cv_ == service.cv) {
    return;
  }
  cv_ = service.cv;
  const auto sigma = static_cast<float>(lognormal_with(1, service.cv).sigma);
  for (Draws& draws : levels_) {
    draws.cpu_shares.resize(draws.normals.size());
    std::ranges::transform(draws.normals, draws.cpu_shares.begin(),
                           [&](float normal) { return std::exp(sigma * (normal - sigma / 2)); });
  }
}

std::vector<Latencies> PodBench::run(const Service& service) {
  set_cv(service);
  const Tenant tenant{.service = service, .pod = {.cpu_limit = cpu_limit_}};
  std::vector<Latencies> latencies;
  for (const Draws& draws : levels_) {
    serve(tenant, draws);
    latencies.push_back(tally(service.timeout_s));
  }
  return latencies;
}

void PodBench::serve(const Tenant& tenant, const Draws& draws) {
  const Service& service = tenant.service;
  // Pods that are chosen at random are independent, so one stands for all.
  const bool is_even =
      service.balancer == Balancer::round_robin || service.balancer == Balancer::least_requests;
  const std::size_t count = is_even ? draws.pods : 1;
  const double time_scale = 1 / static_cast<double>(count);
  for (std::size_t at = 0; at < requests_.size(); ++at) {
    fates_[at] = {};
    requests_[at] = {.arrival = draws.arrivals[at] * time_scale,
                     .cpu_s = draws.cpu_shares[at] * service.cpu_per_request_s,
                     .account = &fates_[at]};
  }
  Recording unused(0, minute_s, 1, false);
  RequestMeter meter(tenant, 0, unused);
  std::vector<PodQueue> pods(count, PodQueue(tenant, meter, 0));
  if (service.balancer == Balancer::least_requests && count > 1) {
    serve_by_least_requests(pods, requests_);
  } else {
    serve_in_turn(pods, requests_);
  }
  // What is still unanswered after the time-out is lost.
  for (PodQueue& pod : pods) {
    pod.serve_by_events({}, requests_.back().arrival + service.timeout_s);
  }
}

Latencies PodBench::tally(Seconds timeout_s) const {
  std::vector<std::size_t> in_bucket(edges_s_.size() + 1);
  std::size_t answered = 0;
  Seconds sum_s = 0;
  for (const RequestCounts& fate : fates_) {
    if (fate.within + fate.late > 0) {
      ++answered;
      sum_s += fate.latency_sum_s;
      ++in_bucket[std::ranges::lower_bound(edges_s_, fate.latency_sum_s) - edges_s_.begin()];
    }
  }
  Latencies latencies{.mean_s = answered > 0 ? sum_s / static_cast<double>(answered) : timeout_s};
  std::size_t slower = fates_.size();
  for (std::size_t edge = 0; edge < edges_s_.size(); ++edge) {
    slower -= in_bucket[edge];
    latencies.slower.push_back(static_cast<double>(slower) / static_cast<double>(fates_.size()));
  }
  return latencies;
}

}  // namespace edgewise
