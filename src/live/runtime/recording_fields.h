#pragma once

#include <concepts>
#include <nlohmann/json.hpp>

#include "model/decision.h"
#include "model/json.h"
#include "model/scheduling/pod_layout.h"
#include "policy/control_options.h"

// The JSON form of what the controller sees and decides. Each type's fields are listed once, for
// both writing and reading.
namespace edgewise::recording {

template <typename Type>
struct Fields;

template <typename Type, typename Value>
struct Field {
  const char* key;
  Value Type::* member;
};

// NOLINTBEGIN(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)
#define EDGEWISE_FIELD(name) Field{#name, &Type::name},
#define EDGEWISE_FIELDS(TYPE, ...)                                                     \
  template <>                                                                          \
  struct Fields<TYPE> {                                                                \
    using Type = TYPE;                                                                 \
    static constexpr std::tuple all{NLOHMANN_JSON_PASTE(EDGEWISE_FIELD, __VA_ARGS__)}; \
  }
// NOLINTEND(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)

EDGEWISE_FIELDS(ControlOptions, sets_scale, takes_servers_out, drain_timeout_s, shutdown_timeout_s,
                leaves_power_on);
EDGEWISE_FIELDS(Resources, cpu, memory, pods, extended);
EDGEWISE_FIELDS(TenantSample, end, length_s, arrivals, lost, late, mean_latency_s, pod_cores,
                local_offset_s, requests, pods_are_new);
EDGEWISE_FIELDS(DeploymentObservation, is_absent, is_rolling_out, awaits_apply, was_reset, hpa_max,
                why_hands_off, why_left_alone);
EDGEWISE_FIELDS(TenantObservation, replicas, ready, starting, pending, why_no_sample, deployment);
EDGEWISE_FIELDS(ServerObservation, reserved, pods);
EDGEWISE_FIELDS(WakeTest, result, boot_s);
EDGEWISE_FIELDS(PowerMark::Surge, replicas, raised_to);
EDGEWISE_FIELDS(PowerMark, stage, since, failures, retry_at, stopped_at, repeated_at, was_ready,
                surges, wake);
EDGEWISE_FIELDS(HookObservation, call, result, failure);
EDGEWISE_FIELDS(NodeObservation, name, is_known, is_ready, ready_changed, is_cordoned, is_paused,
                counts_as_disrupted, runs_this_copy, taint, why_it_stays_on, waiting_daemon_set,
                mark, hook);
EDGEWISE_FIELDS(Topology, key, domain_of);
EDGEWISE_FIELDS(PodCount, topology, kinds);
EDGEWISE_FIELDS(SpreadRule, pods, max_skew, min_domains, honors_taints);
EDGEWISE_FIELDS(PodKind, requests, is_open, anti_affinity, affinity, spread);
EDGEWISE_FIELDS(WorkloadObservation, name, tenant, drain, replicas, has_hpa, least, most,
                min_available, runs_to_completion, rolls_with_extra_pod, is_rolling_out,
                is_controller, was_reset, why_hands_off, refusal);
EDGEWISE_FIELDS(PodObservation, id, name, workload, kind, node, created, is_ready, is_ending,
                is_gated, is_safe_to_evict);
EDGEWISE_FIELDS(PodLayout, nodes, workloads, pods);
EDGEWISE_FIELDS(ScaleOrder, kind, least, most, reason);
EDGEWISE_FIELDS(NodeOrder, node, mark, hook);
EDGEWISE_FIELDS(MoveOrder, workload, evictions, count, holds, trims);
EDGEWISE_FIELDS(Decision, tenants, nodes, moves);

#undef EDGEWISE_FIELDS
#undef EDGEWISE_FIELD

template <typename Value>
concept Record = requires { Fields<Value>::all; };
template <typename Value>
concept Optional = requires(Value value) { value.has_value(); };
template <typename Value>
concept Map = requires { typename Value::mapped_type; };
template <typename Value>
concept List = std::ranges::range<Value> && !std::convertible_to<Value, std::string_view>;

// A time that was never reached is null.
template <typename Value>
Json encode(const Value& value) {
  Json json;
  if constexpr (Record<Value>) {
    std::apply([&](auto... field) { ((json[field.key] = encode(value.*field.member)), ...); },
               Fields<Value>::all);
  } else if constexpr (Optional<Value>) {
    json = value ? encode(*value) : Json();
  } else if constexpr (Map<Value>) {
    json = Json::object();
    for (const auto& [key, item] : value) {
      json[key] = encode(item);
    }
  } else if constexpr (List<Value>) {
    json = Json::array();
    for (const auto& item : value) {
      json.push_back(encode(item));
    }
  } else if constexpr (std::floating_point<Value>) {
    json = value == -never ? Json() : Json(value);
  } else {
    json = value;
  }
  return json;
}

// A view of text points into `json`.
template <typename Value>
void decode(const Json& json, Value& value) {
  if constexpr (Record<Value>) {
    std::apply([&](auto... field) { (decode(json.at(field.key), value.*field.member), ...); },
               Fields<Value>::all);
  } else if constexpr (Optional<Value>) {
    if (!json.is_null()) {
      decode(json, value.emplace());
    }
  } else if constexpr (Map<Value>) {
    for (const auto& item : json.items()) {
      decode(item.value(), value[item.key()]);
    }
  } else if constexpr (List<Value>) {
    for (const Json& item : json) {
      decode(item, value.emplace_back());
    }
  } else if constexpr (std::floating_point<Value>) {
    value = json.is_null() ? -never : json.get<Value>();
  } else if constexpr (std::same_as<Value, std::string_view>) {
    value = json.get_ref<const std::string&>();
  } else {
    value = json.get<Value>();
  }
}

}  // namespace edgewise::recording
