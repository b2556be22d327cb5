#pragma once

#include <vector>

#include "calibration/load_levels.h"

namespace edgewise {

// How far a model's latencies are from production's, on the scale of a chi-square. It compares
// each level's mean and its share above each edge, as ratios, so that the tail counts.
class Misfit {
 public:
  // The model's figures come from `simulated` requests a level, and have their own noise.
  Misfit(const std::vector<LoadLevel>& levels, std::size_t simulated);

  double of(const std::vector<Latencies>& predicted) const;
  // The weighted mean of log(predicted / observed) for the mean latency.
  double bias_of(const std::vector<Latencies>& predicted) const;
  // The data contradict a model whose misfit is above this, if another's is `least`.
  double tolerated_beside(double least) const;

 private:
  struct Target {
    Latencies observed;
    double mean_variance = 0;  // of the logarithms
    std::vector<double> slower_variances;
  };

  std::vector<Target> targets_;
  double edge_weight_ = 1;
};

}  // namespace edgewise
