#include <gmock/gmock.h>
#include <hwy/targets.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <set>

#include "packing/placement/rebalance.h"
#include "packing/placement/soft_peak.h"
#include "packing/placement/study.h"
#include "packing/placement/tdacp.h"
#include "packing/random.h"
#include "packing/vector/bin_search.h"

namespace edgewise::packing {
namespace {

using testing::ElementsAre;

using Percentages = std::vector<std::vector<float>>;

Resource in_percent(const Percentages& rows) {
  Resource resource{.usage = {.interval_s = hour_s, .samples = rows.front().size()},
                    .capacity = 100};
  for (const std::vector<float>& row : rows) {
    resource.usage.names.emplace_back();
    resource.usage.values.insert(resource.usage.values.end(), row.begin(), row.end());
  }
  return resource;
}

Loads loads_of(const Percentages& rows) {
  return SplitLoads(std::vector{in_percent(rows)}, rows.front().size()).fitted;
}

Percentages random_rows(std::size_t count, std::size_t samples, std::size_t most,
                        std::uint64_t seed) {
  Random random(seed);
  Percentages rows(count, std::vector<float>(samples));
  for (std::vector<float>& row : rows) {
    std::ranges::generate(row, [&] { return static_cast<float>(random_below(most + 1, random)); });
  }
  return rows;
}

int any_below(int end) {
  return *rc::gen::resize(100, rc::gen::inRange(0, end));
}

TEST(Loads, AGapTakesItsHigherSideButNothingFromTheFuture) {
  const float gap = std::nanf("");
  const SplitLoads loads(
      std::vector{in_percent({{gap, 25, gap, 50, gap, gap, 75}, {0, 0, 0, 0, 0, gap, 0}})}, 5);
  EXPECT_THAT(std::vector(loads.fitted.of(0, 0).begin(), loads.fitted.of(0, 0).end()),
              ElementsAre(0.25, 0.25, 0.5, 0.5, 0.5));
  EXPECT_THAT(loads.held_out_times, ElementsAre(6 * hour_s));
}

TEST(Overload, CountsAnIntervalOnceWhicheverResourcesAreShort) {
  const std::vector resources{in_percent({{60, 60, 50, 10}, {60, 60, 50, 10}, {0, 0, 0, 0}}),
                              in_percent({{60, 10, 50, 60}, {60, 10, 50, 60}, {0, 0, 0, 0}})};
  EXPECT_EQ(overload(SplitLoads(resources, 4).fitted, {0, 0, 7}), 3.0 / 8);
}

TEST(Tdacp, MergesOnlyPairsUnderTheThreshold) {
  // The correlation is 0, and the peaks alone would not fit together.
  const Loads loads = loads_of({{60, 30, 0, 30}, {30, 60, 30, 0}});
  EXPECT_THAT(place_by_correlation(loads, 0, {}), ElementsAre(0, 0));
  EXPECT_THAT(place_by_correlation(loads, -0.1, {}), ElementsAre(0, 1));
}

TEST(Methods, FindTheTightFitOfSteadyAndOpposedWorkloads) {
  for (const std::string_view name : placement_method_names()) {
    Percentages steady;
    for (const float size : {70, 60, 50, 50, 40, 30, 0}) {
      steady.emplace_back(6, size);
    }
    const PlacementOptions options{.method = placement_method_named(name)};
    EXPECT_EQ(count_servers(place(loads_of(steady), options).placement), 3) << name;
    const Loads opposed = loads_of({{80, 10, 80, 10, 80, 10}, {10, 80, 10, 80, 10, 80}});
    EXPECT_EQ(count_servers(place(opposed, options).placement), name.starts_with('p') ? 2 : 1)
        << name;
  }
}

RC_GTEST_PROP(Methods, KeepRivalsApartAndNeverOverloadTheFittedWindow, ()) {
  const Percentages rows =
      random_rows(4 + any_below(8), 1 + any_below(20), any_below(101), any_below(1000));
  PlacementOptions options{.method = static_cast<PlacementMethod>(any_below(5)), .overload = 0};
  options.apart.separate(std::vector<std::size_t>{0, 1, 2});
  options.apart.separate(std::vector<std::size_t>{3, 1});
  const Loads loads = loads_of(rows);
  const Placement placement = place(loads, options).placement;
  RC_ASSERT(std::set({placement[0], placement[1], placement[2]}).size() == 3U);
  RC_ASSERT(placement[3] != placement[1]);
  if (options.method != PlacementMethod::p95) {
    for (std::size_t sample = 0; sample < rows.front().size(); ++sample) {
      std::map<int, float> load;
      for (std::size_t workload = 0; workload < rows.size(); ++workload) {
        RC_ASSERT((load[placement[workload]] += rows[workload][sample]) <= 100);
      }
    }
    RC_ASSERT(count_servers(placement) >= fewest_servers(loads));
  }
}

TEST(Balance, PredictsEachChangeOfCostOnEveryInstructionSet) {
  const Loads loads = loads_of(random_rows(8, 37, 30, 1));
  const Apart none;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const RiskFactors factors(loads, 2);
    Balance balance(factors, none, 2);
    for (std::size_t workload = 0; workload < loads.size(); ++workload) {
      balance.move(workload, static_cast<int>(workload % 2));
    }
    double expected = balance.cost() + balance.cost_of_swap(0, 1);
    balance.swap(0, 1);
    EXPECT_NEAR(balance.cost(), expected, 1e-3 * expected) << hwy::TargetName(target);
    expected = balance.cost() + balance.cost_of_move(2, 1);
    balance.move(2, 1);
    EXPECT_NEAR(balance.cost(), expected, 1e-3 * expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(SoftPeak, BalancesOnFarTooFewServers) {
  const Placement placement = place_by_soft_peak(loads_of(Percentages(200, {90, 90})), 2, {}, 1);
  EXPECT_EQ(std::ranges::count(placement, 0), 100);
}

TEST(SoftPeak, KeepsItsPromiseOnUsageThatItHasNotSeen) {
  const SplitLoads loads(std::vector{in_percent(random_rows(120, 192, 30, 2))}, 96);
  const Trial loose = try_method(loads, {.overload = 0.05});
  const Trial strict = try_method(loads, {.overload = 0.005});
  const Trial tight = try_method(loads, {.method = PlacementMethod::best_fit});
  EXPECT_LE(loose.overload.held_out, 0.05);
  EXPECT_LE(strict.overload.held_out, 0.005);
  EXPECT_LT(loose.servers, strict.servers);
  EXPECT_GT(tight.overload.held_out, 0.005);
}

TEST(Rebalance, EmptiesAsManyServersAsTheMovesAllow) {
  const Loads loads = loads_of(Percentages(6, {30, 30, 30}));
  const Placement start{10, 11, 12, 13, 14, 15};
  for (const auto& [moves, servers] : {std::pair{0, 6}, {1, 5}, {3, 3}, {4, 2}, {6, 2}}) {
    const Placement placement = rebalance(loads, start, {}, {.servers = 2, .most_moves = moves});
    EXPECT_EQ(count_servers(placement), servers);
    EXPECT_EQ(count_moves(start, placement), 6 - servers);
    EXPECT_EQ(overload(loads, placement), 0);
  }
}

TEST(Rebalance, SwapsWhereNoSingleMoveHelps) {
  const Loads loads = loads_of({{51}, {50}, {50}, {49}});
  EXPECT_EQ(overload(loads, rebalance(loads, {0, 0, 1, 1}, {}, {.servers = 2, .most_moves = 2})),
            0);
}

TEST(Rebalance, SpreadsAServerThatIsFarPastFull) {
  const Loads loads = loads_of(Percentages(80, {45, 45}));
  EXPECT_EQ(
      overload(loads, rebalance(loads, Placement(80, 0), {}, {.servers = 40, .most_moves = 78})),
      0);
}

RC_GTEST_PROP(Rebalance, StaysWithinItsMovesAndPlacesNewWorkloads, ()) {
  const Loads loads = loads_of(random_rows(10, 4, 50, any_below(1000)));
  Placement start{3, 3};
  while (start.size() < loads.size()) {
    start.push_back(any_below(7) - 1);
  }
  Apart apart;
  apart.separate(std::vector<std::size_t>{0, 1});
  const Rebalancing options{.servers = 1 + any_below(6), .most_moves = any_below(8)};
  const Placement placement = rebalance(loads, start, apart, options);
  RC_ASSERT(count_moves(start, placement) <= options.most_moves);
  RC_ASSERT(std::ranges::min(placement) >= 0);
  RC_ASSERT(placement[0] != placement[1] || options.most_moves == 0);
}

// Over all subsets of the items.
int fewest_bins_by_brute_force(const VectorInstance& instance) {
  std::vector<int> fewest(1U << instance.items(), 100);
  std::vector<bool> fits(fewest.size());
  fewest[0] = 0;
  for (std::size_t set = 1; set < fewest.size(); ++set) {
    std::vector<std::int64_t> load(instance.dimensions());
    for (std::size_t at = 0; at < instance.sizes.size(); ++at) {
      load[at % load.size()] += (set >> (at / load.size()) & 1U) != 0 ? instance.sizes[at] : 0;
    }
    fits[set] = instance.holds(load);
    for (std::size_t bin = set; bin > 0; bin = (bin - 1) & set) {
      fewest[set] = fits[bin] ? std::min(fewest[set], fewest[set ^ bin] + 1) : fewest[set];
    }
  }
  return fewest.back();
}

RC_GTEST_PROP(BinSearch, FindsTheOptimumOfSmallInstances, ()) {
  VectorInstance instance{.capacities = {20, 24}};
  for (int count = 2 * (1 + any_below(8)); count > 0; --count) {
    instance.sizes.push_back(any_below(16) - 1);
  }
  const int optimum = fewest_bins_by_brute_force(instance);
  const Placement packing =
      search_fewer_bins(instance, pack_greedily(instance), optimum, 50'000, 1);
  RC_ASSERT(fewest_bins(instance) <= optimum);
  RC_ASSERT(count_servers(packing) == optimum);
  std::map<std::pair<int, std::size_t>, std::int64_t> loads;
  for (std::size_t at = 0; at < instance.sizes.size(); ++at) {
    loads[{packing[at / 2], at % 2}] += instance.sizes[at];
  }
  for (const auto& [place, load] : loads) {
    RC_ASSERT(load <= instance.capacities[place.second]);
  }
}

}  // namespace
}  // namespace edgewise::packing
