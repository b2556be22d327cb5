#include "world/world.h"

#include <algorithm>
#include <cmath>

#include "world/exact_traffic.h"
#include "world/fluid_traffic.h"

namespace edgewise {
namespace {

std::unique_ptr<Traffic> make_traffic(const Site& site, const History& history,
                                      const Window& window, const WorldOptions& options,
                                      Meters& meters) {
  if (options.fluid.empty()) {
    return std::make_unique<ExactTraffic>(site, history, window, options.seed, meters);
  }
  return std::make_unique<FluidTraffic>(site, history, window, options.seed, options.fluid, meters);
}

// Kubernetes stamps pods in whole seconds.
Seconds whole_seconds(Seconds time) {
  return static_cast<Seconds>(static_cast<std::int64_t>(time));
}

}  // namespace

World::World(const Site& site, const History& history, const Window& window,
             const WorldOptions& options)
    : site_(&site),
      history_(&history),
      recording_(window.warm_up, window.end, site.tenants.size(), options.keeps_events),
      meters_(site, recording_),
      traffic_(make_traffic(site, history, window, options, meters_)),
      servers_(site, recording_),
      deployments_(site, options.seed, servers_, *traffic_, meters_, recording_),
      metrics_(site, history, window.warm_up),
      autoscalers_(site.tenants.size()),
      now_(window.warm_up),
      // In step with the metrics, so that their age at a sync is `metrics.lag`.
      first_hpa_sync_(now_ + hpa_sync_period_s + std::fmod(site.metrics.lag_s, hpa_sync_period_s)),
      observed_(site.tenants.size()) {}

Observation World::observe_at(Seconds time) {
  run_until(time);
  metrics_.publish(now_);
  for (std::size_t tenant = 0; tenant < observed_.size(); ++tenant) {
    observed_[tenant] = deployments_.counts(tenant);
    observed_[tenant].sample = metrics_.sample_of(tenant);
  }
  return {.tenants = observed_, .servers = servers_.states()};
}

void World::apply(const Decision& decision) {
  const bool warm = now_ == recording_.start;
  for (std::size_t tenant = 0; tenant < decision.tenants.size(); ++tenant) {
    const Order& order = decision.tenants[tenant].order;
    std::optional<Autoscaler>& autoscaler = autoscalers_[tenant];
    if (const auto* replicas = std::get_if<Replicas>(&order)) {
      autoscaler.reset();
      deployments_.scale(tenant, replicas->count, now_);
    } else if (const auto* spec = std::get_if<HpaSpec>(&order)) {
      (autoscaler ? *autoscaler : autoscaler.emplace()).spec = *spec;
      if (warm) {
        deployments_.scale(tenant, settled_replicas(tenant, *spec), now_);
      }
    }
  }
  for (const ServerOrder& order : decision.power.orders) {
    servers_.carry_out(order, now_);
    deployments_.note_server_change();
  }
  deployments_.reconcile(now_, warm);
}

// Where the HPA would have come to rest under the demand just before the run. A run from the start
// of the history has nothing before it, and takes the first interval.
int World::settled_replicas(std::size_t tenant, const HpaSpec& spec) const {
  const Demand& demand = history_->demand[tenant];
  const Tenant& settings = site_->tenants[tenant];
  const std::size_t interval = std::max<std::size_t>(demand.interval_at(now_), 1) - 1;
  const double cores = demand.rate(interval) * settings.service.cpu_per_request_s;
  double replicas = spec.min_replicas;
  for (const HpaMetric& metric : spec.metrics) {
    if (metric.source == HpaMetric::Source::cpu && metric.kind == HpaMetric::Kind::utilization) {
      const double cores_each = to_cores(settings.pod.cpu_request * metric.target) / 100;
      replicas = std::max(replicas, std::ceil(cores / cores_each));
    }
  }
  return static_cast<int>(std::min<double>(replicas, spec.max_replicas));
}

Seconds World::next_hpa_sync() const {
  return first_hpa_sync_ + hpa_sync_period_s * static_cast<double>(hpa_syncs_);
}

// The traffic is advanced only when something reads or changes it, so it runs in long steps.
void World::run_until(Seconds time) {
  while (true) {
    const Seconds next =
        std::min({metrics_.next_scrape(), next_hpa_sync(), recording_.start_of(minute_ + 1),
                  deployments_.next_ready(), servers_.next_boot_end()});
    if (next > time || next >= recording_.end) {
      break;
    }
    now_ = next;
    handle_events();
  }
  now_ = time;
  deployments_.collect(now_);
}

void World::handle_events() {
  if (now_ == recording_.start_of(minute_ + 1)) {
    traffic_->advance(now_);
    servers_.charge_cpu(minute_++, meters_.server_cpu_s);
  }
  if (now_ == metrics_.next_scrape()) {
    traffic_->advance(now_);
    metrics_.scrape(deployments_, meters_);
  }
  if (now_ == servers_.next_boot_end()) {
    servers_.end_boots(now_);
    deployments_.note_server_change();
  }
  deployments_.end_startups(now_);
  if (now_ == next_hpa_sync()) {
    ++hpa_syncs_;
    metrics_.publish(now_);
    for (std::size_t tenant = 0; tenant < autoscalers_.size(); ++tenant) {
      sync_hpa(tenant);
    }
  }
  deployments_.reconcile(now_);
}

void World::sync_hpa(std::size_t tenant) {
  std::optional<Autoscaler>& autoscaler = autoscalers_[tenant];
  if (!autoscaler) {
    return;
  }
  const std::span<const PodSlot> slots = deployments_.pods_of(tenant);
  hpa_pods_.resize(std::max(hpa_pods_.size(), slots.size()));
  for (std::size_t at = 0; at < slots.size(); ++at) {
    const auto& [life, phase] = deployments_.pod(slots[at]);
    HpaPod& seen = hpa_pods_[at];
    if (phase == Deployments::Phase::pending) {
      seen = {};
      continue;
    }
    const bool ready = phase == Deployments::Phase::ready;
    seen.phase = HpaPod::Phase::running;
    seen.ready = ready ? HpaPod::Ready::yes : HpaPod::Ready::no;
    seen.start = whole_seconds(life.placed);
    seen.ready_changed = whole_seconds(ready ? life.ready : life.placed);
    seen.sample = metrics_.sample_of(slots[at], life);
  }
  const HpaReading reading{.now = now_,
                           .replicas = deployments_.counts(tenant).replicas,
                           .status_replicas = static_cast<int>(slots.size()),
                           .cpu_request = site_->tenants[tenant].pod.cpu_request,
                           .pods = std::span(hpa_pods_).first(slots.size())};
  deployments_.scale(tenant, autoscaler->hpa.reconcile(autoscaler->spec, reading).desired, now_);
}

Recording World::finish() && {
  run_until(recording_.end);
  traffic_->advance(recording_.end);
  servers_.charge_cpu(minute_, meters_.server_cpu_s);
  deployments_.finish();
  servers_.finish();
  traffic_->finish();
  return std::move(recording_);
}

}  // namespace edgewise
