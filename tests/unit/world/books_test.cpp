// Whatever it is told, the world loses no request or pod and over-reserves no server.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "support/worlds.h"
#include "world/traffic/arrivals.h"

namespace edgewise {
namespace {

Site arbitrary_site() {
  Site site = test_site(*rc::gen::element(1, 2, 4), {test_tenant("a"), test_tenant("b")});
  for (Server& server : site.servers) {
    server.capacity.pods = *rc::gen::element(3, 110);
    server.boot_s = *rc::gen::element<std::optional<Seconds>>(0, 45, 120, std::nullopt);
    server.shutdown_s = *rc::gen::element(0, 60);
  }
  for (Tenant& tenant : site.tenants) {
    tenant.priority = *rc::gen::element(1, 2);
    tenant.pod.cpu_request = *rc::gen::element(100, 700, 1000);
    tenant.pod.cpu_limit = *rc::gen::element<std::optional<Millicores>>(1000, 1500, std::nullopt);
    tenant.pod.memory = Bytes{1} << *rc::gen::element(27, 31);
    tenant.service.cpu_per_request_s = *rc::gen::element(0.1, 2.0);
    tenant.service.concurrency = *rc::gen::element(1, 3);
    tenant.service.io_wait_s = *rc::gen::element(0.0, 0.5);
    tenant.service.startup_min_s = *rc::gen::element(0, 20);
    tenant.service.balancer = static_cast<Balancer>(*rc::gen::element(0, 1, 2, 3));
    tenant.service.shutdown_s = *rc::gen::element(0, 10, 50);
    tenant.service.startup_cpu = *rc::gen::element(0, 3000);
  }
  site.metrics = {*rc::gen::element(7.0, 15.0, 60.0), *rc::gen::element(0.0, 5.0, 40.0)};
  return site;
}

Decision arbitrary_decision(const Observation& seen, RandomStream& random) {
  static const HpaSpec hpa{.max_replicas = 12};
  Decision decision =
      order_node(random() % seen.nodes.size(), static_cast<PowerMark::Stage>(random() % 3),
                 static_cast<Hook>(random() % 3));
  for (std::size_t tenant = 0; tenant < seen.tenants.size(); ++tenant) {
    const auto count = static_cast<int>(random() % 9);
    const std::array orders{ScaleOrder(), ScaleOrder{ScaleOrder::Kind::count, count, count},
                            ScaleOrder::for_hpa(hpa)};
    decision.tenants.push_back(orders[random() % orders.size()]);
  }
  if (const std::vector<PodObservation>& pods = seen.pods->pod_layout().pods; !pods.empty()) {
    if (const std::size_t pod = random() % pods.size(); !pods[pod].is_ending) {
      decision.moves.push_back({pods[pod].workload, {pod}, 3, random() % 2 == 0});
    }
  }
  return decision;
}

ServerState state_at(const Recording& recording, std::size_t server, Seconds time) {
  ServerState state = ServerState::off;
  for (const ServerEvent& event : recording.server_events) {
    state = event.server == server && event.time <= time ? event.state : state;
  }
  return state;
}

void check_requests(const Site& site, const History& history, const Recording& recording,
                    std::size_t tenant) {
  Recording unused(0, recording.end, site.tenants.size(), false);
  RequestMeter meter(site.tenants[tenant], tenant, unused);
  double generated = 0;
  Arrivals arrivals(site.tenants[tenant], history.demand[tenant], all_of_history(history), 1,
                    meter);
  for (; arrivals.next().request.arrival != never; arrivals.pop()) {
    ++generated;
  }
  RC_ASSERT(all_requests(recording, tenant).offered == generated);
  for (const TenantMinute& minute : recording.tenants[tenant]) {
    const RequestCounts& counts = minute.requests;
    RC_ASSERT(counts.offered == counts.within + counts.late + counts.lost);
  }
}

void check_pod(const Site& site, const Recording& recording, const PodLife& pod) {
  RC_ASSERT(pod.created <= pod.placed && pod.placed <= pod.stopped && pod.stopped <= pod.gone);
  RC_ASSERT(pod.ready == never || pod.ready <= pod.stopped);
  Resources free = site.servers[pod.server].capacity;
  for (const PodLife& other : recording.pods) {
    if (other.server == pod.server && other.placed <= pod.placed && pod.placed < other.gone) {
      free -= site.tenants[other.tenant].pod.reservation();
    }
  }
  RC_ASSERT(free.holds({}));
  if (pod.gone > pod.placed) {
    RC_ASSERT(state_at(recording, pod.server, pod.placed) == ServerState::on);
  }
  for (const ServerEvent& event : recording.server_events) {
    RC_ASSERT(event.server != pod.server || event.time <= pod.placed || event.time >= pod.gone);
  }
}

void check_pod_hours(const Recording& recording) {
  Seconds unexplained_s = 0;
  for (const auto& minutes : recording.tenants) {
    for (const TenantMinute& minute : minutes) {
      unexplained_s += minute.pod_s;
    }
  }
  for (const PodLife& pod : recording.pods) {
    unexplained_s -= std::min(pod.gone, recording.end) - pod.placed;
  }
  RC_ASSERT(std::abs(unexplained_s) < 1e-6);
}

// Each replica has a pod, but for those that an HPA has yet to take in from its minimum.
void check_counts(const Observation& seen) {
  for (std::size_t tenant = 0; tenant < seen.tenants.size(); ++tenant) {
    int placed = 0;
    for (const ServerObservation& server : seen.servers) {
      placed += server.pods[tenant];
    }
    const TenantObservation& counts = seen.tenants[tenant];
    RC_ASSERT(counts.ready + counts.starting == placed);
    const int lacking = counts.replicas - placed - counts.pending;
    RC_ASSERT(lacking == 0 || (lacking > 0 && counts.deployment.hpa_max.has_value()));
  }
}

RC_GTEST_PROP(Books, BalanceUnderArbitraryOrders, ()) {
  const Site site = arbitrary_site();
  const History history = history_of_rates({1, 6, 0, 3, 1}, 130, site.tenants.size());
  RandomStream random(*rc::gen::arbitrary<std::uint64_t>(), 0, Purpose::sample);

  World world(site, history, all_of_history(history), {.keeps_events = true});
  Seconds now = 0;
  while (now < history.length_s) {
    const Observation seen = world.observe_at(now);
    check_counts(seen);
    world.apply(arbitrary_decision(seen, random));
    now += static_cast<double>(1 + random() % 40);
  }
  const Recording recording = std::move(world).finish();

  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    check_requests(site, history, recording, tenant);
  }
  for (const PodLife& pod : recording.pods) {
    check_pod(site, recording, pod);
  }
  check_pod_hours(recording);
}

}  // namespace
}  // namespace edgewise
