#include "planner/bound/relaxation.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/power.h"
#include "model/scheduling/site_fit.h"
#include "planner/bound/power_floor.h"

namespace edgewise {
namespace {

// What each server is charged. A server's time on is rounded up to whole minutes at both of its
// ends, so two minutes of idle power are taken off its boot and shutdown. If those cost less than
// that, its idle power is lowered until they do not.
struct ServerCharges {
  std::vector<Watts> true_idle;
  std::vector<Watts> idle;
  std::vector<double> cycle_joules;
  double edge_joules = 0;
};

ServerCharges charges_of(const Site& site) {
  ServerCharges charges;
  for (const Server& server : site.servers) {
    const Watts true_idle = power_floor_of(server).idle;
    charges.true_idle.push_back(true_idle);
    if (!server.may_go_off()) {
      charges.idle.push_back(true_idle);
      charges.cycle_joules.push_back(0);
      continue;
    }
    const double boot = (boot_watts(server) - server.power.standby) * *server.boot_s;
    const double shutdown = true_idle * server.shutdown_s;
    const Watts idle = std::min(true_idle, (boot + shutdown) / (2 * minute_s));
    const double cycle = std::max(0.0, boot + shutdown - 2 * minute_s * idle);
    charges.idle.push_back(idle);
    charges.cycle_joules.push_back(cycle);
    // Its first time on in the window has no boot to pay for the rounding, and its last no
    // shutdown.
    charges.edge_joules +=
        std::max(0.0, minute_s * idle - shutdown) + std::max(0.0, cycle + minute_s * idle - boot);
  }
  return charges;
}

// At speed 1. A server that no tenant may use has none.
std::vector<PowerFloor::Segment> segments_for_work(const Site& site, const Server& server) {
  const auto is_open = [&](const Tenant& tenant) { return is_open_to(tenant, server); };
  if (std::ranges::none_of(site.tenants, is_open)) {
    return {};
  }
  std::vector<PowerFloor::Segment> segments = power_floor_of(server).segments;
  for (auto& [cores, per_core] : segments) {
    cores *= server.speed;
    per_core /= server.speed;
  }
  return segments;
}

struct CoreTiers {
  std::vector<Watts> per_core;             // rising
  std::vector<std::vector<double>> cores;  // of each server, in that tier and the cheaper ones
};

// Each segment of a curve is rounded down to one of a few tiers.
CoreTiers core_tiers_of(const Site& site) {
  constexpr std::size_t most_tiers = 8;
  std::vector<std::vector<PowerFloor::Segment>> segments;
  std::set<Watts> distinct;
  for (const Server& server : site.servers) {
    for (const auto& segment : segments.emplace_back(segments_for_work(site, server))) {
      distinct.insert(segment.per_core);
    }
  }
  const std::vector<Watts> slopes(distinct.begin(), distinct.end());
  const std::size_t count = std::min(slopes.size(), most_tiers);
  CoreTiers tiers;
  for (std::size_t tier = 0; tier < count; ++tier) {
    const Watts next = tier + 1 < count ? slopes[(tier + 1) * slopes.size() / count] : never;
    tiers.per_core.push_back(slopes[tier * slopes.size() / count]);
    std::vector<double>& cores = tiers.cores.emplace_back(site.servers.size());
    for (std::size_t server = 0; server < site.servers.size(); ++server) {
      for (const auto& segment : segments[server]) {
        cores[server] += segment.per_core < next ? segment.cores : 0;
      }
    }
  }
  return tiers;
}

// Once every server that could help is on, no more is asked. So a site that is too small still has
// a bound, and pods that may wait when their servers are full do not raise it.
std::vector<double> unlimited_when_all_are_on(std::vector<double> by_state) {
  constexpr double rounding = 1e-9;
  const double all = by_state.back() * (1 - rounding);
  std::ranges::replace_if(by_state, [&](double amount) { return amount >= all; }, never);
  return by_state;
}

bool ever_binds(const Relaxation::Limit& limit, const std::vector<Watts>& idle) {
  if (limit.need.by_minute.empty()) {
    return false;
  }
  const double most = std::ranges::max(limit.need.by_minute);
  for (std::size_t state = 0; state < idle.size(); ++state) {
    if (idle[state] != never && limit.capacity[state] < most) {
      return true;
    }
  }
  return false;
}

}  // namespace

Relaxation::Relaxation(const Site& site, const History& history, const Window& window,
                       double deviations)
    : work(site, history, window, deviations) {
  const ServerCharges charges = charges_of(site);
  const CoreTiers core_tiers = core_tiers_of(site);
  std::vector<ServerNeed> needs = needs_of(site, history, window, work);

  std::vector<std::span<const double>> traits{charges.true_idle, charges.cycle_joules};
  traits.insert(traits.end(), core_tiers.cores.begin(), core_tiers.cores.end());
  for (const ServerNeed& need : needs) {
    traits.emplace_back(need.offered);
  }
  const ServerCounts counts(site, traits);

  const double days = std::ceil((window.end - window.start) / day_s);
  for (const ServerCounts::Kind& kind : counts.kinds()) {
    const auto cycle_of = [&](std::size_t server) { return charges.cycle_joules[server]; };
    kinds.push_back({kind, cycle_of(std::ranges::min(kind.servers, {}, cycle_of))});
    most_boots += static_cast<double>(kind.servers.size()) * site.max_power_cycles_per_day * days;
  }
  edge_joules = charges.edge_joules;

  for (std::size_t tier = 0; tier < core_tiers.per_core.size(); ++tier) {
    least_per_core = core_tiers.per_core.front();
    tiers.push_back(
        {core_tiers.per_core[tier] - least_per_core, counts.most(core_tiers.cores[tier])});
  }
  if (tiers.empty()) {
    tiers.push_back({0, counts.most(std::vector<double>(site.servers.size()))});
  }
  tiers.back().cores = unlimited_when_all_are_on(tiers.back().cores);

  idle = counts.least(charges.idle);
  std::vector<Watts> true_idle = counts.least(charges.true_idle);
  for (ServerNeed& need : needs) {
    std::vector<double> capacity = unlimited_when_all_are_on(counts.most(need.offered));
    for (std::size_t state = 0; state < idle.size(); ++state) {
      if (capacity[state] < need.least) {
        idle[state] = true_idle[state] = never;
      }
    }
    limits.push_back({std::move(need), std::move(capacity)});
  }
  std::erase_if(limits, [&](const Limit& limit) { return !ever_binds(limit, idle); });
  least_idle = std::ranges::min(true_idle);
}

}  // namespace edgewise
