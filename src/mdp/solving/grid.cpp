#include "mdp/solving/grid.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace edgewise::mdp {
namespace {

// Hoeffding: a sum of n draws, each within a range r, falls more than this times r sqrt(n) below
// its mean with probability under 1e-18. Likewise above.
constexpr double negligible_deviation = 4.6;

Axis make_axis(const Tenant& tenant, int servers) {
  Axis axis{.tenant = tenant,
            .arrivals = tenant.arrivals.capped(tenant.queue),
            .service = {Histogram()},
            .lost = tenant.arrivals.mean_excesses(tenant.queue)};
  std::ranges::reverse(axis.lost);
  const Histogram capacity = tenant.capacity.capped(tenant.queue);
  for (int count = 1; count <= servers; ++count) {
    axis.service.push_back(axis.service.back().plus(capacity, tenant.queue));
  }
  return axis;
}

double widest_service(const Tenant& tenant, int servers) {
  const double range = tenant.capacity.size() - 1;
  const double distribution =
      std::min<double>(servers, 2 * negligible_deviation * std::sqrt(servers));
  return 1 + std::min<double>(tenant.queue, range * distribution);
}

}  // namespace

Grid::Grid(std::span<const Tenant> tenants, int servers)
    : servers_(servers), inner_first_(tenants.size()) {
  for (const Tenant& tenant : tenants) {
    axes_.push_back(make_axis(tenant, servers));
  }
  std::iota(inner_first_.begin(), inner_first_.end(), 0);
  std::ranges::sort(inner_first_, {},
                    [&](std::size_t i) { return std::pair(-tenants[i].queue, i); });
  for (const std::size_t i : inner_first_) {
    axes_[i].stride = block_;
    block_ *= axes_[i].length();
  }
  list_allocations();
  link_allocations();
}

void Grid::list_allocations() {
  std::vector<int> counts(tenants());
  int used = 0;
  while (true) {
    shares_.insert(shares_.end(), counts.begin(), counts.end());
    std::size_t digit = tenants() - 1;
    while (used == servers_) {
      if (digit == 0) {
        return;
      }
      used -= std::exchange(counts[digit--], 0);
    }
    ++counts[digit];
    ++used;
  }
}

void Grid::link_allocations() {
  one_more_.assign(shares_.size(), none);
  one_fewer_.assign(shares_.size(), none);
  for (int allocation = 0; allocation < allocations(); ++allocation) {
    std::vector<int> counts(shares(allocation).begin(), shares(allocation).end());
    for (std::size_t i = 0; i < tenants(); ++i) {
      if (counts[i] > 0) {
        --counts[i];
        const int smaller = allocation_of(counts);
        ++counts[i];
        one_fewer_[allocation * tenants() + i] = smaller;
        one_more_[smaller * tenants() + i] = allocation;
      }
    }
  }
}

std::size_t Grid::cell_of(std::span<const int> queues) const {
  std::size_t cell = 0;
  for (std::size_t i = 0; i < tenants(); ++i) {
    cell += queues[i] * axes_[i].stride;
  }
  return cell;
}

int Grid::allocation_of(std::span<const int> wanted) const {
  if (tenants() == 1) {
    return wanted.front();
  }
  int low = 0;
  int high = allocations() - 1;
  while (low < high) {
    const int middle = std::midpoint(low, high);
    if (std::ranges::lexicographical_compare(shares(middle), wanted)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

SharedGrid make_grid(std::span<const Tenant> tenants, int servers) {
  return std::make_shared<const Grid>(tenants, servers);
}

SharedGrid make_grid(const Tenant& tenant, int servers) {
  return make_grid(std::span(&tenant, 1), servers);
}

GridSize size_of(std::span<const Tenant> tenants, int servers) {
  constexpr double bytes_a_state = 48;        // up to five tables of values, and actions
  constexpr double bytes_a_cell = 96;         // costs, losses and scratch rows
  constexpr double bytes_an_allocation = 96;  // for each tenant: links, lists and a histogram
  constexpr double taps_besides = 12;         // the copies and the switching passes cost as much
  double block = 1;
  double allocations = 1;
  double taps = 0;
  double service_bytes = 0;
  double count = 0;
  for (const Tenant& tenant : tenants) {
    ++count;
    block *= tenant.queue + 1.0;
    allocations *= (servers + count) / count;
    const double service = widest_service(tenant, servers);
    taps += std::min(tenant.arrivals.size(), tenant.queue + 1) + service / 2 + taps_besides;
    service_bytes += service * useful_servers(tenant, servers) * sizeof(double);
  }
  const double states = block * allocations;
  return {.states = states,
          .bytes = states * bytes_a_state + block * bytes_a_cell +
                   allocations * count * bytes_an_allocation + service_bytes,
          .sweep_work = states * taps};
}

GridSize size_of(const Tenant& tenant, int servers) {
  return size_of(std::span(&tenant, 1), servers);
}

GridSize size_of(const Grid& grid) {
  std::vector<Tenant> tenants;
  tenants.reserve(grid.tenants());
  for (const Axis& axis : grid.axes()) {
    tenants.push_back(axis.tenant);
  }
  return size_of(tenants, grid.servers());
}

int useful_servers(const Tenant& tenant, int servers) {
  const Histogram& capacity = tenant.capacity;
  if (capacity.last() == 0) {
    return 0;
  }
  // The root of n mean - deviation range sqrt(n) = queue.
  const double mean = capacity.mean();
  const double half = negligible_deviation * (capacity.size() - 1) / (2 * mean);
  double enough = std::pow(half + std::sqrt(half * half + tenant.queue / mean), 2);
  if (capacity.first() > 0) {
    enough = std::min(enough, static_cast<double>(tenant.queue) / capacity.first());
  }
  return static_cast<int>(std::min<double>(servers, std::ceil(enough)));
}

}  // namespace edgewise::mdp
