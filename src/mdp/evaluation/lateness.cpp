#include "mdp/evaluation/lateness.h"

#include <algorithm>
#include <limits>
#include <map>

#include "mdp/solving/kernels.h"

namespace edgewise::mdp {
namespace {

constexpr double negligible_marked_state = 1e-22;
constexpr double negligible_late_share = 1e-18;

// The probability of one allocation with one number of marked requests.
struct Layer {
  std::vector<CellMass> cells;
  std::optional<Strip> admitted;  // after all of the slot but the marked tenant's service
};

using Layers = std::map<int, Layer>;  // by the marked requests, at least 1

class MarkedRequests {
 public:
  MarkedRequests(const PolicyTable& policy, const Distribution& stationary, std::size_t tenant)
      : grid_(policy.grid.get()),
        tenant_(tenant),
        flow_(*grid_),
        builder_(policy),
        layers_(stationary.size()) {
    for (std::size_t allocation = 0; allocation < stationary.size(); ++allocation) {
      for (const CellMass& entry : stationary[allocation]) {
        if (const int waiting = grid_->axes()[tenant].waiting_at(entry.cell); waiting > 0) {
          layers_[allocation][waiting].cells.push_back(entry);
        }
      }
    }
  }

  double work() const { return flow_.work() + serving_work_; }

  double served_in_this_slot() const {
    double served = 0;
    for (int allocation = 0; allocation < std::ssize(layers_); ++allocation) {
      for (const auto& [marked, layer] : layers_[allocation]) {
        const double mean = grid_->service(allocation, tenant_).mean_up_to(marked);
        for (const CellMass& entry : layer.cells) {
          served += entry.mass * mean;
        }
      }
    }
    return served;
  }

  void go_to_next_slot() {
    std::vector<Layers> next(layers_.size());
    Distribution decided;
    for (int left = least_left_after(0); left != nothing_left; left = least_left_after(left)) {
      for (int allocation = 0; allocation < std::ssize(layers_); ++allocation) {
        serve_down_to(left, allocation).for_each_cell([&](std::size_t cell, double mass) {
          builder_.decide(allocation, cell, mass);
        });
      }
      builder_.take(negligible_marked_state, decided);
      for (std::size_t allocation = 0; allocation < decided.size(); ++allocation) {
        if (!decided[allocation].empty()) {
          next[allocation][left].cells = decided[allocation];
        }
      }
    }
    layers_ = std::move(next);
  }

 private:
  static constexpr int nothing_left = std::numeric_limits<int>::max();

  // The next count of marked requests that service can leave. Frees the layers that cannot.
  int least_left_after(int done) {
    int least = nothing_left;
    for (int allocation = 0; allocation < std::ssize(layers_); ++allocation) {
      Layers& layers = layers_[allocation];
      const Histogram& service = grid_->service(allocation, tenant_);
      layers.erase(layers.begin(), layers.upper_bound(done + service.first()));
      if (!layers.empty()) {
        least = std::min(least, std::max(done + 1, layers.begin()->first - service.last()));
      }
    }
    return least;
  }

  // The probability that ends the slot on this allocation with `left` requests still marked.
  Strip serve_down_to(int left, int allocation) {
    const Histogram& service = grid_->service(allocation, tenant_);
    const std::size_t stride = grid_->axes()[tenant_].stride;
    const auto begin = layers_[allocation].lower_bound(left + service.first());
    const auto end = layers_[allocation].upper_bound(left + service.last());
    if (begin == end) {
      return {};
    }
    const auto start_of = [&](const auto& entry) {
      return entry.second.admitted->first - (entry.first - left) * stride;
    };
    Strip sum{.first = grid_->block()};
    std::size_t past_last = 0;
    std::for_each(begin, end, [&](auto& entry) {
      Layer& layer = entry.second;
      if (!layer.admitted) {
        layer.admitted = flow_.advance(allocation, layer.cells, tenant_);
      }
      sum.first = std::min(sum.first, start_of(entry));
      past_last = std::max(past_last, start_of(entry) + layer.admitted->mass.size());
    });
    sum.mass.resize(past_last - sum.first);
    std::for_each(begin, end, [&](const auto& entry) {
      const std::vector<double>& mass = entry.second.admitted->mass;
      const double chance = service.weights()[entry.first - left - service.first()];
      add_scaled(mass, chance, &sum.mass[start_of(entry) - sum.first]);
      serving_work_ += 2 * static_cast<double>(mass.size());
    });
    return sum;
  }

  const Grid* grid_;
  std::size_t tenant_;
  Flow flow_;
  DistributionBuilder builder_;
  std::vector<Layers> layers_;  // by allocation
  double serving_work_ = 0;
};

}  // namespace

Lateness lateness_of(const PolicyTable& policy, const Distribution& stationary, std::size_t tenant,
                     const WorkLimits& limits) {
  const Tenant& owner = policy.grid->axes()[tenant].tenant;
  const double negligible = negligible_late_share * owner.arrivals.mean();
  MarkedRequests marked(policy, stationary, tenant);
  for (int slot = 0;; ++slot) {
    // This never rises with the slot.
    const double served = marked.served_in_this_slot();
    if (slot == owner.slo.deadline_slots) {
      return {served};
    }
    if (served <= negligible) {
      return {0};
    }
    if (marked.work() > limits.work) {
      return {served, false};
    }
    marked.go_to_next_slot();
  }
}

}  // namespace edgewise::mdp
