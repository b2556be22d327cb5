#include "outputs/findings/method_meanings.h"

#include <fmt/format.h>

#include <map>
#include <set>

namespace edgewise {

std::string name_and_meaning(MethodKind kind, std::string_view name) {
  using enum MethodKind;
  static const std::map<std::pair<MethodKind, std::string_view>, std::string_view> meanings{
      {{scale, "tuned-hpa"}, "an HPA with its target, minimum and windows tuned"},
      {{scale, "hpa"}, "an HPA with today's settings"},
      {{scale, "static"}, "a fixed number of pods"},
      {{scale, "keep"}, "left to the tool that scales it today"},
      {{scale, "kpa"}, "pods follow the request rate, as in Knative"},
      {{scale, "forecast"}, "pods follow a forecast of the request rate"},
      {{scale, "mdp"}, "the optimal policy of a Markov model of the load"},
      {{scale, "per-server"}, "a fixed number of small pods for each server that is on"},
      {{scale, "dqn"}, "an agent trained by deep Q-learning sets the HPA's target"},
      {{scale, "a2c"}, "an agent trained by advantage actor-critic sets the HPA's target"},
      {{scale, "ppo"}, "an agent trained by proximal policy optimisation sets the HPA's target"},
      {{overcommit, "none"}, "today's CPU requests"},
      {{overcommit, "normal"}, "enough for a pod's peaks, by a normal model"},
      {{overcommit, "empirical"}, "enough for a pod's peaks, as they were"},
      {{overcommit, "searched"}, "the best of several low requests"},
      {{share, "preemptive"}, "first come, first served"},
      {{share, "equal"}, "the same share for each tenant"},
      {{share, "conservative"}, "each tenant reserves its peak, in order of priority"},
      {{share, "quota"}, "private shares and a common pool"},
      {{share, "lending"}, "reserved shares, lent out while unused"},
      {{share, "price"}, "pods go where they save the most error budget"},
      {{power, "always-on"}, "every server stays on"},
      {{power, "reactive"}, "servers follow the present load"},
      {{power, "forecast"}, "servers follow a forecast of the load"}};
  const auto found = meanings.find({kind, name});
  return found == meanings.end() ? std::string(name) : fmt::format("{} ({})", name, found->second);
}

std::vector<std::string> scalers_and_meanings(const Policy& policy) {
  std::set<std::string> scalers;
  for (const Choice& scale : policy.scale) {
    scalers.insert(name_and_meaning(MethodKind::scale, scale.method));
  }
  return {scalers.begin(), scalers.end()};
}

}  // namespace edgewise
