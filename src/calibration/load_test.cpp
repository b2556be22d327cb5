#include "calibration/load_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/errors.h"

namespace edgewise {
namespace {

constexpr double fewest_requests = 30;

LoadSlice total_without(const LoadStage& stage, std::size_t left_out) {
  LoadSlice total;
  for (std::size_t slice = 0; slice < stage.slices.size(); ++slice) {
    if (slice != left_out) {
      total += stage.slices[slice];
    }
  }
  return total;
}

LoadSlice total_of(const LoadStage& stage) {
  return total_without(stage, stage.slices.size());
}

template <typename Figure>
Estimate over_slices(const LoadStage& stage, Figure figure) {
  return jackknife(stage.slices.size(),
                   [&](std::size_t slice) { return figure(total_without(stage, slice)); });
}

Seconds unqueued_mean(const LoadSlice& load) {
  return load.unqueued_sum_s / load.unqueued;
}

Seconds unqueued_deviation(const LoadSlice& load) {
  const double mean = unqueued_mean(load);
  return std::sqrt(std::max(0.0, load.unqueued_squares / load.unqueued - mean * mean));
}

bool is_always_busy(const LoadSlice& load) {
  return load.busy_s > 0.9 * load.length_s;
}

// The utilisation law: pods use CPU only while a request is under way. Between pauses, a pod with a
// limit below one core still runs at a whole core's speed.
Seconds cpu_bound(const LoadSlice& load, const LoadTarget& target, bool is_steady) {
  const double cores = is_steady ? target.cores : std::max(1.0, target.cores);
  return load.busy_s * cores * target.pods / load.answered;
}

// The stage with the least `figure`, among those with enough `counted` requests.
template <typename Figure>
const LoadStage* least_stage(const std::vector<LoadStage>& stages, double LoadSlice::* counted,
                             Figure figure) {
  const LoadStage* least = nullptr;
  for (const LoadStage& stage : stages) {
    const LoadSlice total = total_of(stage);
    if (total.*counted >= fewest_requests &&
        (least == nullptr || figure(total) < figure(total_of(*least)))) {
      least = &stage;
    }
  }
  return least;
}

// Whether the pod was never idle and requests queued for it, so that it ran at its highest
// throughput.
bool is_saturated(const LoadSlice& load, const LoadStage* light) {
  return is_always_busy(load) && (light == nullptr || load.latency_sum_s / load.answered >
                                                          1.5 * unqueued_mean(total_of(*light)));
}

Estimate estimate_cpu(const LoadStage& heavy, const LoadStage* light, const LoadTarget& target,
                      std::vector<std::string>& warnings) {
  if (target.used_cores) {
    return over_slices(heavy, [&](const LoadSlice& load) {
      return *target.used_cores * load.length_s / load.answered;
    });
  }
  const LoadSlice full = total_of(heavy);
  const bool is_steady = is_always_busy(full);
  if (!is_saturated(full, light)) {
    warnings.emplace_back(
        "the test never made requests queue, so it cannot tell CPU time from waiting: "
        "cpu_per_request is an upper bound; add a run with more clients, or give --cpu-used");
  }
  const Estimate bound =
      over_slices(heavy, [&](const LoadSlice& load) { return cpu_bound(load, target, is_steady); });
  // A request uses at most one core.
  const bool takes_less = light != nullptr && unqueued_mean(total_of(*light)) < bound.value;
  return takes_less ? over_slices(*light, unqueued_mean) : bound;
}

void add_time_in_pod(const LoadStage& light, const LoadTarget& target, ServiceEstimate& service) {
  const LoadSlice total = total_of(light);
  const Seconds running_s = service.cpu_per_request_s.value / std::min(1.0, target.cores);
  service.io_wait_s =
      over_slices(light, [&](const LoadSlice& load) { return unqueued_mean(load) - running_s; });
  // The replay's io_wait is fixed, so all spread is put down to the CPU time.
  constexpr double highest_cv = 20;
  service.cv = over_slices(light, [&](const LoadSlice& load) {
    return std::min(unqueued_deviation(load) / running_s, highest_cv);
  });
  constexpr double light_load = 0.3;
  if (!light.shows_each_request &&
      total.latency_sum_s / total.length_s > light_load * target.pods) {
    service.warnings.emplace_back(
        "even the lightest load may have made requests queue, so io_wait and cv are upper bounds; "
        "add a run with one slow client");
  }
}

// A request cannot have held its slot for longer than `longest_s`. The rest of its latency was
// spent in the network or the client, and as io_wait it would make a busy pod seem overloaded.
void leave_out_time_outside_pod(Seconds longest_s, ServiceEstimate& service, Seconds latency_s) {
  const Seconds outside_s = std::min(latency_s - longest_s, service.io_wait_s->value);
  if (outside_s <= 0) {
    return;
  }
  auto& [io_wait_s, interval] = *service.io_wait_s;
  io_wait_s -= outside_s;
  if (interval) {
    interval = {std::max(0.0, interval->first - outside_s), interval->second - outside_s};
  }
  if (constexpr double noticeable = 0.1; outside_s > noticeable * latency_s) {
    service.warnings.push_back(fmt::format(
        "{:.1f}ms of each latency was spent outside the pod, which the replay leaves out; take it "
        "off slo.latency",
        1e3 * outside_s));
  }
}

void warn_of_failures(const std::vector<LoadStage>& stages, std::vector<std::string>& warnings) {
  LoadSlice all;
  for (const LoadStage& stage : stages) {
    all += total_of(stage);
  }
  if (const double share = all.failed / (all.failed + all.answered); share > 0.01) {
    warnings.push_back(fmt::format(
        "{:.0f}% of the requests failed, and failures are often quick; do not trust these figures "
        "until a test has none",
        100 * share));
  }
}

}  // namespace

LoadSlice& LoadSlice::operator+=(const LoadSlice& more) {
  length_s += more.length_s;
  busy_s += more.busy_s;
  answered += more.answered;
  failed += more.failed;
  latency_sum_s += more.latency_sum_s;
  unqueued += more.unqueued;
  unqueued_sum_s += more.unqueued_sum_s;
  unqueued_squares += more.unqueued_squares;
  return *this;
}

LoadStage stage_of(std::vector<TimedRequest> requests) {
  constexpr std::size_t most_slices = 20;
  // hey rounds to a tenth of a millisecond, so one client's requests may seem to overlap.
  constexpr Seconds rounding_s = 1.5e-4;
  std::ranges::stable_sort(requests, {}, &TimedRequest::start_s);
  LoadStage stage{.slices = std::vector<LoadSlice>(std::min(most_slices, requests.size())),
                  .shows_each_request = true};
  Seconds busy_until = requests.empty() ? 0 : requests.front().start_s;
  for (std::size_t at = 0; at < requests.size(); ++at) {
    const auto& [start_s, latency_s, failed] = requests[at];
    LoadSlice& slice = stage.slices[at * stage.slices.size() / requests.size()];
    const bool is_first = start_s >= busy_until - rounding_s;
    const Seconds end_s = std::max(busy_until, start_s + latency_s);
    slice.length_s += end_s - busy_until;
    slice.busy_s += end_s - std::max(busy_until, start_s);
    busy_until = end_s;
    if (failed) {
      ++slice.failed;
      continue;
    }
    slice += {.answered = 1, .latency_sum_s = latency_s};
    if (is_first) {
      slice +=
          {.unqueued = 1, .unqueued_sum_s = latency_s, .unqueued_squares = latency_s * latency_s};
    }
  }
  return stage;
}

ServiceEstimate estimate_from_load(const std::vector<LoadStage>& stages, const LoadTarget& target) {
  const LoadStage* light = least_stage(stages, &LoadSlice::unqueued, unqueued_mean);
  const LoadStage* heavy = least_stage(stages, &LoadSlice::answered, [&](const LoadSlice& load) {
    return target.used_cores ? std::pair(false, load.length_s / load.answered)
                             : std::pair(!is_saturated(load, light),
                                         cpu_bound(load, target, is_always_busy(load)));
  });
  if (heavy == nullptr || total_of(*heavy).busy_s <= 0) {
    throw ValueError(
        fmt::format("fewer than {} requests at one load were answered and timed; run a longer test",
                    fewest_requests));
  }
  ServiceEstimate service;
  warn_of_failures(stages, service.warnings);
  service.cpu_per_request_s = estimate_cpu(*heavy, light, target, service.warnings);
  if (light == nullptr || service.cpu_per_request_s.value <= 0) {
    service.warnings.emplace_back(
        "nearly every request waited for another, so the test cannot tell cv or io_wait; add a run "
        "with one client");
    return service;
  }
  add_time_in_pod(*light, target, service);
  // Little's law, less a margin for noise: a pod ran at least this many requests at once.
  const LoadSlice full = total_of(*heavy);
  const double at_once =
      unqueued_mean(total_of(*light)) * full.answered / full.busy_s / target.pods;
  service.concurrency = static_cast<int>(std::clamp(std::ceil(at_once - 0.2), 1.0, 1e6));
  const Seconds latency_s = unqueued_mean(total_of(*light));
  leave_out_time_outside_pod(latency_s * *service.concurrency / at_once, service, latency_s);
  return service;
}

}  // namespace edgewise
