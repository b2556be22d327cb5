#include "mdp/solving/flow.h"

#include <algorithm>

#include "mdp/solving/kernels.h"

namespace edgewise::mdp {

const Strip& Flow::advance(int allocation, std::span<const CellMass> cells,
                           std::optional<std::size_t> unserved) {
  fill_box(cells);
  for (const std::size_t tenant : grid_->inner_first()) {
    convolve(tenant, grid_->axes()[tenant].arrivals, true);
    if (tenant != unserved) {
      convolve(tenant, grid_->service(allocation, tenant), false);
    }
  }
  unfold_box();
  constexpr double work_a_cell = 40;  // of filling the box and reading the strip, one by one
  constexpr double work_a_call = 4000;
  work_ += work_a_call + work_a_cell * static_cast<double>(strip_.mass.size() + cells.size());
  return strip_;
}

void Flow::fill_box(std::span<const CellMass> cells) {
  const std::size_t tenants = grid_->tenants();
  queues_.resize(cells.size() * tenants);
  sides_.resize(tenants);
  std::size_t volume = 1;
  for (std::size_t tenant = 0; tenant < tenants; ++tenant) {
    const std::span queues(&queues_[tenant * cells.size()], cells.size());
    std::ranges::transform(cells, queues.begin(), [&](const CellMass& entry) {
      return grid_->axes()[tenant].waiting_at(entry.cell);
    });
    const auto [shortest, longest] = std::ranges::minmax(queues);
    sides_[tenant] = {shortest, longest - shortest + 1};
    volume *= sides_[tenant].size;
  }
  box_.assign(volume, 0);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    std::size_t place = 0;
    std::size_t stride = 1;
    for (const std::size_t tenant : grid_->inner_first()) {
      place += (queues_[tenant * cells.size() + i] - sides_[tenant].first) * stride;
      stride *= sides_[tenant].size;
    }
    box_[place] = cells[i].mass;
  }
}

std::size_t Flow::box_stride(std::size_t tenant) const {
  std::size_t stride = 1;
  for (const std::size_t inner : grid_->inner_first()) {
    if (inner == tenant) {
      break;
    }
    stride *= sides_[inner].size;
  }
  return stride;
}

// With zeros between the slabs, one pass convolves them all and leaves them side by side.
void Flow::convolve(std::size_t tenant, const Histogram& counts, bool upwards) {
  Side& side = sides_[tenant];
  const std::size_t stride = box_stride(tenant);
  const std::size_t slab = side.size * stride;
  const std::size_t slabs = box_.size() / slab;
  const std::size_t gap = (counts.size() - 1) * stride;
  spare_.assign(slabs * (gap + slab) + gap, 0);
  for (std::size_t i = 0; i < slabs; ++i) {
    std::copy_n(&box_[i * slab], slab, &spare_[i * (gap + slab) + gap]);
  }
  box_.resize(slabs * (gap + slab));
  const auto step = static_cast<std::ptrdiff_t>(stride);
  correlate(counts.weights(), &spare_[upwards ? gap : 0], upwards ? -step : step, box_);
  work_ += static_cast<double>(box_.size()) * counts.size();

  side.first += upwards ? counts.first() : -counts.last();
  side.size += counts.size() - 1;
  fold_ends(tenant);
}

// A queue is never less than empty or more than full.
void Flow::fold_ends(std::size_t tenant) {
  const Side old = sides_[tenant];
  const int full = grid_->axes()[tenant].tenant.queue;
  const int first = std::clamp(old.first, 0, full);
  const int last = std::clamp(old.first + old.size - 1, 0, full);
  const Side side{first, last - first + 1};
  sides_[tenant] = side;
  if (side.size == old.size) {
    return;
  }
  const std::size_t stride = box_stride(tenant);
  const std::size_t slabs = box_.size() / (old.size * stride);
  const int kept_from = std::clamp(first - old.first, 0, old.size - side.size);
  spare_.resize(slabs * side.size * stride);
  for (std::size_t i = 0; i < slabs; ++i) {
    const double* from = &box_[i * old.size * stride];
    double* to = &spare_[i * side.size * stride];
    const auto fold = [&](int begin, int end, double* onto) {
      for (int row = begin; row < end; ++row) {
        std::transform(onto, onto + stride, from + row * stride, onto, std::plus());
      }
    };
    std::copy_n(from + kept_from * stride, side.size * stride, to);
    fold(0, kept_from, to);
    fold(kept_from + side.size, old.size, to + (side.size - 1) * stride);
  }
  box_.swap(spare_);
}

void Flow::unfold_box() {
  const std::vector<std::size_t>& order = grid_->inner_first();
  std::size_t length = 1;
  strip_.first = 0;
  for (const std::size_t tenant : order) {
    strip_.first += sides_[tenant].first * grid_->axes()[tenant].stride;
    length += (sides_[tenant].size - 1) * grid_->axes()[tenant].stride;
  }
  strip_.mass.assign(length, 0);
  const std::size_t width = sides_[order.front()].size;
  for (std::size_t row = 0; row * width < box_.size(); ++row) {
    std::size_t place = 0;
    std::size_t digits = row;
    for (const std::size_t tenant : std::span(order).subspan(1)) {
      place += digits % sides_[tenant].size * grid_->axes()[tenant].stride;
      digits /= sides_[tenant].size;
    }
    std::copy_n(&box_[row * width], width, &strip_.mass[place]);
  }
}

DistributionBuilder::DistributionBuilder(const PolicyTable& policy)
    : policy_(&policy),
      grid_(policy.grid.get()),
      sums_(grid_->states()),
      touched_(grid_->allocations()) {}

void DistributionBuilder::take(double least, Distribution& distribution) {
  distribution.resize(touched_.size());
  for (int allocation = 0; allocation < std::ssize(touched_); ++allocation) {
    distribution[allocation].clear();
    for (const std::size_t cell : touched_[allocation]) {
      double& sum = sums_[grid_->state(allocation, cell)];
      if (sum > least) {
        distribution[allocation].push_back({cell, sum});
      }
      sum = 0;
    }
    touched_[allocation].clear();
  }
}

void for_each_reachable(const PolicyTable& policy,
                        const std::function<void(int allocation, std::size_t cell)>& visit) {
  const Grid& grid = *policy.grid;
  std::vector<bool> seen(grid.states());
  std::vector<bool> seen_after_deciding(grid.states());
  Distribution frontier(grid.allocations());
  bool grew = false;
  const auto reach = [&](int allocation, std::size_t cell) {
    if (seen[grid.state(allocation, cell)]) {
      return;
    }
    seen[grid.state(allocation, cell)] = true;
    visit(allocation, cell);
    policy.for_each_choice(grid.state(allocation, cell), [&](const Choice& choice) {
      if (!seen_after_deciding[grid.state(choice.allocation, cell)]) {
        seen_after_deciding[grid.state(choice.allocation, cell)] = true;
        frontier[choice.allocation].push_back({cell, 1});
        grew = true;
      }
    });
  };

  reach(0, 0);
  Flow flow(grid);
  while (grew) {
    grew = false;
    for (int allocation = 0; allocation < std::ssize(frontier); ++allocation) {
      if (!frontier[allocation].empty()) {
        const Strip& strip = flow.advance(allocation, frontier[allocation]);
        frontier[allocation].clear();
        strip.for_each_cell([&](std::size_t cell, double) { reach(allocation, cell); });
      }
    }
  }
}

}  // namespace edgewise::mdp
