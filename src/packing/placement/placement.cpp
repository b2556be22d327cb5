#include "packing/placement/placement.h"

#include <algorithm>
#include <numeric>

#include "packing/placement/kernels.h"

namespace edgewise::packing {

void Apart::separate(std::span<const std::size_t> workloads) {
  largest_group_ = std::max(largest_group_, static_cast<int>(workloads.size()));
  for (const std::size_t workload : workloads) {
    conflicts_.resize(std::max(conflicts_.size(), workload + 1));
    std::ranges::remove_copy(workloads, std::back_inserter(conflicts_[workload]), workload);
  }
}

std::span<const std::size_t> Apart::conflicts_of(std::size_t workload) const {
  return workload < conflicts_.size() ? conflicts_[workload] : std::span<const std::size_t>();
}

bool Apart::allows(std::size_t workload, int server, const Placement& placement,
                   std::size_t leaving) const {
  return std::ranges::none_of(conflicts_of(workload), [&](std::size_t other) {
    return placement[other] == server && other != leaving;
  });
}

std::optional<std::pair<std::size_t, std::size_t>> Apart::broken_pair(
    const Placement& placement) const {
  for (std::size_t workload = 0; workload < conflicts_.size(); ++workload) {
    for (const std::size_t other : conflicts_[workload]) {
      if (placement[other] == placement[workload]) {
        return std::pair(workload, other);
      }
    }
  }
  return std::nullopt;
}

std::vector<int> servers_in(const Placement& placement) {
  std::vector<int> servers = placement;
  std::erase(servers, unplaced);
  std::ranges::sort(servers);
  servers.erase(std::ranges::unique(servers).begin(), servers.end());
  return servers;
}

int count_servers(const Placement& placement) {
  return static_cast<int>(servers_in(placement).size());
}

Placement without_holes(Placement placement) {
  const std::vector<int> servers = servers_in(placement);
  for (int& server : placement) {
    if (server != unplaced) {
      server = static_cast<int>(std::ranges::lower_bound(servers, server) - servers.begin());
    }
  }
  return placement;
}

Loads server_loads(const Loads& loads, const Placement& placement) {
  const Placement row_of = without_holes(placement);
  Loads servers = loads.zeros(std::ranges::max(row_of) + 1);
  for (std::size_t workload = 0; workload < loads.size(); ++workload) {
    if (row_of[workload] != unplaced) {
      add_row_to(servers[row_of[workload]], loads[workload]);
    }
  }
  return servers;
}

double overload_of(const Loads& servers, std::size_t server) {
  std::size_t overloaded = 0;
  for (std::size_t sample = 0; sample < servers.samples(); ++sample) {
    float load = 0;
    for (std::size_t resource = 0; resource < servers.resources(); ++resource) {
      load = std::max(load, servers.of(server, resource)[sample]);
    }
    overloaded += load > full_load ? 1 : 0;
  }
  return static_cast<double>(overloaded) / static_cast<double>(servers.samples());
}

double overload(const Loads& loads, const Placement& placement) {
  const Loads servers = server_loads(loads, placement);
  double sum = 0;
  for (std::size_t server = 0; server < servers.size(); ++server) {
    sum += overload_of(servers, server);
  }
  return sum / static_cast<double>(std::max<std::size_t>(servers.size(), 1));
}

std::vector<std::size_t> largest_first(std::span<const float> keys) {
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t at) { return keys[at]; });
  return order;
}

}  // namespace edgewise::packing
