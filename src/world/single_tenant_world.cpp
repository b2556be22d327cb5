#include "world/single_tenant_world.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "model/scheduling/capacity.h"
#include "world/kubernetes/hpa_timing.h"
#include "world/traffic/connections.h"

namespace edgewise {

SingleTenantWorld::SingleTenantWorld(const Site& site, const History& history, const Window& window,
                                     const SteadyLoad& steady, std::uint64_t seed)
    : site_(&site),
      tenant_(&site.tenants.front()),
      demand_(&history.demand.front()),
      fluid_(site, *tenant_, steady, seed),
      clock_(site.timezone, history.start),
      room_(static_cast<int>(std::min<std::int64_t>(room_for(site, *tenant_), most_replicas))),
      recording_(window.warm_up, window.end, 1, false),
      now_(window.warm_up),
      window_(site.metrics),
      scrapes_(static_cast<std::size_t>(site.metrics.lag_s / site.metrics.interval_s) + 3),
      next_sync_(first_hpa_sync(site.metrics, now_)) {}

double SingleTenantWorld::ready_at(Seconds time) const {
  const Service& service = tenant_->service;
  const Seconds range_s = std::max(service.startup_max_s - service.startup_min_s, 1.0);
  double ready = placed_;
  for (const Batch& batch : batches_) {
    const double share =
        std::clamp(1 - (batch.placed + service.startup_max_s - time) / range_s, 0.0, 1.0);
    ready -= std::max(0.0, batch.kept - batch.size * share);
  }
  return ready;
}

void SingleTenantWorld::scale(int replicas) {
  replicas_ = replicas;
  const int wanted = std::min(replicas, room_);
  if (wanted > placed_ && now_ > recording_.start) {
    batches_.push_back({now_, wanted - placed_, wanted - placed_});
    recording_.tenants[0][minute_].pod_starts += wanted - placed_;
  }
  int surplus = placed_ - wanted;
  recording_.tenants[0][minute_].pod_s += std::max(0, surplus) * tenant_->service.shutdown_s;
  for (auto batch = batches_.rbegin(); batch != batches_.rend() && surplus > 0; ++batch) {
    const int stopped = std::min(surplus, batch->kept);
    batch->kept -= stopped;
    surplus -= stopped;
  }
  placed_ = wanted;
  settled_ = std::min(settled_, placed_);
}

// Where connections are balanced, new pods get their share only as those are opened again. All
// requests are then taken to meet the load of the busiest pods.
double SingleTenantWorld::pods_in_use(double ready, Seconds length_s) {
  const Service& service = tenant_->service;
  if (service.balancer != Balancer::connections || ready < 1) {
    return ready;
  }
  const double pods = 1 / std::max(busiest_share_, 1 / ready);
  busiest_share_ =
      std::lerp(1 / ready, 1 / pods, share_not_reopened(length_s, service.connection_lifetime_s));
  return pods;
}

void SingleTenantWorld::flow_until(Seconds time) {
  const Seconds length_s = time - now_;
  const double arrivals = demand_->requests_between(now_, time);
  const double ready = ready_at(now_ + length_s / 2);
  RequestCounts counts{.offered = arrivals, .lost = arrivals};
  if (ready >= 1 && arrivals + backlog_ > 0) {
    const double pods = pods_in_use(ready, length_s);
    double backlog_each = backlog_ / pods;
    const Fluid::Fate fate =
        fluid_.serve({length_s, arrivals / pods, 1, static_cast<std::size_t>(ready)}, backlog_each);
    backlog_ = backlog_each * pods;
    counts = pods * fate.counts;
    recent_work_ += fate.served * pods / ready;
  }
  recent_ += counts;
  TenantMinute& minute = recording_.tenants[0][minute_];
  if (demand_->is_known_between(now_, time)) {
    minute.requests += counts;
  }
  minute.pod_s += placed_ * length_s;
  minute.pending_s += (replicas_ - placed_) * length_s;
  now_ = time;
  if (!batches_.empty() && batches_.front().placed + tenant_->service.startup_max_s <= now_) {
    batches_.erase(batches_.begin());
  }
}

Seconds SingleTenantWorld::next_scrape() const {
  return recording_.start + site_->metrics.interval_s * static_cast<double>(scraped_ + 1);
}

void SingleTenantWorld::scrape() {
  const Seconds interval_s = site_->metrics.interval_s;
  Scrape& into = scrapes_[++scraped_ % scrapes_.size()];
  RequestCounts counts = std::exchange(recent_, {});
  const double noise = counts.offered > 0 ? fluid_.noise(counts.offered, scraped_) : 1;
  const double requests =
      std::min(std::exchange(recent_work_, 0) * noise, fluid_.pod_rate() * interval_s);
  into.cores_each =
      requests * tenant_->service.cpu_per_request_s / fluid_.reference_speed() / interval_s +
      to_cores(tenant_->service.idle_cpu);
  into.is_known = demand_->is_known_between(now_ - interval_s, now_);
  const auto ready = static_cast<int>(std::lround(ready_at(now_)));
  into.settled = scraped_ == 1 ? ready : settled_;
  settled_ = ready;

  TenantSample& sample = into.sample;
  sample.end = now_;
  sample.length_s = interval_s;
  counts.offered *= noise;
  window_.add(counts, sample);
  sample.pod_cores.assign(ready, into.cores_each);
  sample.local_offset_s = clock_.offset_at(now_);
}

const SingleTenantWorld::Scrape* SingleTenantWorld::visible_scrape() {
  constexpr Seconds rounding_s = 1e-6;
  while (published_ < scraped_ &&
         scrapes_[(published_ + 1) % scrapes_.size()].sample.end + site_->metrics.lag_s <=
             now_ + rounding_s) {
    ++published_;
  }
  return published_ > 0 ? &scrapes_[published_ % scrapes_.size()] : nullptr;
}

// The HPA takes a pod that became ready during a sample, or since, as not ready.
void SingleTenantWorld::sync_hpa() {
  const Scrape* const seen = visible_scrape();
  if (!spec_ || seen == nullptr) {
    return;
  }
  const int settled = std::min(seen->settled, placed_);
  const HpaPod::Sample sample{.cpu = static_cast<Millicores>(std::ceil(1000 * seen->cores_each))};
  const std::array pods{HpaPod{.phase = HpaPod::Phase::running,
                               .ready = HpaPod::Ready::yes,
                               .start = -never,
                               .sample = sample,
                               .count = settled},
                        HpaPod{.count = replicas_ - settled}};
  const HpaReading reading{.now = now_,
                           .replicas = replicas_,
                           .status_replicas = replicas_,
                           .cpu_request = tenant_->pod.nominal_cpu(),
                           .pods = pods};
  scale(hpa_.reconcile(*spec_, reading).desired);
}

void SingleTenantWorld::run_until(Seconds time) {
  // While the count of ready pods rises, its mean over a long step would hide an overload.
  constexpr Seconds step_while_starting_s = 5;
  while (now_ < time) {
    const Seconds minute_end = recording_.start_of(minute_ + 1);
    flow_until(std::min({time, next_scrape(), next_sync_, minute_end,
                         batches_.empty() ? never : now_ + step_while_starting_s}));
    if (now_ == minute_end && minute_ + 1 < recording_.minutes()) {
      recording_.tenants[0][++minute_].replicas = replicas_;
    }
    if (now_ == next_scrape()) {
      scrape();
    }
    if (now_ == next_sync_) {
      next_sync_ += hpa_sync_period_s;
      sync_hpa();
    }
  }
}

Observation SingleTenantWorld::observe_at(Seconds time) {
  run_until(std::min(time, recording_.end));
  const Scrape* const seen = visible_scrape();
  const auto ready = static_cast<int>(std::lround(ready_at(now_)));
  observed_ = {.sample = seen != nullptr && seen->is_known ? &seen->sample : nullptr,
               .replicas = replicas_,
               .ready = ready,
               .starting = placed_ - ready,
               .pending = replicas_ - placed_};
  if (spec_) {
    observed_.replicas = std::clamp(replicas_, spec_->min_replicas, spec_->max_replicas);
    observed_.deployment.hpa_max = tenant_->max_replicas;
  }
  return {.tenants = {&observed_, 1}};
}

void SingleTenantWorld::apply(const Decision& decision) {
  const ScaleOrder& order = decision.tenants.front();
  if (order.kind == ScaleOrder::Kind::count) {
    spec_.reset();
    scale(order.least);
    return;
  }
  if (order.kind != ScaleOrder::Kind::hpa) {
    return;
  }
  spec_ = *order.hpa;
  spec_->min_replicas = order.least;
  spec_->max_replicas = order.most;
  if (now_ == recording_.start) {
    scale(settled_replicas(*site_, 0, *demand_, *spec_, now_));
  }
}

Recording SingleTenantWorld::finish() && {
  run_until(recording_.end);
  return std::move(recording_);
}

}  // namespace edgewise
