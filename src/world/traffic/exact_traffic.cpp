#include "world/traffic/exact_traffic.h"

#include <algorithm>

namespace edgewise {
namespace {

// Short steps keep the routed requests in the cache, and memory flat however high the rate.
constexpr double requests_a_step = 16384;

void offer(std::span<const Arrival> arrivals, RequestMeter& meter) {
  if (RequestCounts* account = arrivals.front().request.account;
      account == arrivals.back().request.account) {
    meter.add(account, {.offered = static_cast<double>(arrivals.size())});
    return;
  }
  for (const Arrival& arrival : arrivals) {
    meter.offer(arrival.request);
  }
}

}  // namespace

ExactTraffic::ExactTraffic(const Site& site, const History& history, const Window& window,
                           std::uint64_t seed, Meters& meters)
    : site_(&site),
      history_(&history),
      meters_(&meters),
      now_(window.warm_up),
      routed_until_(now_) {
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    sources_.push_back(
        {.arrivals = {tenant, history.demand[index], window, seed, meters.request_meters[index]},
         .balancer = tenant.service.balancer});
    if (tenant.service.balancer == Balancer::least_requests) {
      watching_.push_back(index);
    } else if (tenant.service.balancer == Balancer::connections) {
      sources_.back().connections.emplace(tenant.service.connection_lifetime_s, now_);
    }
  }
  for (const Server& server : site.servers) {
    hosts_.push_back({.cpu = server.capacity.cpu,
                      .slowness = 1 / server.speed,
                      .burstable_requests = server.overhead.cpu + server.hosted.cpu});
  }
}

// The servers' CPUs hold nothing from one step to the next, but all else points to pods.
ExactTraffic::ExactTraffic(const ExactTraffic& other)
    : site_(other.site_),
      history_(other.history_),
      meters_(other.meters_),
      now_(other.now_),
      routed_until_(other.routed_until_),
      sources_(other.sources_),
      watching_(other.watching_),
      hosts_(other.hosts_),
      closing_(other.closing_) {
  for (const std::unique_ptr<Pod>& pod : other.pods_) {
    pods_.push_back(pod ? std::make_unique<Pod>(*pod) : nullptr);
  }
  const auto point_to_own = [&](Pod*& pod) { pod = pods_[pod->slot].get(); };
  std::ranges::for_each(closing_, point_to_own);
  for (Source& source : sources_) {
    std::ranges::for_each(source.ready, point_to_own);
  }
  for (Host& host : hosts_) {
    for (Pod*& pod : host.pods) {
      point_to_own(pod);
      pod->host = &host;
      host.queues[pod->pod_index] = &pod->queue;
    }
  }
}

// A change to a tenant's ready pods needs its requests routed up to then, but none served.
void ExactTraffic::catch_up(std::size_t tenant, Seconds now) {
  if (sources_[tenant].balancer == Balancer::least_requests ||
      history_->demand[tenant].requests_between(now_, now) > requests_a_step) {
    advance(now);
  } else {
    route_blindly(tenant, now);
    routed_until_ = now;
  }
}

void ExactTraffic::open(PodSlot slot, std::size_t tenant, std::size_t server, Seconds now) {
  Host& host = hosts_[server];
  const Millicores most_cpu = site_->tenants[tenant].burst_cpu();
  if (!host.can_run_short() && host.committed + most_cpu > host.cpu) {
    advance(now);  // its requests take another path from now on
  }
  catch_up(tenant, now);
  pods_.resize(std::max(pods_.size(), slot + 1));
  pods_[slot] = std::make_unique<Pod>(
      Pod{.queue = {site_->tenants[tenant], meters_->request_meters[tenant], now_},
          .slot = slot,
          .tenant = tenant,
          .host = &host,
          .pod_index = static_cast<std::uint32_t>(host.pods.size())});
  Pod* pod = pods_[slot].get();
  sources_[tenant].ready.push_back(pod);
  if (std::optional<Connections>& connections = sources_[tenant].connections) {
    connections->add_pod(now);
  }
  host.pods.push_back(pod);
  host.queues.push_back(&pod->queue);
  host.committed += most_cpu;
  host.burstable_requests += burstable_request(site_->tenants[tenant].pod);
}

void ExactTraffic::close(PodSlot slot, Seconds now) {
  Pod* pod = pods_[slot].get();
  catch_up(pod->tenant, now);
  Source& source = sources_[pod->tenant];
  const auto place = std::ranges::find(source.ready, pod);
  if (source.connections) {
    source.connections->remove_pod(place - source.ready.begin(), now);
  }
  source.ready.erase(place);
  pod->closed = now;
  closing_.push_back(pod);
  if (now <= now_) {
    release_emptied();
  }
}

void ExactTraffic::set_cpu(std::size_t server, Millicores cpu) {
  Host& host = hosts_[server];
  host.cpu = cpu;
  for (PodQueue* queue : host.queues) {
    queue->grant_all();  // divided again if the server is short
  }
}

void ExactTraffic::lose_requests_on(std::size_t server) {
  std::ranges::for_each(hosts_[server].queues, &PodQueue::lose_all);
}

void ExactTraffic::release_emptied() {
  std::erase_if(closing_, [&](Pod* pod) {
    if (pod->queue.held() > 0) {
      return false;
    }
    meters_->emptied.push_back({pod->slot, std::max(pod->closed, pod->queue.last_answer())});
    Host& host = *pod->host;
    host.pods.back()->pod_index = pod->pod_index;
    host.pods[pod->pod_index] = host.pods.back();
    host.queues[pod->pod_index] = host.queues.back();
    host.pods.pop_back();
    host.queues.pop_back();
    host.committed -= pod->queue.burst_cpu();
    host.burstable_requests -= burstable_request(site_->tenants[pod->tenant].pod);
    pods_[pod->slot].reset();
    return true;
  });
}

void ExactTraffic::advance(Seconds until) {
  if (until <= now_) {
    return;
  }
  double expected = 0;
  for (const Demand& demand : history_->demand) {
    expected += demand.requests_between(now_, until);
  }
  for (auto left = static_cast<std::int64_t>(expected / requests_a_step); left >= 0 && now_ < until;
       --left) {
    const Seconds end = now_ + (until - now_) / static_cast<double>(left + 1);
    step(left == 0 ? until : std::max(end, routed_until_));
  }
}

void ExactTraffic::finish() {
  for (Source& source : sources_) {
    source.arrivals.end_at(now_);
  }
  const auto holds_requests = [](const auto& pod) { return pod && pod->queue.held() > 0; };
  for (Seconds length_s = 1; std::ranges::any_of(pods_, holds_requests); length_s *= 2) {
    step(now_ + length_s);
  }
}

void ExactTraffic::step(Seconds until) {
  for (std::size_t tenant = 0; tenant < sources_.size(); ++tenant) {
    if (sources_[tenant].balancer != Balancer::least_requests) {
      route_blindly(tenant, until);
    }
  }
  for (Host& host : hosts_) {
    begin_step(host, until);
  }
  route_to_least_loaded(until);
  for (std::size_t server = 0; server < hosts_.size(); ++server) {
    serve(server, until);
  }
  now_ = until;
  release_emptied();
}

void ExactTraffic::begin_step(Host& host, Seconds until) {
  if (!host.can_run_short()) {
    return;
  }
  std::vector<Delivery>& arrivals = host.inbox.take_sorted(now_, until);
  host.uses_virtual_time = std::ranges::all_of(host.pods, [&](const Pod* pod) {
    return pod->queue.is_simple() && pod->queue.cgroup().qos == host.queues.front()->cgroup().qos &&
           sources_[pod->tenant].balancer != Balancer::least_requests;
  });
  if (host.uses_virtual_time) {
    virtual_time_.serve(host.cpu, host.queues, arrivals, now_, until);
  } else {
    host.shared.begin(host.cpu, host.burstable_requests, host.queues, arrivals, now_);
  }
}

inline ExactTraffic::Pod& ExactTraffic::Source::choose_by_turn_or_connection(
    const Arrival& arrival) {
  if (connections) {
    return *ready[connections->pick(arrival.routing_draw * 0x1p-32, arrival.request.arrival)];
  }
  turn = turn + 1 < ready.size() ? turn + 1 : 0;
  return *ready[turn];
}

inline void ExactTraffic::Pod::deliver(const Request& request) {
  if (host->can_run_short()) {
    host->inbox.add(host->at_its_speed(request), pod_index);
  } else {
    inbox.push_back(host->at_its_speed(request));
  }
}

void ExactTraffic::route_blindly(std::size_t tenant, Seconds until) {
  Source& source = sources_[tenant];
  RequestMeter& meter = meters_->request_meters[tenant];
  while (source.arrivals.next().request.arrival < until) {
    const std::span<const Arrival> arrivals = source.arrivals.next_before(until);
    offer(arrivals, meter);
    if (source.ready.empty()) {
      std::ranges::for_each(arrivals, [&](const Arrival& one) { meter.lose(one.request); });
    } else if (source.balancer == Balancer::random) {
      const std::span<Pod* const> ready(source.ready);
      for (const Arrival& arrival : arrivals) {
        ready[arrival.pick_among(ready.size())]->deliver(arrival.request);
      }
    } else {
      for (const Arrival& arrival : arrivals) {
        source.choose_by_turn_or_connection(arrival).deliver(arrival.request);
      }
    }
    source.arrivals.pop(arrivals.size());
  }
}

// These tenants may share servers, so their arrivals are taken in one order of time.
void ExactTraffic::route_to_least_loaded(Seconds until) {
  const auto next_time = [&](std::size_t tenant) {
    return sources_[tenant].arrivals.next().request.arrival;
  };
  while (!watching_.empty()) {
    const std::size_t tenant = std::ranges::min(watching_, {}, next_time);
    if (next_time(tenant) >= until) {
      return;
    }
    Source& source = sources_[tenant];
    const Arrival arrival = source.arrivals.next();
    source.arrivals.pop();
    meters_->request_meters[tenant].offer(arrival.request);
    if (source.ready.empty()) {
      meters_->request_meters[tenant].lose(arrival.request);
      continue;
    }
    Pod& pod = least_loaded(source, arrival);
    const Request request = pod.host->at_its_speed(arrival.request);
    if (pod.host->can_run_short()) {
      pod.host->shared.admit(pod.queue, request);
    } else {
      pod.queue.serve_by_events({&request, 1}, request.arrival);
    }
  }
}

// Looks from a random pod on, which breaks ties, and need look no further than an empty one.
ExactTraffic::Pod& ExactTraffic::least_loaded(const Source& source, const Arrival& arrival) {
  const Seconds now = arrival.request.arrival;
  std::size_t at = arrival.pick_among(source.ready.size());
  Pod* least = source.ready[at];
  for (std::size_t seen = 0; seen < source.ready.size(); ++seen) {
    Pod* pod = source.ready[at];
    at = at + 1 < source.ready.size() ? at + 1 : 0;
    if (pod->host->can_run_short()) {
      pod->host->shared.run_until(now);
    } else if (pod->queue.due() <= now) {
      pod->queue.serve_by_events({}, now);
    }
    pod->queue.end_waits_until(now);
    least = pod->queue.held() < least->queue.held() ? pod : least;
    if (least->queue.held() == 0) {
      break;
    }
  }
  return *least;
}

void ExactTraffic::serve(std::size_t server, Seconds until) {
  Host& host = hosts_[server];
  if (host.can_run_short() && !host.uses_virtual_time) {
    host.shared.run_until(until);
  }
  for (Pod* pod : host.pods) {
    if (host.can_run_short()) {
      pod->queue.run_to(until);
      pod->queue.end_waits_until(until);
    } else {
      pod->queue.serve(pod->inbox, until);
      pod->inbox.clear();
    }
    const Seconds cpu_s = pod->queue.take_cpu_s();
    meters_->pod_cpu_s[pod->slot] += cpu_s;
    meters_->server_cpu_s[server] += cpu_s;
  }
}

}  // namespace edgewise
