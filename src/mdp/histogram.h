#pragma once

#include <vector>

namespace edgewise::mdp {

// The distribution of a count. Its first and last weights are never zero.
class Histogram {
 public:
  Histogram() = default;  // always 0
  // In proportion to `weights`, which belong to first, first + 1, ... and have a positive sum.
  explicit Histogram(std::vector<double> weights, int first = 0);

  int first() const { return first_; }
  int last() const { return first_ + size() - 1; }
  int size() const { return static_cast<int>(weights_.size()); }
  const std::vector<double>& weights() const { return weights_; }

  double mean() const;
  double variance() const;
  double mean_up_to(int most) const;  // E min(X, most)
  int quantile(double share) const;
  std::vector<double> mean_excesses(int most) const;  // E (X - k)+ for k = 0 ... most

  Histogram capped(int most) const;                        // of min(X, most)
  Histogram plus(const Histogram& other, int most) const;  // of min(X + Y, most), independent
  Histogram times(int draws, int most) const;              // likewise, of a sum of draws

 private:
  int first_ = 0;
  std::vector<double> weights_ = {1};
};

// Weights exp(-(k - n/2)^2 / (2 sigma^2)) on 0 ... n.
Histogram gaussian_window(int n, double sigma);

}  // namespace edgewise::mdp
