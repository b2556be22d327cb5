#include "world/world.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>

#include "world/kubernetes/hpa_timing.h"
#include "world/traffic/exact_traffic.h"
#include "world/traffic/fluid_traffic.h"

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
      with_other_pods_(with_other_pods_as_tenants(site)),
      history_(&history),
      options_(options),
      recording_(std::make_shared<Recording>(
          window.warm_up, window.end, with_other_pods_.tenants.size(), options.keeps_events)),
      meters_(site, *recording_),
      traffic_(make_traffic(site, history, window, options, meters_)),
      servers_(with_other_pods_, history, *recording_),
      deployments_(with_other_pods_, options.seed, servers_, *traffic_, meters_, *recording_),
      background_(with_other_pods_, history),
      metrics_(site, history, window.warm_up),
      scaling_(with_other_pods_.tenants.size()),
      now_(window.warm_up),
      first_hpa_sync_(first_hpa_sync(site.metrics, now_)),
      observed_(site.tenants.size()) {
  recording_->origin = history.start;
  for (std::size_t tenant = 0; tenant < scaling_.size(); ++tenant) {
    scaling_[tenant].deployment = deployment_of(with_other_pods_.tenants[tenant]);
  }
}

Observation World::observe_at(Seconds time) {
  run_until(time);
  metrics_.publish(now_);
  for (std::size_t tenant = 0; tenant < observed_.size(); ++tenant) {
    observed_[tenant] = deployments_.counts(tenant);
    observed_[tenant].sample = metrics_.sample_of(tenant);
    observed_[tenant].why_no_sample = "its demand has a gap";
    if (const Scaling& scaling = scaling_[tenant]; scaling.hpa) {
      int& replicas = observed_[tenant].replicas;
      replicas = std::clamp(replicas, scaling.spec.min_replicas, scaling.spec.max_replicas);
      observed_[tenant].deployment.hpa_max = site_->tenants[tenant].max_replicas;
    }
  }
  int other_pending = 0;
  for (std::size_t other = observed_.size(); other < scaling_.size(); ++other) {
    other_pending += deployments_.counts(other).pending;
  }
  return {observed_, observe_servers(), servers_.nodes(), other_pending, this, history_->start};
}

// As in a cluster, other pods show only in what is reserved.
std::span<const ServerObservation> World::observe_servers() {
  if (site_->other_pods.empty()) {
    return servers_.states();
  }
  observed_servers_.assign(servers_.states().begin(), servers_.states().end());
  for (ServerObservation& server : observed_servers_) {
    server.pods.resize(observed_.size());
  }
  return observed_servers_;
}

const PodLayout& World::pod_layout() {
  layout_.fit = &deployments_.fit();
  layout_.nodes.assign(servers_.states().begin(), servers_.states().end());
  layout_.workloads.clear();
  for (const Tenant& tenant : site_->tenants) {
    const std::size_t index = layout_.workloads.size();
    const Scaling& scaling = scaling_[index];
    layout_.workloads.push_back(
        {.name = scaling.deployment,
         .tenant = index,
         .drain = tenant.drain,
         .replicas = observed_[index].replicas,
         .has_hpa = scaling.hpa.has_value(),
         .least = std::max(scaling.least, scaling.held),
         .most = scaling.hpa || !tenant.hpa_name.empty() ? tenant.max_replicas : most_replicas,
         .min_available = tenant.min_available,
         .rolls_with_extra_pod = tenant.rolls_with_extra_pod()});
  }
  for (const OtherPods& other : site_->other_pods) {
    const std::size_t index = layout_.workloads.size();
    layout_.workloads.push_back({.name = other.name,
                                 .drain = other.drain,
                                 .replicas = deployments_.counts(index).replicas});
  }
  layout_.pods.clear();
  layout_slots_.clear();
  deployments_.list_pods(layout_.pods, layout_slots_);
  return layout_;
}

void World::follow_order(std::size_t tenant, const ScaleOrder& order) {
  Scaling& scaling = scaling_[tenant];
  scaling.least = order.least;
  scaling.most = order.most;
  recording_->tenants[tenant][minute_].at_ceiling |= order.is_at_ceiling;
  if (order.kind == ScaleOrder::Kind::count) {
    scaling.hpa.reset();
    return;
  }
  if (!scaling.hpa) {
    scaling.hpa.emplace();
  }
  // They seldom change, and a copy at each step would slow a replay down.
  if (scaling.spec.metrics != order.hpa->metrics || scaling.spec.behavior != order.hpa->behavior) {
    scaling.spec = *order.hpa;
  }
  scaling.spec.min_replicas = order.least;
  scaling.spec.max_replicas = order.most;
  if (now_ == recording_->start) {
    deployments_.scale(
        tenant, settled_replicas(*site_, tenant, history_->demand[tenant], scaling.spec, now_),
        now_);
  }
}

void World::carry_out(const MoveOrder& move) {
  int count = move.count;
  for (const std::size_t pod : move.evictions) {
    count -= deployments_.evict(layout_slots_[pod], now_) ? 1 : 0;
  }
  scaling_[move.workload].held = move.holds ? count : 0;
  if (move.trims) {
    deployments_.scale(move.workload, count, now_);
  }
}

// Sets the bounds of the tenant's HPA, which acts on them when it next syncs. With no HPA, it sets
// the count.
void World::take_bounds_in(std::size_t tenant) {
  Scaling& scaling = scaling_[tenant];
  const int least = std::max(scaling.least, scaling.held);
  scaling.spec.min_replicas = least;
  scaling.spec.max_replicas = std::max(scaling.most, least);
  if (!scaling.hpa) {
    deployments_.scale(tenant, least, now_);
  }
}

// Imitates the tool that scales the tenant: by the counts that it really set, if there is a record,
// or else by the tenant's `current` settings.
void World::leave_alone(std::size_t tenant) {
  const Tenant& settings = site_->tenants[tenant];
  scaling_[tenant].is_left_alone = true;
  if (history_->replicas.contains(tenant)) {
    follow_recorded_counts();
  } else if (const auto* fixed = std::get_if<CurrentReplicas>(&settings.current)) {
    follow_order(tenant, {ScaleOrder::Kind::count, fixed->replicas, fixed->replicas});
  } else {
    const auto& hpa = std::get<CurrentHpa>(settings.current);
    follow_order(tenant, ScaleOrder::for_hpa({.min_replicas = settings.min_replicas_in_force(),
                                              .max_replicas = settings.max_replicas,
                                              .metrics = {{.target = hpa.target_percent}},
                                              .behavior = hpa.behavior}));
  }
}

// The record counts running pods, so each is created one start-up time earlier. A request would
// have woken a tenant that had no pod, so at least one is kept while requests arrive.
void World::follow_recorded_counts() {
  for (const auto& [tenant, recorded] : history_->replicas) {
    if (!scaling_[tenant].is_left_alone) {
      continue;
    }
    const Seconds ahead_s = site_->tenants[tenant].service.startup_max_s + hpa_sync_period_s;
    const double count = std::max(recorded.rate(recorded.interval_at(now_)),
                                  recorded.rate(recorded.interval_at(now_ + ahead_s)));
    const bool has_requests = history_->demand[tenant].requests_between(now_, now_ + ahead_s) > 0;
    const double replicas =
        std::clamp<double>(std::round(count), has_requests ? 1 : 0, most_replicas);
    scaling_[tenant].least = static_cast<int>(replicas);
    take_bounds_in(tenant);
  }
}

void World::follow_other_pods() {
  for (std::size_t other = 0; other < site_->other_pods.size(); ++other) {
    const Demand& recorded = history_->other_pods[other];
    deployments_.scale(observed_.size() + other,
                       whole_pods(recorded.rate(recorded.interval_at(now_))), now_);
  }
}

void World::settle_pods(bool warm) {
  deployments_.reconcile(now_, warm);
  if (deployments_.take_startups_changed()) {
    background_.share_out(servers_, deployments_, now_, now_ + site_->metrics.interval_s);
  }
}

void World::apply(const Decision& decision) {
  const bool warm = now_ == recording_->start;
  for (std::size_t tenant = 0; tenant < decision.tenants.size(); ++tenant) {
    const ScaleOrder& order = decision.tenants[tenant];
    if (order.kind == ScaleOrder::Kind::count || order.kind == ScaleOrder::Kind::hpa) {
      follow_order(tenant, order);
    } else if (order.kind == ScaleOrder::Kind::as_it_was && !scaling_[tenant].is_left_alone) {
      leave_alone(tenant);
    }
    scaling_[tenant].held = 0;
  }
  for (const NodeOrder& order : decision.nodes) {
    servers_.carry_out(order, now_);
    deployments_.note_server_change();
  }
  for (const MoveOrder& move : decision.moves) {
    carry_out(move);
  }
  for (std::size_t tenant = 0; tenant < observed_.size(); ++tenant) {
    take_bounds_in(tenant);
  }
  follow_other_pods();
  settle_pods(warm);
}

Seconds World::next_hpa_sync() const {
  return first_hpa_sync_ + hpa_sync_period_s * static_cast<double>(hpa_syncs_);
}

// The traffic is advanced only when something reads or changes it, so it runs in long steps.
void World::run_until(Seconds time) {
  while (true) {
    const Seconds next =
        std::min({metrics_.next_scrape(), next_hpa_sync(), recording_->start_of(minute_ + 1),
                  deployments_.next_ready(), deployments_.next_room_freed(now_),
                  servers_.next_change(), next_failure_stage()});
    if (next > time || next >= recording_->end) {
      break;
    }
    now_ = next;
    handle_events();
  }
  now_ = time;
  deployments_.collect(now_);
}

void World::handle_events() {
  deployments_.collect(now_);
  if (now_ == recording_->start_of(minute_ + 1)) {
    end_minute();
  }
  if (now_ == metrics_.next_scrape()) {
    traffic_->advance(now_);
    metrics_.scrape(deployments_, meters_);
    share_out_cpu();
  }
  if (now_ == next_failure_stage()) {
    handle_failure();
  }
  if (now_ == servers_.next_change()) {
    servers_.end_changes(now_);
    deployments_.note_server_change();
  }
  deployments_.end_startups(now_);
  if (now_ == next_hpa_sync()) {
    ++hpa_syncs_;
    metrics_.publish(now_);
    for (std::size_t tenant = 0; tenant < observed_.size(); ++tenant) {
      sync_hpa(tenant);
    }
    follow_recorded_counts();
    follow_other_pods();
  }
  settle_pods();
}

void World::end_minute() {
  traffic_->advance(now_);
  servers_.charge_cpu(minute_++, meters_.server_cpu_s);
  if (exact_span_ == options_.exact.size()) {
    return;
  }
  const auto [from, to] = options_.exact[exact_span_];
  const Window span{.warm_up = now_, .end = std::min(to, recording_->end)};
  if (now_ == from) {
    switch_traffic(std::make_unique<ExactTraffic>(*site_, *history_, span, options_.seed, meters_));
  } else if (now_ == to) {
    switch_traffic(make_traffic(*site_, *history_, span, options_, meters_));
    ++exact_span_;
  }
}

void World::switch_traffic(std::unique_ptr<Traffic> traffic) {
  traffic_->finish();
  deployments_.switch_to(*traffic, now_);
  traffic_.swap(traffic);
}

// Until the next scrape, requests get the CPU that the background leaves.
void World::share_out_cpu() {
  if (!background_.varies()) {
    return;
  }
  const std::span<const Millicores> for_requests =
      background_.share_out(servers_, deployments_, now_, metrics_.next_scrape());
  for (std::size_t server = 0; server < for_requests.size(); ++server) {
    if (!is_hanging(server)) {
      traffic_->set_cpu(server, for_requests[server]);
    }
  }
}

bool World::is_hanging(std::size_t server) const {
  return failure_stage_ == 1 && server == options_.failure.server;
}

Seconds World::next_failure_stage() const {
  constexpr std::array<Seconds, 4> delays_s{0, ServerFailure::noticed_after_s,
                                            ServerFailure::replaced_after_s, never};
  return options_.failure.time + delays_s[failure_stage_];
}

// A server that hangs is one with next to no CPU. What it holds when that is noticed is lost.
void World::handle_failure() {
  const auto [server, time] = options_.failure;
  traffic_->advance(now_);
  if (failure_stage_ == 0) {
    traffic_->set_cpu(server, 1);
  } else if (failure_stage_ == 1) {
    traffic_->lose_requests_on(server);
    servers_.fail(server, now_);
    deployments_.lose_server(server, now_, time + ServerFailure::replaced_after_s);
  }
  deployments_.note_server_change();
  ++failure_stage_;
}

// Adds them to `hpa_pods_`, and gives the sum of the others.
MetricsPipeline::SettledPods World::list_unsettled_pods(std::size_t tenant) {
  if (const auto all = metrics_.all_settled(tenant, deployments_);
      all && !is_hanging(options_.failure.server)) {
    return *all;
  }
  MetricsPipeline::SettledPods settled;
  for (const PodSlot slot : deployments_.pods_of(tenant)) {
    const PodLife& life = deployments_.pod(slot).life;
    const Deployments::Phase phase = deployments_.pod(slot).phase;
    if (phase == Deployments::Phase::pending) {
      hpa_pods_.emplace_back();
      continue;
    }
    const bool ready = phase == Deployments::Phase::ready;
    // A dead kubelet gives no metrics, which the HPA does not take for an idle pod.
    const std::optional<HpaPod::Sample> sample =
        is_hanging(life.server) ? std::nullopt : metrics_.sample_of(slot, life);
    if (ready && sample && sample->time >= life.ready + sample->window_s) {
      settled.cpu += sample->cpu;
      ++settled.count;
      continue;
    }
    hpa_pods_.push_back({.phase = HpaPod::Phase::running,
                         .ready = ready ? HpaPod::Ready::yes : HpaPod::Ready::no,
                         .start = whole_seconds(life.placed),
                         .ready_changed = whole_seconds(ready ? life.ready : life.placed),
                         .sample = sample});
  }
  return settled;
}

void World::sync_hpa(std::size_t tenant) {
  Scaling& scaling = scaling_[tenant];
  if (!scaling.hpa) {
    return;
  }
  // The HPA only adds up the pods that have long been ready, so two entries stand for them all: one
  // pod that has all of their use, and the rest with none.
  constexpr HpaPod idle{.phase = HpaPod::Phase::running,
                        .ready = HpaPod::Ready::yes,
                        .start = -never,
                        .sample = HpaPod::Sample()};
  hpa_pods_.resize(2, idle);
  const auto [settled_pods, settled_cpu] = list_unsettled_pods(tenant);
  hpa_pods_[0].sample = HpaPod::Sample{.cpu = settled_cpu};
  hpa_pods_[0].count = std::min(settled_pods, 1);
  hpa_pods_[1].count = settled_pods - hpa_pods_[0].count;
  const HpaReading reading{.now = now_,
                           .replicas = deployments_.counts(tenant).replicas,
                           .status_replicas = static_cast<int>(deployments_.pods_of(tenant).size()),
                           .cpu_request = site_->tenants[tenant].pod.nominal_cpu(),
                           .pods = hpa_pods_};
  deployments_.scale(tenant, scaling.hpa->reconcile(scaling.spec, reading).desired, now_);
}

World::Checkpoint World::checkpoint() const {
  return Checkpoint(std::shared_ptr<const World>(new World(*this)));
}

// The parts of a checkpoint point to this world's. Assigning them moves none, except the traffic.
void World::go_back_to(const Checkpoint& checkpoint) {
  assert(checkpoint.world_->recording_ == recording_);
  *this = *checkpoint.world_;
  deployments_.point_to(*traffic_);
  recording_->clear();
}

void World::wind_up_at(Seconds end) {
  run_until(end);
  traffic_->advance(end);
  servers_.charge_cpu(minute_, meters_.server_cpu_s);
  deployments_.finish();
  servers_.finish();
  traffic_->finish();
}

Recording World::with_other_pods_apart(Recording recording) const {
  std::move(recording.tenants.begin() + std::ssize(observed_), recording.tenants.end(),
            std::back_inserter(recording.other_pods));
  recording.tenants.resize(observed_.size());
  return recording;
}

Recording World::finish() && {
  wind_up_at(recording_->end);
  return with_other_pods_apart(std::move(*recording_));
}

Recording World::finish_at(Seconds end) {
  wind_up_at(end);
  return with_other_pods_apart(recording_->until(end));
}

}  // namespace edgewise
