#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/json.h"

namespace edgewise {

// The spec of a HorizontalPodAutoscaler (autoscaling/v2), with the API server's defaults.

struct HpaMetric {
  enum class Source : std::uint8_t { cpu, memory, external };
  enum class Kind : std::uint8_t { utilization, average_value, value };

  Source source = Source::cpu;
  Kind kind = Kind::utilization;
  std::int64_t target = 80;  // a percentage of the request, or thousandths of the metric's unit
  std::string name;          // of an external metric

  bool operator==(const HpaMetric&) const = default;
};

struct HpaPolicy {
  enum class Kind : std::uint8_t { pods, percent };

  Kind kind = Kind::pods;
  int value = 1;
  int period_s = 15;

  bool operator==(const HpaPolicy&) const = default;
};

struct HpaRules {
  enum class Select : std::uint8_t { max, min, disabled };

  int window_s = 0;
  Select select = Select::max;
  std::vector<HpaPolicy> policies;

  bool operator==(const HpaRules&) const = default;
};

inline constexpr int default_down_window_s = 300;
inline constexpr int longest_hpa_window_s = 3600;
inline constexpr int longest_hpa_period_s = 1800;

struct HpaBehavior {
  HpaRules up{.window_s = 0,
              .policies = {{HpaPolicy::Kind::pods, 4, 15}, {HpaPolicy::Kind::percent, 100, 15}}};
  HpaRules down{.window_s = default_down_window_s,
                .policies = {{HpaPolicy::Kind::percent, 100, 15}}};

  bool operator==(const HpaBehavior&) const = default;
};

struct HpaSpec {
  int min_replicas = 1;
  int max_replicas = 1;
  std::vector<HpaMetric> metrics{HpaMetric{}};
  std::optional<HpaBehavior> behavior;  // without one, Kubernetes shapes by its older rules

  bool operator==(const HpaSpec&) const = default;
};

// Kubernetes' words for HpaPolicy::Kind and HpaRules::Select, in the order of their values.
std::vector<std::string_view> hpa_policy_names();
std::vector<std::string_view> hpa_select_names();

// `behavior` as Kubernetes writes it. Reading fills in the defaults, and throws ValueError on a
// value that the API server would refuse.
Json behavior_to_json(const HpaBehavior& behavior);
HpaBehavior behavior_from_json(const Json& json);

}  // namespace edgewise
