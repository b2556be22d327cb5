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

  // Of equal savings, the higher priority's comes first.
  bool operator<(const Step& other) const {
    return saving != other.saving ? saving < other.saving : tenant > other.tenant;
  }
};

// Looks past the next server, as a tenant may gain nothing until it gets several.
Step steepest_step(const std::vector<double>& costs, std::size_t tenant, int from, int left) {
  Step best{.tenant = tenant};
  const int reach = std::min(static_cast<int>(costs.size()) - 1 - from, left);
  for (int servers = 1; servers <= reach; ++servers) {
    if (const double saved = costs[from] - costs[from + servers]; saved > best.saving * servers) {
      best = {saved / servers, tenant, servers};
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

void share_greedily(const CostCurves& costs, int servers, std::span<int> shares) {
  std::priority_queue<Step> steps;
  const auto offer = [&](std::size_t i) {
    if (const Step step = steepest_step(costs[i], i, shares[i], servers); step.servers > 0) {
      steps.push(step);
    }
  };
  std::ranges::fill(shares, 0);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    offer(i);
  }
  while (!steps.empty() && servers > 0) {
    const Step step = steps.top();
    steps.pop();
    if (step.servers <= servers) {
      shares[step.tenant] += step.servers;
      servers -= step.servers;
    }
    offer(step.tenant);
  }
}

}  // namespace edgewise::mdp
