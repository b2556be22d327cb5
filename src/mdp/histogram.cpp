#include "mdp/histogram.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>

#include "mdp/solving/kernels.h"

namespace edgewise::mdp {
namespace {

// A tail this light changes no sum of doubles near 1, but each of its weights would cost a tap.
constexpr double negligible_tail = 1e-18;

template <typename Iterator>
int negligible_weights(Iterator weight) {
  int count = 0;
  for (double tail = *weight; tail < negligible_tail; tail += *++weight) {
    ++count;
  }
  return count;
}

}  // namespace

Histogram::Histogram(std::vector<double> weights, int first) : weights_(std::move(weights)) {
  const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  assert(total > 0);
  for (double& weight : weights_) {
    weight /= total;
  }
  weights_.resize(weights_.size() - negligible_weights(weights_.rbegin()));
  const int skipped = negligible_weights(weights_.begin());
  weights_.erase(weights_.begin(), weights_.begin() + skipped);
  weights_.shrink_to_fit();
  first_ = first + skipped;
}

double Histogram::mean() const {
  return mean_up_to(last());
}

double Histogram::variance() const {
  const double centre = mean();
  double sum = 0;
  for (int k = 0; k < size(); ++k) {
    sum += weights_[k] * (first_ + k - centre) * (first_ + k - centre);
  }
  return sum;
}

double Histogram::mean_up_to(int most) const {
  double sum = 0;
  for (int k = 0; k < size(); ++k) {
    sum += weights_[k] * std::min(first_ + k, most);
  }
  return sum;
}

int Histogram::quantile(double share) const {
  for (int k = 0; k < size(); ++k) {
    share -= weights_[k];
    if (share < 0) {
      return first_ + k;
    }
  }
  return last();
}

// Summed from the top, so that small excesses keep their digits.
std::vector<double> Histogram::mean_excesses(int most) const {
  std::vector<double> excesses(most + 1);
  double above = 0;
  double excess = 0;
  for (int count = last(); count > 0; --count) {
    above += count >= first_ ? weights_[count - first_] : 0;
    excess += above;
    if (count - 1 <= most) {
      excesses[count - 1] = excess;
    }
  }
  return excesses;
}

Histogram Histogram::capped(int most) const {
  if (most <= first_) {
    return Histogram({1}, most);
  }
  if (most >= last()) {
    return *this;
  }
  const auto cut = weights_.begin() + (most - first_);
  std::vector<double> kept(weights_.begin(), cut);
  kept.push_back(std::accumulate(cut, weights_.end(), 0.0));
  return Histogram(std::move(kept), first_);
}

Histogram Histogram::plus(const Histogram& other, int most) const {
  std::vector<double> sum(size() + other.size() - 1);
  for (int k = 0; k < other.size(); ++k) {
    add_scaled(weights_, other.weights_[k], &sum[k]);
  }
  return Histogram(std::move(sum), first_ + other.first_).capped(most);
}

Histogram Histogram::times(int draws, int most) const {
  Histogram sum;
  for (Histogram doubled = capped(most); draws > 0; draws /= 2) {
    if (draws % 2 == 1) {
      sum = sum.plus(doubled, most);
    }
    doubled = doubled.plus(doubled, most);
  }
  return sum;
}

Histogram gaussian_window(int n, double sigma) {
  const auto squared_distance = [&](int k) { return (k - n / 2.0) * (k - n / 2.0); };
  std::vector<double> weights(n + 1);
  for (int k = 0; k <= n; ++k) {
    // Relative to the largest, or a narrow window of odd n would underflow to all zeros.
    weights[k] = std::exp((squared_distance(n / 2) - squared_distance(k)) / (2 * sigma * sigma));
  }
  return Histogram(std::move(weights));
}

}  // namespace edgewise::mdp
