#include "mdp/methods/knapsack.h"

#include <algorithm>
#include <limits>
#include <queue>

namespace edgewise::mdp {
namespace {

struct Step {
  double saving = 0;  // a server
  std::size_t tenant = 0;
  int servers = 0;

  bool operator<(const Step& other) const {
    return saving != other.saving ? saving < other.saving : tenant > other.tenant;
  }
};

// Moves up to `left` servers in `direction`, 1 or -1. Looks past the next server, as a tenant may
// gain nothing until it gets several. Giving has to save something; taking away never does.
Step steepest_step(const std::vector<double>& costs, int from, int direction, int left) {
  const int room = direction > 0 ? static_cast<int>(costs.size()) - 1 - from : from;
  Step best{.saving = direction > 0 ? 0 : std::numeric_limits<double>::lowest()};
  for (int servers = 1; servers <= std::min(room, left); ++servers) {
    const double saved = costs[from] - costs[from + direction * servers];
    if (saved > best.saving * servers) {
      best = {.saving = saved / servers, .servers = servers};
    }
  }
  return best;
}

}  // namespace

double share_exactly(const CostCurves& costs, int servers, std::span<int> shares) {
  thread_local std::vector<double> least;  // for the tenants so far, by the servers they may have
  thread_local std::vector<int> picks;
  const std::size_t width = servers + 1;
  least.assign(width, 0);
  picks.assign(costs.size() * width, 0);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    for (int budget = servers; budget >= 0; --budget) {
      double best = std::numeric_limits<double>::infinity();
      const int most = std::min(budget, static_cast<int>(costs[i].size()) - 1);
      for (int own = 0; own <= most; ++own) {
        if (const double sum = least[budget - own] + costs[i][own]; sum < best) {
          best = sum;
          picks[i * width + budget] = own;
        }
      }
      least[budget] = best;
    }
  }
  int left = servers;
  for (std::size_t i = costs.size(); i-- > 0;) {
    shares[i] = picks[i * width + left];
    left -= shares[i];
  }
  return least[servers];
}

// Starts from whichever is nearer: nothing given, or all that is wanted.
void share_greedily(const CostCurves& costs, int servers, std::span<int> shares) {
  int excess = -servers;
  for (std::size_t i = 0; i < costs.size(); ++i) {
    shares[i] = static_cast<int>(costs[i].size()) - 1;
    excess += shares[i];
  }
  const int direction = excess > servers ? 1 : -1;
  int left = std::min(excess, servers);
  if (direction > 0) {
    std::ranges::fill(shares, 0);
  }
  std::priority_queue<Step> steps;
  const auto offer = [&](std::size_t i) {
    if (Step step = steepest_step(costs[i], shares[i], direction, left); step.servers > 0) {
      step.tenant = i;
      steps.push(step);
    }
  };
  for (std::size_t i = 0; i < costs.size(); ++i) {
    offer(i);
  }
  while (!steps.empty() && left > 0) {
    const Step step = steps.top();
    steps.pop();
    if (step.servers <= left) {
      shares[step.tenant] += direction * step.servers;
      left -= step.servers;
    }
    offer(step.tenant);
  }
}

}  // namespace edgewise::mdp
