#pragma once

#include <optional>
#include <vector>

#include "planner/replay/score.h"
#include "policy/agents/design.h"

namespace edgewise {

// One exact replay of a tenant alone: its score, and the figures that the paper reports.
struct SteeredScore {
  TenantScore score;
  std::optional<double> mean_reward;  // under `cost`, at the first multiplier
  std::optional<double> cpu_share;    // of the request, over the sampled pods
  std::optional<double> target_share;
  double mean_replicas = 0;
  // For each scored minute.
  std::vector<double> replicas;
  std::vector<double> target_shares;
};

// `history` holds the demand of the one tenant of `past`.
SteeredScore score_steering(const TenantPast& past, const History& history, const Window& window,
                            const Choice& choice, Reward reward);

}  // namespace edgewise
