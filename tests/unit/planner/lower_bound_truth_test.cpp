// The lower bound on seeded random sites, beside brute force and beside real replays.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <numeric>
#include <random>

#include "model/power.h"
#include "planner/evaluate/lower_bound.h"
#include "planner/replay/replay.h"
#include "planner/replay/score.h"
#include "policy/scale/hpa.h"
#include "support/sites.h"

namespace edgewise {
namespace {

constexpr std::size_t drawn_servers = 3;
constexpr Seconds drawn_step_s = 10 * minute_s;  // longer than any shutdown and boot
constexpr int most_drawn_cores = 4;              // of one tenant's work

struct DrawnSite {
  explicit DrawnSite(unsigned seed) : random(seed) {
    site.min_servers = any_of({1, 1, 2});
    for (Server& server : site.servers) {
      draw_server(server);
    }
    for (Tenant& tenant : site.tenants) {
      draw_tenant(tenant);
      std::vector<int>& steps = cores.emplace_back();
      std::vector<std::optional<double>> rates;
      for (int step = 0; step < 12; ++step) {
        steps.push_back(any_of({0, 0, 1, 1, 1, 2, 3, most_drawn_cores}));
        rates.emplace_back(steps.back() / tenant.service.cpu_per_request_s);
      }
      const History own = history_of_rates(rates, drawn_step_s);
      history.length_s = own.length_s;
      history.demand.push_back(own.demand[0]);
    }
  }

  template <typename Value>
  Value any_of(std::initializer_list<Value> values) {
    return values.begin()[random() % values.size()];
  }

  void draw_server(Server& server) {
    server.group = any_of({"edge", "edge", "other"});
    server.capacity.cpu = any_of({2000, 4000});
    server.capacity.memory = any_of<Bytes>({6, 8, 12}) << 30;
    server.overhead.cpu = any_of({0, 300});
    server.speed = any_of({1, 1, 2});
    server.power = {.idle = any_of({20.0, 50.0, 90.0}),
                    .peak = any_of({120.0, 200.0}),
                    .standby = any_of({0.0, 5.0})};
    server.power = any_of({false, false, true}) ? with_typical_curve(server.power) : server.power;
    server.boot_s = any_of({15, 120, 300});
    server.shutdown_s = any_of({0, 60, 120});
    server.keep_on = any_of({false, false, false, false, false, true});
  }

  void draw_tenant(Tenant& tenant) {
    tenant.pod.memory = any_of<Bytes>({1, 3, 4}) << 30;
    tenant.pod.cpu_limit.reset();
    tenant.pod.min_cpu_request = any_of({100, 1000});
    tenant.spread = any_of({1, 1, 2});
    tenant.min_replicas = std::max(tenant.spread, any_of({1, 2}));
    tenant.service.timeout_s = any_of({1, 5});
    tenant.slo.loss = any_of({0.0, 0.1, 0.2});
    tenant.slo.within = 1 - tenant.slo.loss - any_of({0.0, 0.05});
    if (any_of({false, false, false, true})) {
      tenant.server_groups = {"edge"};
    }
  }

  std::mt19937 random;
  Site site = test_site(drawn_servers, {test_tenant("shop"), test_tenant("batch")});
  History history;
  std::vector<std::vector<int>> cores;  // of each tenant's work, in each step
};

// Tries every placement of up to two pods of each tenant on each server, every set of servers in
// each step, and every way to lose whole cores of work. It shares no code with the bound.
class BruteForce {
 public:
  explicit BruteForce(const DrawnSite& drawn) : drawn_(&drawn) {
    const std::vector<Placement> seconds = placements_of(drawn.site.tenants[1]);
    for (const Placement& first : placements_of(drawn.site.tenants[0])) {
      for (const Placement& second : seconds) {
        try_placements(first, second);
      }
    }
  }

  // It is `never` if the SLOs cannot be met.
  double least_joules() const {
    Reached reached;
    for (unsigned on = 0; on < 1U << drawn_servers; ++on) {
      reached[{on, may_lose(0), may_lose(1)}] = 0;
    }
    for (std::size_t step = 0; step < drawn_->cores[0].size(); ++step) {
      reached = after_work(after_switching(reached), step);
    }
    double least = never;
    for (const auto& [state, joules] : reached) {
      least = std::min(least, joules);
    }
    return least;
  }

 private:
  struct Placement {
    std::array<int, drawn_servers> pods{};
    std::array<int, drawn_servers> busy{};  // pods, each on a core
    int work = 0;
  };
  // The servers that are on, and two amounts of work: that is done, or that may still be lost.
  using State = std::tuple<unsigned, int, int>;
  using Reached = std::map<State, double>;

  static void keep_least(Reached& reached, const State& state, double value) {
    double& least = reached.try_emplace(state, value).first->second;
    least = std::min(least, value);
  }

  int may_lose(std::size_t tenant) const {
    const std::vector<int>& cores = drawn_->cores[tenant];
    return static_cast<int>(drawn_->site.tenants[tenant].slo.loss *
                            std::accumulate(cores.begin(), cores.end(), 0));
  }

  std::vector<Placement> placements_of(const Tenant& tenant) const {
    std::vector<Placement> all(1);
    for (std::size_t index = 0; index < drawn_servers; ++index) {
      const Server& server = drawn_->site.servers[index];
      if (!tenant.server_groups.empty() && server.group != "edge") {
        continue;
      }
      for (const Placement& before : std::vector(all)) {
        for (const auto& [pods, busy] : {std::pair(1, 0), {1, 1}, {2, 0}, {2, 1}, {2, 2}}) {
          Placement& more = all.emplace_back(before);
          more.pods[index] = pods;
          more.busy[index] = busy;
          more.work += busy * static_cast<int>(server.speed);
        }
      }
    }
    std::erase_if(all, [&](const Placement& one) {
      return std::accumulate(one.pods.begin(), one.pods.end(), 0) < tenant.min_replicas ||
             std::ssize(one.pods) - std::ranges::count(one.pods, 0) < tenant.spread ||
             one.work > most_drawn_cores + 1;
    });
    return all;
  }

  void try_placements(const Placement& first, const Placement& second) {
    const Site& site = drawn_->site;
    const PodSize& first_pod = site.tenants[0].pod;
    const PodSize& second_pod = site.tenants[1].pod;
    unsigned on = 0;
    Watts watts = 0;
    for (std::size_t index = 0; index < drawn_servers; ++index) {
      const Server& server = site.servers[index];
      const int firsts = first.pods[index];
      const int seconds = second.pods[index];
      const int busy = first.busy[index] + second.busy[index];
      if (firsts * first_pod.memory + seconds * second_pod.memory > server.capacity.memory ||
          firsts * *first_pod.min_cpu_request + seconds * *second_pod.min_cpu_request >
              server.capacity.cpu ||
          busy > to_cores(server.capacity.cpu)) {
        return;
      }
      const bool is_on = firsts + seconds > 0 || server.keep_on;
      on |= is_on ? 1U << index : 0;
      watts +=
          is_on ? watts_at(server, to_cores(server.overhead.cpu) + busy) : server.power.standby;
    }
    keep_least(watts_, {on, first.work, second.work}, watts);
  }

  // What it costs above standby to have these servers on with no pod.
  Watts idle_watts(unsigned servers) const {
    Watts watts = 0;
    for (std::size_t index = 0; index < drawn_servers; ++index) {
      const Server& server = drawn_->site.servers[index];
      const Watts idle = watts_at(server, to_cores(server.overhead.cpu)) - server.power.standby;
      watts += (servers >> index & 1U) * idle;
    }
    return watts;
  }

  Reached after_switching(Reached reached) const {
    for (unsigned index = 0; index < drawn_servers; ++index) {
      const Server& server = drawn_->site.servers[index];
      const double boot = (server.power.peak - server.power.standby) * *server.boot_s;
      const double shutdown = idle_watts(1U << index) * server.shutdown_s;
      for (const auto& [state, joules] : Reached(reached)) {
        const auto [on, first, second] = state;
        keep_least(reached, {on ^ 1U << index, first, second},
                   joules + ((on >> index & 1U) != 0 ? shutdown : boot));
      }
    }
    return reached;
  }

  Reached after_work(const Reached& reached, std::size_t step) const {
    Reached losing;  // the watts with these servers on and so much work lost
    for (const auto& [doing, watts] : watts_) {
      const auto [used, first, second] = doing;
      for (unsigned on = used; on < 1U << drawn_servers; on = (on + 1) | used) {
        if (std::popcount(on) >= drawn_->site.min_servers) {
          keep_least(losing,
                     {on, std::max(0, drawn_->cores[0][step] - first),
                      std::max(0, drawn_->cores[1][step] - second)},
                     watts + idle_watts(on ^ used));
        }
      }
    }
    Reached next;
    for (const auto& [state, joules] : reached) {
      const auto [on, first, second] = state;
      for (auto way = losing.lower_bound({on, 0, 0}); way != losing.lower_bound({on + 1, 0, 0});
           ++way) {
        const auto [same, first_lost, second_lost] = way->first;
        if (first_lost <= first && second_lost <= second) {
          keep_least(next, {on, first - first_lost, second - second_lost},
                     joules + way->second * drawn_step_s);
        }
      }
    }
    return next;
  }

  const DrawnSite* drawn_;
  Reached watts_;  // the least for doing that work on just those servers
};

TEST(LowerBoundTruth, IsNeverAboveBruteForceAndMostlyCloseToIt) {
  std::vector<double> ratios;
  for (unsigned seed = 1; seed <= 150; ++seed) {
    const DrawnSite drawn(seed);
    const double optimum = BruteForce(drawn).least_joules() / joules_per_kwh;
    if (optimum != never) {
      const Window window = all_of_history(drawn.history);
      ratios.push_back(lower_bound_kwh(drawn.site, drawn.history, window, 0) / optimum);
      EXPECT_LE(ratios.back(), 1 + 1e-9) << "seed " << seed;
    }
  }
  ASSERT_GT(ratios.size(), 80);
  std::ranges::sort(ratios);
  EXPECT_GT(ratios[ratios.size() / 2], 0.85);
}

// Each SLO is then set to just what the replay achieved, which gives the highest bound that it has
// to stay above.
TEST(LowerBoundTruth, IsNeverAboveAReplayThatSwitchesServersEagerly) {
  int switching = 0;
  for (unsigned seed = 1; seed <= 60; ++seed) {
    DrawnSite drawn(seed);
    Site& site = drawn.site;
    for (Tenant& tenant : site.tenants) {
      tenant.pod.memory /= 2;
      tenant.pod.cpu_request = 500;
      tenant.pod.min_cpu_request = 500;
      tenant.server_groups.clear();
      tenant.max_replicas = 5;
      tenant.service.concurrency = drawn.any_of({1, 4, 50});
      tenant.service.cv = drawn.any_of({0.0, 0.5, 2.0});
      tenant.service.idle_cpu = drawn.any_of({0, 50});
      tenant.slo.latency_s = drawn.any_of({0.5, 5.0, 90.0});
      tenant.service.timeout_s = 2 * tenant.slo.latency_s;
    }
    const Choice hpa{"hpa", hpa_settings(drawn.any_of({100, 160}), 1, std::nullopt)};
    Policy policy = policy_with_scalers(site, {hpa, hpa});
    policy.power = {"reactive", {{"headroom_servers", 0}, {"delay_s", 30}, {"thrift", "per-core"}}};
    const Window window{.start = drawn_step_s, .end = drawn.history.length_s};
    const Score score =
        score_of(site, replay(site, drawn.history, window, policy, {.seed = seed}), window);
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      site.tenants[tenant].slo.within = score.tenants[tenant].within;
      site.tenants[tenant].slo.loss = score.tenants[tenant].loss;
    }
    EXPECT_LE(lower_bound_kwh(site, drawn.history, window), score.energy_kwh) << "seed " << seed;
    switching += score.power_cycles > 0 ? 1 : 0;
  }
  EXPECT_GT(switching, 20);
}

TEST(LowerBoundTruth, IsJustBelowEveryReplayOfASiteWithNothingToSave) {
  Site site = test_site(1);
  site.tenants[0].slo = {.latency_s = 5, .within = 1, .loss = 0};
  const History history = history_of_rates({2}, 600);
  const Window window = all_of_history(history);
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const Recording recording = replay(site, history, window, current_policy(site), {.seed = seed});
    const double above =
        score_of(site, recording, window).energy_kwh / lower_bound_kwh(site, history, window);
    EXPECT_TRUE(above > 1 && above < 1.03) << above;
  }
}

}  // namespace
}  // namespace edgewise
