#include "mdp/solving/backup.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <numeric>

namespace edgewise::mdp {
namespace {

constexpr double least_threaded_work = 4e6;
constexpr std::size_t tile_values = 32768;  // of all allocations together, to stay in the cache
constexpr std::size_t least_tile_cells = 256;

template <typename Work>
void for_each_index(std::size_t count, const Work& work, bool in_parallel) {
  if (in_parallel) {
    tbb::parallel_for(std::size_t{0}, count, work);
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    work(index);
  }
}

// Row j of `padded` becomes row j + offset of `rows`, or the nearest that there is.
void copy_clamped(const double* rows, const Axis& axis, int offset, int count, double* padded) {
  const std::size_t width = axis.stride;
  const auto repeat = [&](const double* row, int from, int to) {
    if (width == 1) {
      std::fill(padded + from, padded + to, *row);
      return;
    }
    for (int j = from; j < to; ++j) {
      std::copy_n(row, width, padded + j * width);
    }
  };
  const int begin = std::clamp(-offset, 0, count);
  const int end = std::clamp(axis.length() - offset, begin, count);
  repeat(rows, 0, begin);
  std::copy_n(rows + std::max(offset, 0) * width, (end - begin) * width, padded + begin * width);
  repeat(rows + axis.tenant.queue * width, end, count);
}

// out[m] = E in[(min(M, m + arrivals) - service)+] along one axis of a block; `in` may be `out`.
void expect_along(const Axis& axis, const Histogram& service, const double* in,
                  std::span<double> out) {
  thread_local std::vector<double> padded;
  const auto stride = static_cast<std::ptrdiff_t>(axis.stride);
  const std::size_t slab = axis.length() * axis.stride;
  const std::size_t padding = std::max(service.size(), axis.arrivals.size()) * axis.stride;
  padded.resize(std::max(padded.size(), slab + padding));

  for (std::size_t start = 0; start < out.size(); start += slab) {
    const std::span<double> result = out.subspan(start, slab);
    copy_clamped(in + start, axis, -service.last(), axis.tenant.queue + service.size(),
                 padded.data());
    correlate(service.weights(), &padded[(service.size() - 1) * axis.stride], -stride, result);
    copy_clamped(result.data(), axis, axis.arrivals.first(),
                 axis.tenant.queue + axis.arrivals.size(), padded.data());
    correlate(axis.arrivals.weights(), padded.data(), stride, result);
  }
}

}  // namespace

Backup::Backup(const Grid& grid, double discount, double price)
    : grid_(&grid),
      discount_(discount),
      in_parallel_(size_of(grid).sweep_work >= least_threaded_work),
      cell_costs_(grid.block()),
      allocation_costs_(grid.allocations()) {
  for (std::size_t i = 0; i < grid.tenants(); ++i) {
    const Axis& axis = grid.axes()[i];
    const Costs& costs = axis.tenant.costs;
    for (std::size_t cell = 0; cell < grid.block(); ++cell) {
      const int waiting = axis.waiting_at(cell);
      cell_costs_[cell] += costs.waiting * waiting + costs.lost * axis.lost[waiting];
    }
    for (int allocation = 0; allocation < grid.allocations(); ++allocation) {
      allocation_costs_[allocation] += (costs.server + price) * grid.shares(allocation)[i];
    }
  }
}

void Backup::cost_to_go(const std::vector<double>& values, std::vector<double>& costs) const {
  const auto fill_block = [&](std::size_t index) {
    const int allocation = static_cast<int>(index);
    const std::size_t start = grid_->state(allocation, 0);
    const std::span<double> block(&costs[start], grid_->block());
    for (std::size_t i = 0; i < grid_->tenants(); ++i) {
      expect_along(grid_->axes()[i], grid_->service(allocation, i),
                   i == 0 ? &values[start] : block.data(), block);
    }
    scale_and_add(cell_costs_, allocation_costs_[allocation], discount_, block.data());
  };
  for_each_index(grid_->allocations(), fill_block, in_parallel_);
}

// Calls offer(allocation, neighbour, cost of switching to it) in an order that carries the best
// action to every allocation. Switching off first and on afterwards never leaves the grid, so
// the passes run in the opposite order.
template <typename Offer>
void Backup::offer_neighbours(Offer offer) const {
  const int allocations = grid_->allocations();
  for (int allocation = allocations - 1; allocation >= 0; --allocation) {
    for (std::size_t i = 0; i < grid_->tenants(); ++i) {
      if (const int larger = grid_->one_more(allocation, i); larger != Grid::none) {
        offer(allocation, larger, grid_->axes()[i].tenant.costs.switch_on);
      }
    }
  }
  for (int allocation = 0; allocation < allocations; ++allocation) {
    for (std::size_t i = 0; i < grid_->tenants(); ++i) {
      if (const int smaller = grid_->one_fewer(allocation, i); smaller != Grid::none) {
        offer(allocation, smaller, grid_->axes()[i].tenant.costs.switch_off);
      }
    }
  }
}

Bracket Backup::improve(std::vector<double>& costs, double shift, double share,
                        std::vector<double>& values) const {
  const int allocations = grid_->allocations();
  const std::size_t tile = std::max(tile_values / allocations, least_tile_cells);
  std::vector<Bracket> ranges((grid_->block() + tile - 1) / tile);
  const auto improve_tile = [&](std::size_t index) {
    const std::size_t first = index * tile;
    const auto row = [&](int allocation) {
      return std::span(&costs[grid_->state(allocation, first)],
                       std::min(tile, grid_->block() - first));
    };
    offer_neighbours([&](int allocation, int neighbour, double switching_cost) {
      keep_cheaper(row(neighbour), switching_cost, row(allocation).data());
    });
    for (int allocation = 0; allocation < allocations; ++allocation) {
      ranges[index].include(
          move_towards(row(allocation), shift, share, &values[grid_->state(allocation, first)]));
    }
  };
  for_each_index(ranges.size(), improve_tile, in_parallel_);

  Bracket range;
  for (const Bracket& part : ranges) {
    range.include(part);
  }
  return range;
}

std::vector<int> Backup::best_actions(std::vector<double> costs, double margin) const {
  std::vector<int> actions(costs.size());
  const std::size_t block = grid_->block();
  for (int allocation = 0; allocation < grid_->allocations(); ++allocation) {
    const auto shares = grid_->shares(allocation);
    const double penalty = margin * std::reduce(shares.begin(), shares.end());
    for (std::size_t cell = 0; cell < block; ++cell) {
      costs[grid_->state(allocation, cell)] += penalty;
      actions[grid_->state(allocation, cell)] = allocation;
    }
  }
  offer_neighbours([&](int allocation, int neighbour, double switching_cost) {
    for (std::size_t cell = 0; cell < block; ++cell) {
      const std::size_t here = grid_->state(allocation, cell);
      const std::size_t there = grid_->state(neighbour, cell);
      if (costs[there] + switching_cost < costs[here]) {
        costs[here] = costs[there] + switching_cost;
        actions[here] = actions[there];
      }
    }
  });
  return actions;
}

}  // namespace edgewise::mdp
