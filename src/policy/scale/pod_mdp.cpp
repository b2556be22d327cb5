#include "policy/scale/pod_mdp.h"

#include <algorithm>
#include <utility>

#include "model/units.h"

namespace edgewise {
namespace {

// Pods are positions in `counts`: `ready`, and `held`, which includes the starting ones.
class PodMdpSolver {
 public:
  PodMdpSolver(const PodMdp& model, const PodMdpCosts& costs)
      : model_(&model),
        costs_(costs),
        counts_(model.counts.size()),
        values_(model.misses.size(), std::vector<double>(state(0, counts_))),
        ahead_(values_) {}

  // Gives the spread of the changes, which bounds how far the policy is from the optimum.
  double sweep() {
    look_ahead();
    double least = never;
    double most = -never;
    for (std::size_t level = 0; level < values_.size(); ++level) {
      for (std::size_t held = 0; held < counts_; ++held) {
        const double growing = best_growth(level, held).first;
        double shrinking = never;  // to no more than the ready pods
        for (std::size_t ready = 0; ready <= held; ++ready) {
          shrinking = std::min(shrinking, shrink_cost(level, ready, ready));
          double best = std::min(shrinking, growing + miss_cost(level, ready, held));
          for (std::size_t kept = ready + 1; kept < held; ++kept) {
            best = std::min(best, shrink_cost(level, ready, kept));
          }
          const double change = best - std::exchange(values_[level][state(ready, held)], best);
          least = std::min(least, change);
          most = std::max(most, change);
        }
      }
    }
    return most - least;
  }

  ReplicaBand band_at(std::size_t level) const {
    std::size_t high = 0;
    for (std::size_t kept = 1; kept < counts_; ++kept) {
      high = shrink_cost(level, kept, kept) < shrink_cost(level, high, high) ? kept : high;
    }
    const std::size_t low = best_growth(level, 0).second;
    return {model_->counts[low], model_->counts[std::max(low, high)]};
  }

 private:
  static std::size_t state(std::size_t ready, std::size_t held) {
    return held * (held + 1) / 2 + ready;
  }

  void look_ahead() {
    for (std::size_t level = 0; level < values_.size(); ++level) {
      std::vector<double>& sums = ahead_[level];
      std::ranges::fill(sums, 0);
      for (std::size_t next = 0; next < values_.size(); ++next) {
        const double weight = costs_.discount * model_->transitions[level][next];
        for (std::size_t at = 0; weight > 0 && at < sums.size(); ++at) {
          sums[at] += weight * values_[next][at];
        }
      }
    }
  }

  double miss_cost(std::size_t level, std::size_t ready, std::size_t held) const {
    const std::vector<double>& misses = model_->misses[level];
    return costs_.miss * (misses[ready] + model_->starting_share * (misses[held] - misses[ready]));
  }

  double shrink_cost(std::size_t level, std::size_t ready, std::size_t kept) const {
    return model_->counts[kept] + miss_cost(level, ready, kept) + ahead_[level][state(kept, kept)];
  }

  // The least cost of an action that takes no pod away, and its count. It leaves out this slot's
  // misses, which no action changes.
  std::pair<double, std::size_t> best_growth(std::size_t level, std::size_t held) const {
    std::pair best{never, held};
    for (std::size_t order = held; order < counts_; ++order) {
      const int pods = model_->counts[order];
      best = std::min(best, {pods + costs_.start * (pods - model_->counts[held]) +
                                 ahead_[level][state(held, order)],
                             order});
    }
    return best;
  }

  const PodMdp* model_;
  PodMdpCosts costs_;
  std::size_t counts_;
  std::vector<std::vector<double>> values_;  // by level and state
  std::vector<std::vector<double>> ahead_;   // their discounted mean over the next level
};

}  // namespace

std::vector<ReplicaBand> solve_pod_mdp(const PodMdp& model, const PodMdpCosts& costs) {
  // What is left after this many sweeps is how levels differ in the long run, which no action
  // moves.
  constexpr int most_sweeps = 60;
  constexpr double settled_pods = 0.01;
  PodMdpSolver solver(model, costs);
  for (int sweep = 0; sweep < most_sweeps && solver.sweep() > settled_pods; ++sweep) {
  }
  std::vector<ReplicaBand> bands;
  bands.reserve(model.misses.size());
  for (std::size_t level = 0; level < model.misses.size(); ++level) {
    bands.push_back(solver.band_at(level));
  }
  return bands;
}

}  // namespace edgewise
