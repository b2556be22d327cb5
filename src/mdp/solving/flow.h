#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "mdp/policy.h"

// Moves a probability distribution forwards through one slot, as Backup moves values backwards. It
// visits only the cells that have any probability, which under a good policy are few.
namespace edgewise::mdp {

// The share of a full step that an iteration takes. Below 1, periodic chains converge too.
inline constexpr double damping = 0.9;

struct CellMass {
  std::size_t cell = 0;
  double mass = 0;
};

// Probability just after the decision, by the allocation that was chosen.
using Distribution = std::vector<std::vector<CellMass>>;

// Probability on consecutive cells of one block.
struct Strip {
  std::size_t first = 0;
  std::vector<double> mass;

  template <typename Visit>
  void for_each_cell(Visit visit) const {
    for (std::size_t i = 0; i < mass.size(); ++i) {
      if (mass[i] > 0) {
        visit(first + i, mass[i]);
      }
    }
  }
};

class Flow {
 public:
  explicit Flow(const Grid& grid) : grid_(&grid) {}

  // Where `cells` are after arrivals and service, but for the service of the tenant `unserved`.
  // The result holds until the next call.
  const Strip& advance(int allocation, std::span<const CellMass> cells,
                       std::optional<std::size_t> unserved = std::nullopt);

  double work() const { return work_; }  // multiply-adds so far, roughly

 private:
  struct Side {
    int first = 0;
    int size = 0;
  };

  void fill_box(std::span<const CellMass> cells);
  void convolve(std::size_t tenant, const Histogram& counts, bool upwards);
  void fold_ends(std::size_t tenant);
  std::size_t box_stride(std::size_t tenant) const;
  void unfold_box();

  const Grid* grid_;
  std::vector<Side> sides_;  // by tenant: the box round all the probability
  std::vector<double> box_;
  std::vector<double> spare_;
  std::vector<int> queues_;
  Strip strip_;
  double work_ = 0;
};

// Gathers a Distribution, a state at a time.
class DistributionBuilder {
 public:
  explicit DistributionBuilder(const PolicyTable& policy);

  // Adds probability that is in this state before the decision.
  void decide(int allocation, std::size_t cell, double mass) {
    policy_->for_each_choice(grid_->state(allocation, cell), [&](const Choice& choice) {
      add(choice.allocation, cell, mass * choice.probability);
    });
  }
  void add(int allocation, std::size_t cell, double mass) {
    double& sum = sums_[grid_->state(allocation, cell)];
    if (sum == 0 && mass > 0) {
      touched_[allocation].push_back(cell);
    }
    sum += mass;
  }
  double at(int allocation, std::size_t cell) const {
    return sums_[grid_->state(allocation, cell)];
  }

  // Moves the sums above `least` to `distribution`, and starts again.
  void take(double least, Distribution& distribution);

 private:
  const PolicyTable* policy_;
  const Grid* grid_;
  std::vector<double> sums_;
  std::vector<std::vector<std::size_t>> touched_;
};

// Visits, once each, the states that the policy can reach from the empty one.
void for_each_reachable(const PolicyTable& policy,
                        const std::function<void(int allocation, std::size_t cell)>& visit);

}  // namespace edgewise::mdp
