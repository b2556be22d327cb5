#include "world/kubernetes/metrics_pipeline.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace edgewise {
namespace {

// Rounded up from whole nanocores, as the metrics API gives them.
Millicores as_reported(double cores) {
  return (static_cast<std::int64_t>(cores * 1e9) + 999'999) / 1'000'000;
}

}  // namespace

MetricsPipeline::MetricsPipeline(const Site& site, const History& history, Seconds start)
    : site_(&site),
      history_(&history),
      clock_(site.timezone, history.start),
      timing_(site.metrics),
      start_(start),
      windows_(site.tenants.size(), RateWindow(timing_)),
      ring_(static_cast<std::size_t>(timing_.lag_s / timing_.interval_s) + 3,
            {.tenants = std::vector<TenantSample>(site.tenants.size()),
             .is_known = std::vector<bool>(site.tenants.size()),
             .sums = std::vector<PodSum>(site.tenants.size())}) {}

void MetricsPipeline::scrape(const Deployments& deployments, Meters& meters) {
  const Seconds now = time_of(++scraped_);
  publish(now);
  Scrape& into = ring_[scraped_ % ring_.size()];
  into.whole_second = std::floor(now);
  into.pods.resize(meters.pod_cpu_s.size());
  for (std::size_t tenant = 0; tenant < into.tenants.size(); ++tenant) {
    TenantSample& sample = into.tenants[tenant];
    sample.end = now;
    sample.length_s = timing_.interval_s;
    windows_[tenant].add(meters.request_meters[tenant].take_recent(), sample);
    sample.local_offset_s = clock_.offset_at(now);
    into.is_known[tenant] = history_->demand[tenant].is_known_between(now - sample.length_s, now);
    scrape_pods(tenant, deployments, meters, into);
  }
}

void MetricsPipeline::scrape_pods(std::size_t tenant, const Deployments& deployments,
                                  Meters& meters, Scrape& into) const {
  // metrics-server reports a new container after two readings, or after one at this age.
  const Seconds youngest_sampled_s = std::min(10.0, timing_.interval_s);
  TenantSample& sample = into.tenants[tenant];
  const Service& service = site_->tenants[tenant].service;
  const double idle_cores = to_cores(service.idle_cpu);
  const Seconds length_s = sample.length_s;
  const double per_second = 1 / length_s;
  const std::span<const PodSlot> slots = deployments.pods_of(tenant);
  SettledPods settled;
  sample.pod_cores.resize(slots.size());
  auto sampled = sample.pod_cores.begin();
  for (const PodSlot slot : slots) {
    const PodLife& pod = deployments.pod(slot).life;
    const Seconds cpu_s = std::exchange(meters.pod_cpu_s[slot], 0);
    double cores = cpu_s * per_second + idle_cores;
    Seconds window_s = length_s;
    if (into.whole_second >= pod.ready + length_s) {
      ++settled.count;
      settled.cpu += as_reported(cores);
    } else if (const Seconds ready_s = std::max(0.0, sample.end - pod.ready); ready_s < length_s) {
      window_s = std::min(length_s, sample.end - pod.placed);
      if (window_s < youngest_sampled_s) {
        continue;
      }
      const double startup_cores = to_cores(deployments.pod(slot).startup_cpu);
      cores = (cpu_s + idle_cores * ready_s + startup_cores * (window_s - ready_s)) / window_s;
    }
    into.pods[slot] = {pod.number, as_reported(cores), window_s};
    *sampled++ = cores;
  }
  sample.pod_cores.erase(sampled, sample.pod_cores.end());
  into.sums[tenant] = {settled, deployments.revision(tenant)};
}

void MetricsPipeline::publish(Seconds now) {
  constexpr Seconds rounding_s = 1e-6;
  while (published_ < scraped_ && time_of(published_ + 1) + timing_.lag_s <= now + rounding_s) {
    visible_ = &ring_[++published_ % ring_.size()];
  }
}

const TenantSample* MetricsPipeline::sample_of(std::size_t tenant) const {
  return visible_ != nullptr && visible_->is_known[tenant] ? &visible_->tenants[tenant] : nullptr;
}

std::optional<HpaPod::Sample> MetricsPipeline::sample_of(PodSlot slot, const PodLife& pod) const {
  if (visible_ == nullptr || slot >= visible_->pods.size() ||
      visible_->pods[slot].number != pod.number) {
    return std::nullopt;
  }
  const PodSample& sample = visible_->pods[slot];
  return HpaPod::Sample{
      .cpu = sample.cpu, .time = visible_->whole_second, .window_s = sample.window_s};
}

std::optional<MetricsPipeline::SettledPods> MetricsPipeline::all_settled(
    std::size_t tenant, const Deployments& deployments) const {
  if (visible_ == nullptr) {
    return std::nullopt;
  }
  const auto& [settled, revision] = visible_->sums[tenant];
  const bool are_all = revision == deployments.revision(tenant) &&
                       settled.count == std::ssize(deployments.pods_of(tenant));
  return are_all ? std::optional(settled) : std::nullopt;
}

}  // namespace edgewise
