#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "policy/method.h"

namespace edgewise {

// The paper's reward comes with its state and actions, and `cost` with ours.
enum class Reward : std::uint8_t { paper, cost };

// In the order of Reward's values.
inline std::vector<std::string_view> reward_names() {
  return {"paper", "cost"};
}

inline constexpr int minutes_a_day = 1440;

// All that an agent knows of its tenant before it learns.
struct AgentDesign {
  Reward reward = Reward::paper;
  std::vector<HpaSpec> hpas;  // those that it chooses among
  int first_hpa = 0;
  UnixTime history_start = 0;
  // These scale its inputs.
  double peak_rate = 1;
  double peak_pods = 1;
  std::vector<double> usual_rates;  // for `cost`: the median of each minute of the UTC day
};

inline double target_share_of(const HpaSpec& hpa) {
  return static_cast<double>(hpa.metrics.front().target) / 100;
}

AgentDesign design_agent(const TenantPast& past, Reward reward);

Json design_to_json(const AgentDesign& design);
AgentDesign design_from_json(const Tenant& tenant, const Json& settings);  // throws ValueError

int minute_of_day(UnixTime time);

}  // namespace edgewise
