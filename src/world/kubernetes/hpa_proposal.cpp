// Kubernetes 1.34's replica calculator. Its rounding errors decide real outcomes, so the order of
// every floating-point operation here matters.
#include "world/kubernetes/hpa_proposal.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace edgewise {
namespace {

constexpr double tolerance = 0.1;
constexpr Seconds cpu_initialization_s = 300;
constexpr Seconds initial_readiness_delay_s = 30;

bool is_tolerated(double ratio) {
  return 1.0 - tolerance <= ratio && ratio <= 1.0 + tolerance;
}

int replicas_for(double ratio, std::int64_t pods) {
  constexpr double most = std::numeric_limits<int>::max();
  return static_cast<int>(std::min(most, std::ceil(ratio * static_cast<double>(pods))));
}

// Start-up burns CPU that says nothing about the load.
bool cpu_sample_is_too_early(const HpaPod& pod, Seconds now) {
  if (pod.ready == HpaPod::Ready::absent || !pod.start) {
    return true;
  }
  const bool not_ready = pod.ready == HpaPod::Ready::no;
  if (now < *pod.start + cpu_initialization_s) {
    return not_ready || pod.sample->time < pod.ready_changed + pod.sample->window_s;
  }
  return not_ready && pod.ready_changed < *pod.start + initial_readiness_delay_s;
}

struct PodGroups {
  std::int64_t counted = 0;
  std::int64_t usage = 0;  // of the counted
  std::int64_t unready = 0;
  std::int64_t missing = 0;
};

PodGroups group_pods(const HpaReading& reading, bool is_cpu) {
  PodGroups groups;
  for (const HpaPod& pod : reading.pods) {
    if (pod.deleting || pod.phase == HpaPod::Phase::failed) {
      continue;
    }
    const bool pending = pod.phase == HpaPod::Phase::pending;
    if (!pending && !pod.sample) {
      groups.missing += pod.count;
    } else if (pending || (is_cpu && cpu_sample_is_too_early(pod, reading.now))) {
      groups.unready += pod.count;
    } else {
      groups.counted += pod.count;
      groups.usage += pod.count * (is_cpu ? pod.sample->cpu : pod.sample->memory);
    }
  }
  return groups;
}

std::optional<int> propose_from_pods(const HpaMetric& metric, const HpaReading& reading) {
  const bool is_cpu = metric.source == HpaMetric::Source::cpu;
  const bool is_utilization = metric.kind == HpaMetric::Kind::utilization;
  const std::int64_t request = is_cpu ? reading.cpu_request : reading.memory_request;
  const PodGroups groups = group_pods(reading, is_cpu);
  if (groups.counted == 0 || (is_utilization && request == 0)) {
    return std::nullopt;
  }
  const auto ratio_of = [&](std::int64_t usage, std::int64_t pods) {
    const std::int64_t level = is_utilization ? 100 * usage / (request * pods) : usage / pods;
    return static_cast<double>(level) / static_cast<double>(metric.target);
  };

  const double ratio = ratio_of(groups.usage, groups.counted);
  if (groups.missing == 0 && (groups.unready == 0 || ratio <= 1)) {
    return is_tolerated(ratio) ? reading.replicas : replicas_for(ratio, groups.counted);
  }

  // The other pods are given whatever use argues most against the move.
  std::int64_t pods = groups.counted;
  std::int64_t usage = groups.usage;
  if (ratio > 1) {
    pods += groups.missing + groups.unready;
  } else if (ratio < 1) {
    const std::int64_t busy = request * std::max<std::int64_t>(100, metric.target) / 100;
    pods += groups.missing;
    usage += groups.missing * (is_utilization ? busy : metric.target);
  }
  const double cautious = ratio_of(usage, pods);
  if (is_tolerated(cautious) || (ratio < 1 && cautious > 1) || (ratio > 1 && cautious < 1)) {
    return reading.replicas;
  }
  const int proposal = replicas_for(cautious, pods);
  return cautious > 1 ? std::max(proposal, reading.replicas) : std::min(proposal, reading.replicas);
}

std::optional<int> propose_from_external(const HpaMetric& metric, const HpaReading& reading) {
  if (reading.external == nullptr || !reading.external->contains(metric.name)) {
    return std::nullopt;
  }
  const auto value = static_cast<double>(reading.external->at(metric.name));
  const auto target = static_cast<double>(metric.target);
  if (metric.kind == HpaMetric::Kind::average_value) {
    const bool tolerated = is_tolerated(value / (target * reading.status_replicas));
    return tolerated ? reading.status_replicas : replicas_for(value / target, 1);
  }
  std::int64_t ready = 0;
  for (const HpaPod& pod : reading.pods) {
    ready += pod.phase == HpaPod::Phase::running && pod.ready == HpaPod::Ready::yes ? pod.count : 0;
  }
  return is_tolerated(value / target) ? reading.replicas : replicas_for(value / target, ready);
}

}  // namespace

std::optional<int> propose_replicas(const HpaSpec& spec, const HpaReading& reading) {
  std::optional<int> largest;
  bool any_failed = false;
  for (const HpaMetric& metric : spec.metrics) {
    const auto proposal = metric.source == HpaMetric::Source::external
                              ? propose_from_external(metric, reading)
                              : propose_from_pods(metric, reading);
    any_failed = any_failed || !proposal;
    largest = std::max(largest, proposal);
  }
  return any_failed && largest < reading.replicas ? std::nullopt : largest;
}

}  // namespace edgewise
