#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "studies/mdp/outputs.h"

namespace edgewise::mdp {
namespace {

// 0 ... last, or evenly spaced ones of them if a screen could not show all.
std::vector<int> map_ticks(int last) {
  constexpr int most_steps = 120;
  const int steps = std::min(last, most_steps);
  std::vector<int> ticks = {0};
  for (std::int64_t step = 1; step <= steps; ++step) {
    ticks.push_back(static_cast<int>(step * last / steps));
  }
  return ticks;
}

void fill_map(HeatMap& map, const PolicyTable& table, std::size_t tenant,
              const std::function<std::size_t(int x, int y)>& state_at) {
  for (const int y : map.y) {
    for (const int x : map.x) {
      double servers = 0;
      table.for_each_choice(state_at(x, y), [&](const Choice& choice) {
        servers += choice.probability * table.grid->shares(choice.allocation)[tenant];
      });
      map.values.push_back(servers);
    }
  }
  if (const auto [least, most] = std::ranges::minmax(map.values); least == most) {
    map.value_label += fmt::format(": always {:g}", most);
  }
}

HeatMap own_map(const PolicyTable& table) {
  const Grid& grid = *table.grid;
  const Tenant& tenant = grid.axes().front().tenant;
  HeatMap map{.title = tenant.name,
              .value_label = table.mixes.empty() ? "servers chosen" : "servers chosen, on average",
              .x_label = "requests waiting",
              .y_label = "servers on",
              .x = map_ticks(tenant.queue),
              .y = map_ticks(grid.servers())};
  fill_map(map, table, 0, [&](int waiting, int servers) { return grid.state(servers, waiting); });
  return map;
}

int usual_allocation(const Grid& grid, const Figures& figures) {
  int nearest = 0;
  double least = std::numeric_limits<double>::infinity();
  for (int allocation = 0; allocation < grid.allocations(); ++allocation) {
    double distance = 0;
    for (std::size_t i = 0; i < grid.tenants(); ++i) {
      distance += std::pow(grid.shares(allocation)[i] - figures.tenants[i].mean_servers, 2);
    }
    if (distance < least) {
      least = distance;
      nearest = allocation;
    }
  }
  return nearest;
}

HeatMap joint_map(const PolicyTable& table, std::size_t tenant, int allocation) {
  const Grid& grid = *table.grid;
  const Axis& own = grid.axes()[tenant];
  const Axis& other = grid.axes()[tenant == 0 ? 1 : 0];
  HeatMap map{.title = own.tenant.name,
              .value_label = fmt::format("servers chosen, with {} on",
                                         fmt::join(grid.shares(allocation), " + ")),
              .x_label = "requests waiting",
              .y_label = fmt::format("waiting at {}", other.tenant.name),
              .x = map_ticks(own.tenant.queue),
              .y = map_ticks(other.tenant.queue)};
  fill_map(map, table, tenant,
           [&](int x, int y) { return grid.state(allocation, x * own.stride + y * other.stride); });
  return map;
}

}  // namespace

std::vector<HeatMap> policy_maps(const Outcome& outcome, std::size_t most) {
  const std::vector<PolicyTable>& tables = outcome.proposal.policy->tables;
  const Grid& first = *tables.front().grid;
  std::vector<HeatMap> maps;
  for (std::size_t i = 0; i < std::min(outcome.figures->tenants.size(), most); ++i) {
    maps.push_back(first.tenants() > 1
                       ? joint_map(tables.front(), i, usual_allocation(first, *outcome.figures))
                       : own_map(tables[i]));
  }
  return maps;
}

}  // namespace edgewise::mdp
