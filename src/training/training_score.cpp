#include "training/training_score.h"

#include "learning/learner.h"
#include "planner/replay/replay.h"
#include "policy/agents/reward.h"

namespace edgewise {
namespace {

AgentMinute as_agent_minute(const TenantMinute& minute, Seconds length_s) {
  const RequestCounts& requests = minute.requests;
  return {.length_s = length_s,
          .arrivals = requests.offered,
          .late = requests.late,
          .lost = requests.lost,
          .timed = requests.within + requests.late,
          .latency_sum_s = requests.latency_sum_s,
          .pod_s = minute.pod_s};
}

}  // namespace

SteeredScore score_steering(const TenantPast& past, const History& history, const Window& window,
                            const Choice& choice, Reward reward) {
  const Site& site = past.site();
  SteeredScore result;
  AgentMinute seen;
  learning::Mean targets;
  double target = 0;
  const auto watch = [&](const Observation& observation, const Decision& decision, Seconds now) {
    if (const HpaSpec* hpa = decision.tenants.front().hpa) {
      target = target_share_of(*hpa);
    }
    if (now < window.start) {
      return;
    }
    targets.add(target);
    result.target_shares.resize(static_cast<std::size_t>((now - window.start) / minute_s) + 1,
                                target);
    if (observation.tenants.front().sample) {
      seen.add(observation.tenants.front());
    }
  };
  const Recording recording = replay(site, history, window, policy_with_scalers(site, {choice}),
                                     {.seed = past.seed()}, watch);

  const CostReward cost(past);
  learning::Mean rewards;
  for (std::size_t at = recording.minute_at(window.start); at < recording.minutes(); ++at) {
    const AgentMinute minute = as_agent_minute(recording.tenants[0][at], recording.length_of(at));
    result.replicas.push_back(minute.pod_s / minute.length_s);
    const Seconds from = recording.start_of(at);
    const std::optional<double> earned = reward == Reward::paper
                                             ? paper_reward(past.tenant(), minute)
                                             : cost.of(minute, CostReward::first_multiplier);
    if (earned && history.demand.front().is_known_between(from, from + minute.length_s)) {
      rewards.add(*earned);
    }
  }
  const Score score = score_of(site, recording, window);
  result.score = score.tenants.front();
  result.mean_reward = rewards.value();
  if (seen.sampled_pod_s > 0) {
    result.cpu_share = seen.cpu_share(past.tenant());
  }
  result.target_share = targets.value();
  result.mean_replicas = score.pod_hours / score.hours;
  result.target_shares.resize(result.replicas.size(), target);
  return result;
}

}  // namespace edgewise
