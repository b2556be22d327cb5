#include "world/traffic/fluid.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

#include "model/scheduling/capacity.h"
#include "world/random.h"

namespace edgewise {
namespace {

// The share of a step in which a backlog is above `level`. It starts at `backlog` and changes by
// `growth` over the step, but stays at or below `most`.
double share_above(double level, double backlog, double growth, double most) {
  if (level >= most) {
    return 0;
  }
  if (growth == 0) {
    return backlog > level ? 1 : 0;
  }
  const double crossing = std::clamp((level - backlog) / growth, 0.0, 1.0);
  return growth > 0 ? 1 - crossing : crossing;
}

}  // namespace

Fluid::Fluid(const Site& site, const Tenant& tenant, const SteadyLoad& steady, std::uint64_t seed)
    : tenant_(&tenant),
      steady_(&steady),
      key_(RandomStream::key_of(seed, tenant.name)),
      pod_rate_(saturated_rate(site, tenant)),
      reference_speed_(dependable_speed(site, tenant)) {}

// The work is a compound Poisson sum: nearly gamma, drawn here by Wilson and Hilferty's cube.
double Fluid::noise(double expected_requests, std::uint64_t interval) const {
  const double cv = tenant_->service.cv;
  const double variance = (1 + cv * cv) / std::max(1.0, expected_requests);
  RandomStream stream(key_, interval, Purpose::cpu_noise);
  const double normal = boost::random::normal_distribution<>()(stream);
  const double root = std::max(0.0, 1 - variance / 9 + normal * std::sqrt(variance) / 3);
  return root * root * root;
}

Fluid::Fate Fluid::serve(const Step& step, double& backlog) const {
  const Service& service = tenant_->service;
  const double rate = pod_rate_ * step.speed;
  const double can_serve = rate * step.length_s;
  const double work = step.offered + backlog;
  const double served = std::min(work, can_serve);
  SteadyLoad::Outcome outcome = steady_->at(step.offered / can_serve, step.pods_of_tenant);
  if (const double speed = step.speed * step.pace; std::abs(speed - 1) > 0.02) {
    // Latency has a nearly exponential tail, so P(T / speed > t) = P(T > t) ^ speed.
    // Single precision is ample for that, and several times as fast.
    outcome.missed =
        std::pow(std::max(static_cast<float>(outcome.missed), 1e-6F), static_cast<float>(speed));
    outcome.mean_latency_s /= speed;
  }
  if (work > can_serve || backlog > 0) {
    const auto share_slower = [&](Seconds limit_s) {
      return share_above(limit_s * rate - 1, backlog, step.offered - can_serve, service.queue);
    };
    const double overflow =
        step.offered > 0 ? std::max(0.0, work - served - service.queue) / step.offered : 0;
    const double lost = std::max(overflow, share_slower(service.timeout_s));
    const double missed = std::max(lost, share_slower(tenant_->slo.latency_s));
    backlog = std::min<double>(work - served, service.queue);
    outcome.lost = 1 - (1 - lost) * (1 - outcome.lost);
    outcome.missed = 1 - (1 - missed) * (1 - outcome.missed);
    outcome.mean_latency_s += backlog / rate;
  }
  return {served, step.offered *
                      RequestCounts{.offered = 1,
                                    .within = 1 - outcome.missed,
                                    .late = outcome.missed - outcome.lost,
                                    .lost = outcome.lost,
                                    .latency_sum_s = (1 - outcome.lost) * outcome.mean_latency_s}};
}

}  // namespace edgewise
