#include "world/kubernetes/deployments.h"

#include <algorithm>
#include <cmath>

namespace edgewise {

Deployments::Deployments(const Site& site, std::uint64_t seed, ServerPool& servers,
                         Traffic& traffic, Meters& meters, Recording& recording)
    : site_(&site),
      scheduler_(site),
      servers_(&servers),
      traffic_(&traffic),
      meters_(&meters),
      recording_(&recording) {
  for (const Tenant& tenant : site.tenants) {
    tenants_.push_back(
        {.startups = {RandomStream::key_of(seed, tenant.name), 0, Purpose::startup}});
  }
}

void Deployments::scale(std::size_t tenant, int replicas, Seconds now) {
  Deployment& deployment = tenants_[tenant];
  if (std::exchange(deployment.is_scaled, true) && replicas == deployment.counts.replicas) {
    return;
  }
  book_replicas(tenant, now);
  deployment.counts.replicas = replicas;
  deployment.changed = true;
  if (recording_->keeps_events && has_requests(tenant)) {
    recording_->replica_events.push_back({now, tenant, replicas});
  }
}

bool Deployments::evict(PodSlot slot, Seconds now) {
  const std::size_t tenant = pods_[slot].life.tenant;
  if (pods_[slot].phase == Phase::ready &&
      tenants_[tenant].counts.ready <= site_->tenants[tenant].min_available) {
    return false;
  }
  stop(slot, now);
  tenants_[tenant].changed = true;
  return true;
}

void Deployments::note_server_change() {
  room_or_need_changed_ = true;
}

void Deployments::list_pods(std::vector<PodObservation>& pods, std::vector<PodSlot>& slots) const {
  const auto add = [&](PodSlot slot) {
    const PodLife& life = pods_[slot].life;
    const Phase phase = pods_[slot].phase;
    pods.push_back({.id = static_cast<std::uint64_t>(life.number),
                    .name = site_->tenants[life.tenant].name,
                    .workload = life.tenant,
                    .kind = life.tenant,
                    .node = phase == Phase::pending ? std::nullopt : std::optional(life.server),
                    .created = life.created,
                    .is_ready = phase == Phase::ready,
                    .is_ending = phase == Phase::stopped,
                    .is_gated = pods_[slot].held_until > 0});
    slots.push_back(slot);
  };
  for (const Deployment& deployment : tenants_) {
    std::ranges::for_each(deployment.pods, add);
  }
  std::ranges::for_each(stopping_, add);
}

void Deployments::lose_server(std::size_t server, Seconds now, Seconds replaced_at) {
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    for (const PodSlot slot : std::vector(tenants_[tenant].pods)) {
      if (pods_[slot].phase != Phase::pending && pods_[slot].life.server == server) {
        stop(slot, now);
        create(tenant, now);
        pods_[tenants_[tenant].pods.back()].held_until = replaced_at;
      }
    }
  }
  note_server_change();
}

void Deployments::switch_to(Traffic& traffic, Seconds now) {
  collect(now);
  traffic_ = &traffic;
  for (const Deployment& deployment : tenants_) {
    for (const PodSlot slot : deployment.pods) {
      if (const PodLife& life = pods_[slot].life;
          pods_[slot].phase == Phase::ready && has_requests(life.tenant)) {
        traffic.open(slot, life.tenant, life.server, now);
      }
    }
  }
}

void Deployments::reconcile(Seconds now, bool warm) {
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    if (std::exchange(tenants_[tenant].changed, false)) {
      reconcile_count(tenant, now);
    }
  }
  if (!stopping_.empty() && room_or_need_changed_) {
    collect(now);
  }
  if (std::exchange(room_or_need_changed_, false)) {
    place_pending(now, warm);
  }
}

void Deployments::reconcile_count(std::size_t tenant, Seconds now) {
  const Deployment& deployment = tenants_[tenant];
  while (std::ssize(deployment.pods) < deployment.counts.replicas) {
    create(tenant, now);
  }
  while (std::ssize(deployment.pods) > deployment.counts.replicas) {
    stop(first_to_stop(tenant), now);
  }
}

// Pending pods, then starting ones, then the newest on the server with most of the tenant's pods.
PodSlot Deployments::first_to_stop(std::size_t tenant) const {
  return std::ranges::min(tenants_[tenant].pods, {}, [&](PodSlot slot) {
    const Pod& pod = pods_[slot];
    const int crowd =
        pod.phase == Phase::ready ? servers_->states()[pod.life.server].pods[tenant] : 0;
    return std::tuple(pod.phase, -crowd, -pod.life.number);
  });
}

void Deployments::place_pending(Seconds now, bool warm) {
  std::vector<PodSlot> queue;
  for (const Deployment& deployment : tenants_) {
    if (deployment.counts.pending > 0) {
      std::ranges::copy_if(deployment.pods, std::back_inserter(queue),
                           [&](PodSlot slot) { return pods_[slot].phase == Phase::pending; });
    }
  }
  std::ranges::sort(queue, {}, [&](PodSlot slot) {
    return std::pair(site_->tenants[pods_[slot].life.tenant].priority, pods_[slot].life.number);
  });
  std::vector<ServerObservation> with_stopping;
  if (!queue.empty() && servers_->has_stopping_pods()) {
    with_stopping = servers_->with_stopping_pods();
  }
  const Fit::States states = with_stopping.empty() ? servers_->states() : with_stopping;
  std::optional<std::size_t> refused_tenant;
  for (const PodSlot slot : queue) {
    const std::size_t tenant = pods_[slot].life.tenant;
    if (tenant == refused_tenant || now < pods_[slot].held_until) {
      continue;
    }
    // `init` keeps on the servers of pods that cannot be evicted, so that is where they begin.
    const Tenant& settings = site_->tenants[tenant];
    const bool is_on_a_lasting_server =
        warm && (settings.drain == Drain::forbidden ||
                 (settings.drain == Drain::evict && tenants_[tenant].counts.replicas == 1));
    if (const auto server = scheduler_.choose(states, tenant, is_on_a_lasting_server)) {
      place(slot, *server, now, warm);
      if (!with_stopping.empty()) {
        fit().place(tenant, with_stopping[*server]);
      }
    } else {
      refused_tenant = tenant;
    }
  }
}

void Deployments::create(std::size_t tenant, Seconds now) {
  if (free_slots_.empty()) {
    free_slots_.push_back(pods_.size());
    pods_.emplace_back();
    meters_->pod_cpu_s.emplace_back();
  }
  const PodSlot slot = free_slots_.back();
  free_slots_.pop_back();
  pods_[slot] = {.life = {.number = ++created_, .tenant = tenant, .created = now}};
  meters_->pod_cpu_s[slot] = 0;
  tenants_[tenant].pods.push_back(slot);
  ++tenants_[tenant].counts.pending;
  ++tenants_[tenant].revision;
  room_or_need_changed_ = true;
}

void Deployments::place(PodSlot slot, std::size_t server, Seconds now, bool warm) {
  Pod& pod = pods_[slot];
  pod.life.server = server;
  pod.life.placed = now;
  enter_phase(pod, Phase::starting);
  servers_->place(server, pod.life.tenant);
  if (warm || !has_requests(pod.life.tenant)) {
    make_ready(slot, now);
    return;
  }
  const Tenant& tenant = site_->tenants[pod.life.tenant];
  pod.phase_ends = now + std::lerp(tenant.service.startup_min_s, tenant.service.startup_max_s,
                                   tenants_[pod.life.tenant].startups.uniform());
  starting_.emplace(pod.phase_ends, pod.life.number, slot);
  set_startup_cpu(pod, tenant.cpu_to_start(), now);
  startups_changed_ |= pod.startup_cpu > 0;
  ++recording_->tenants[pod.life.tenant][recording_->minute_at(now)].pod_starts;
}

void Deployments::set_startup_cpu(Pod& pod, Millicores cpu, Seconds now) {
  servers_->add_steady_load(pod.life.server, cpu - std::exchange(pod.startup_cpu, cpu), now);
}

// The entry for its old end stays in the queue, and is passed over.
void Deployments::set_pace(PodSlot slot, double pace, Seconds now) {
  Pod& pod = pods_[slot];
  if (pace == pod.pace) {
    return;
  }
  pod.phase_ends = now + (pod.phase_ends - now) * std::exchange(pod.pace, pace) / pace;
  starting_.emplace(pod.phase_ends, pod.life.number, slot);
  const auto wanted = static_cast<double>(site_->tenants[pod.life.tenant].cpu_to_start());
  set_startup_cpu(pod, std::llround(pace * wanted), now);
}

void Deployments::end_startups(Seconds now) {
  while (next_ready() <= now) {
    const auto [end, number, slot] = starting_.top();
    starting_.pop();
    const Pod& pod = pods_[slot];
    if (pod.life.number == number && pod.phase == Phase::starting && pod.phase_ends == end) {
      make_ready(slot, now);
    }
  }
}

void Deployments::make_ready(PodSlot slot, Seconds now) {
  Pod& pod = pods_[slot];
  pod.life.ready = now;
  enter_phase(pod, Phase::ready);
  startups_changed_ |= pod.startup_cpu > 0;
  servers_->add_steady_load(
      pod.life.server, site_->tenants[pod.life.tenant].service.idle_cpu - pod.startup_cpu, now);
  if (has_requests(pod.life.tenant)) {
    traffic_->open(slot, pod.life.tenant, pod.life.server, now);
  }
}

void Deployments::stop(PodSlot slot, Seconds now) {
  Pod& pod = pods_[slot];
  const Phase was = pod.phase;
  pod.life.stopped = now;
  enter_phase(pod, Phase::stopped);
  std::erase(tenants_[pod.life.tenant].pods, slot);
  if (was == Phase::pending) {
    remove(slot, now);
    return;
  }
  servers_->release(pod.life.server, pod.life.tenant);
  room_or_need_changed_ = true;
  stopping_.push_back(slot);
  pod.phase_ends = now + site_->tenants[pod.life.tenant].service.shutdown_s;
  if (was == Phase::starting) {
    startups_changed_ |= pod.startup_cpu > 0;
    set_startup_cpu(pod, 0, now);
  } else if (has_requests(pod.life.tenant)) {
    pod.is_answering = true;
    traffic_->close(slot, now);
  }
}

Seconds Deployments::next_room_freed(Seconds now) const {
  const auto has_pending_pods = [](const Deployment& one) { return one.counts.pending > 0; };
  Seconds next = never;
  if (!stopping_.empty() && std::ranges::any_of(tenants_, has_pending_pods)) {
    for (const PodSlot slot : stopping_) {
      next = pods_[slot].phase_ends > now ? std::min(next, pods_[slot].phase_ends) : next;
    }
  }
  return next;
}

void Deployments::collect(Seconds now) {
  const auto has_had_its_time = [&](PodSlot slot) { return pods_[slot].phase_ends <= now; };
  if (std::ranges::none_of(stopping_, has_had_its_time)) {
    return;
  }
  note_last_answers();
  if (std::ranges::any_of(stopping_, [&](PodSlot slot) {
        return has_had_its_time(slot) && pods_[slot].is_answering;
      })) {
    traffic_->advance(now);
    note_last_answers();
  }
  std::erase_if(stopping_, [&](PodSlot slot) {
    const bool is_gone = has_had_its_time(slot) && !pods_[slot].is_answering;
    if (is_gone) {
      remove(slot, pods_[slot].phase_ends);
    }
    return is_gone;
  });
}

void Deployments::note_last_answers() {
  for (const auto [slot, time] : meters_->emptied) {
    pods_[slot].is_answering = false;
    pods_[slot].phase_ends = std::max(pods_[slot].phase_ends, time);
  }
  meters_->emptied.clear();
}

void Deployments::remove(PodSlot slot, Seconds time) {
  PodLife& life = pods_[slot].life;
  life.gone = time;
  if (life.ready != never) {
    servers_->add_steady_load(life.server, -site_->tenants[life.tenant].service.idle_cpu, time);
  }
  if (life.placed != never) {
    servers_->vacate(life.server, life.tenant, time);
    room_or_need_changed_ = true;
  }
  book_life(life);
  free_slots_.push_back(slot);
}

void Deployments::enter_phase(Pod& pod, Phase phase) {
  TenantObservation& counts = tenants_[pod.life.tenant].counts;
  const auto change = [&](Phase counted) {
    return (phase == counted ? 1 : 0) - (pod.phase == counted ? 1 : 0);
  };
  counts.pending += change(Phase::pending);
  counts.starting += change(Phase::starting);
  counts.ready += change(Phase::ready);
  pod.phase = phase;
  ++tenants_[pod.life.tenant].revision;
}

void Deployments::book_life(const PodLife& life) {
  std::vector<TenantMinute>& minutes = recording_->tenants[life.tenant];
  recording_->spread(
      life.created, std::min(life.placed, life.gone),
      [&](std::size_t minute, Seconds length_s) { minutes[minute].pending_s += length_s; });
  if (life.placed == never) {
    return;
  }
  recording_->spread(life.placed, life.gone, [&](std::size_t minute, Seconds length_s) {
    minutes[minute].pod_s += length_s;
  });
  if (recording_->keeps_events && has_requests(life.tenant)) {
    recording_->pods.push_back(life);
  }
}

void Deployments::book_replicas(std::size_t tenant, Seconds until) {
  std::size_t& minute = tenants_[tenant].minutes_booked;
  for (; minute < recording_->minutes() && recording_->start_of(minute) < until; ++minute) {
    recording_->tenants[tenant][minute].replicas = tenants_[tenant].counts.replicas;
  }
}

void Deployments::finish() {
  for (std::size_t tenant = 0; tenant < tenants_.size(); ++tenant) {
    book_replicas(tenant, recording_->end);
  }
  for (const Pod& pod : pods_) {
    if (pod.life.gone == never) {
      book_life(pod.life);
    }
  }
  std::ranges::sort(recording_->pods, {}, &PodLife::number);
}

}  // namespace edgewise
