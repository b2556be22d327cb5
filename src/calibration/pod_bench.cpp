#include "calibration/pod_bench.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "model/scheduling/capacity.h"
#include "world/random.h"
#include "world/traffic/shared_cpu.h"

namespace edgewise {
namespace {

// A balancer gains little from more pods, and each would get too few of the requests.
constexpr double most_bench_pods = 8;

std::size_t bench_pods(double pods) {
  return static_cast<std::size_t>(std::round(std::clamp(pods, 1.0, most_bench_pods)));
}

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

// Ties go to each pod in turn. `held_by` runs a pod up to the request's arrival.
template <typename HeldBy>
std::size_t least_loaded_of(std::size_t pods, std::size_t turn, HeldBy held_by) {
  std::size_t least = turn % pods;
  std::size_t fewest = held_by(least);
  for (std::size_t seen = 1; seen < pods && fewest > 0; ++seen) {
    if (const std::size_t held = held_by((turn + seen) % pods); held < fewest) {
      least = (turn + seen) % pods;
      fewest = held;
    }
  }
  return least;
}

void serve_by_least_requests(std::vector<PodQueue>& pods, const std::vector<Request>& requests) {
  std::size_t turn = 0;
  for (const Request& request : requests) {
    const std::size_t least = least_loaded_of(pods.size(), ++turn, [&](std::size_t pod) {
      if (pods[pod].due() <= request.arrival) {
        pods[pod].serve_by_events({}, request.arrival);
      }
      return pods[pod].held();
    });
    pods[least].serve_by_events({&request, 1}, request.arrival);
  }
}

struct SmallServers {
  Millicores cpu = 0;
  std::size_t pods_each = 1;
};

void serve_on(const SmallServers& small, const Service& service, std::vector<PodQueue>& pods,
              const std::vector<Request>& requests) {
  std::vector<PodQueue*> all(pods.size());
  std::ranges::transform(pods, all.begin(), [](PodQueue& pod) { return &pod; });
  std::vector<SharedCpu> servers;
  for (std::size_t first = 0; first < pods.size(); first += small.pods_each) {
    const std::size_t count = std::min(small.pods_each, pods.size() - first);
    servers.emplace_back().begin(small.cpu, 0, std::span(all).subspan(first, count), {}, 0);
  }
  const auto run_until = [&](Seconds time) {
    std::ranges::for_each(servers, [&](SharedCpu& server) { server.run_until(time); });
  };
  RandomStream random(0, 0, Purpose::routing);
  std::size_t turn = 0;
  for (const Request& request : requests) {
    run_until(request.arrival);
    std::size_t pod = (service.balancer == Balancer::random ? random() : ++turn) % pods.size();
    if (service.balancer == Balancer::least_requests) {
      pod = least_loaded_of(pods.size(), turn, [&](std::size_t one) { return pods[one].held(); });
    }
    servers[pod / small.pods_each].admit(pods[pod], request);
  }
  run_until(requests.back().arrival + service.timeout_s);
}

}  // namespace

PodBench::PodBench(const std::vector<LoadLevel>& levels, std::vector<Seconds> edges_s,
                   const PodSetting& setting, std::size_t requests_a_level)
    : edges_s_(std::move(edges_s)),
      setting_(setting),
      requests_(requests_a_level),
      fates_(requests_a_level) {
  const std::vector<float> normals = normal_quantiles(requests_a_level);
  for (const LoadLevel& level : levels) {
    const auto stream = [&](Purpose purpose) { return RandomStream(0, levels_.size(), purpose); };
    levels_.push_back(
        {.pods = bench_pods(level.pods),
         .pods_a_server = bench_pods(level.pods / static_cast<double>(setting.servers)),
         .highest_rate = level.rates_a_pod.back(),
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
  Tenant tenant;
  tenant.service = service;
  tenant.pod.cpu_limit = setting_.cpu_limit;
  std::vector<Latencies> latencies;
  for (const Draws& draws : levels_) {
    serve(tenant, draws);
    latencies.push_back(tally(service.timeout_s));
  }
  return latencies;
}

// Sharing a server is slow to simulate, so it is left out unless the requests that compute at once
// can come within three standard deviations of its cores.
bool PodBench::can_run_short(const Service& service, const Draws& draws) const {
  const auto pods = static_cast<double>(draws.pods_a_server);
  const double busy = pods * draws.highest_rate * service.cpu_per_request_s;
  const double most = std::min(pods * service.concurrency, busy + 3 * std::sqrt(busy) + 1);
  return setting_.server_cpu && to_cores(*setting_.server_cpu) < most;
}

void PodBench::serve(const Tenant& tenant, const Draws& draws) {
  const Service& service = tenant.service;
  const bool is_short = can_run_short(service, draws);
  // Under the random balancer one server stands for all, or one pod if they do not share its CPU.
  const std::size_t alike = is_short ? draws.pods_a_server : 1;
  const std::size_t count = service.balancer == Balancer::random ? alike : draws.pods;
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
  if (is_short) {
    serve_on({*setting_.server_cpu, draws.pods_a_server}, service, pods, requests_);
    return;
  }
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
