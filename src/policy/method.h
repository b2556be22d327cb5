#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "model/decision.h"
#include "policy/advice.h"
#include "policy/tuning/past.h"
#include "policy/tuning/site_fitting.h"

namespace edgewise {

// The four kinds of method. Each fits its settings on the past, and later starts from those
// settings alone, so what was replayed is what runs. `start` throws ValueError on settings that it
// did not write. `state` is null at first, and after a restart it is what `state()` last gave.
// `meaning` is the few words with which a report explains the method's name.

// The `start` of a method whose class is constructed from the same three arguments.
template <typename Class, typename Interface, typename Subject>
std::unique_ptr<Interface> start_new(const Subject& subject, const Json& settings,
                                     const Json& state) {
  return std::make_unique<Class>(subject, settings, state);
}

// The request metrics that a method reads from Prometheus. Each includes those before it.
enum class RequestMetrics : std::uint8_t { none, arrivals, misses, latency };

class Scaler {
 public:
  virtual ~Scaler() = default;
  virtual Advice step(const TenantObservation& observation, Seconds now) = 0;
  virtual Json state() const { return Json::object(); }

  // For how long the tenant's requests must have been seen before a pod may be taken away: 0 if the
  // latest sample is enough. Nothing if the count does not depend on requests at all, so that it
  // may fall even while none are seen.
  virtual std::optional<Seconds> window_s() const { return 0; }
  // A scaler that asks for spare pods says here how many the tenant cannot do without, at a lasting
  // `request_rate` of which one pod can answer `pod_rate`. Only a count can give way.
  virtual std::optional<int> needed_pods(double /*request_rate*/, double /*pod_rate*/) const {
    return std::nullopt;
  }
};

// A rough fit tunes only what matters most, which is enough to tell a good policy from a poor one.
enum class Effort : std::uint8_t { rough, full };

struct ScalingGoal {
  double budget = fixed_margins.tuning;  // the most that TenantTrial::spent may be
  Fidelity fidelity = Fidelity::exact;
  Effort effort = Effort::full;
  Seconds start_cost_s = 0;  // in time of a pod, beyond that which its start takes

  bool operator==(const ScalingGoal&) const = default;
};

// Factors by which a scaler keeps more pods than its fit asked for.
struct Caution {
  double at_a_load = 1;
  double at_least = 1;  // for its minimum

  int raised_minimum(int replicas, const Tenant& tenant) const {
    return std::min(whole_pods(at_least * replicas), tenant.max_replicas);
  }
};

// Who adds capacity when a tenant's error budget runs low.
enum class Feedback : std::uint8_t { none, by_scaler, by_node_scaler };

struct ScalingMethod {
  std::string_view name;
  std::string_view meaning;
  // The settings with the fewest pod-hours that meet the goal, or else that come closest. Null if
  // the method cannot be fitted to a tenant alone.
  Json (*fit)(const TenantPast& past, const ScalingGoal& goal);
  std::unique_ptr<Scaler> (*start)(const Tenant& tenant, const Json& settings, const Json& state);
  // The HPA with which Kubernetes does the same on its own, or that the method starts from. Null
  // for a method that sets the replicas itself.
  HpaSpec (*as_hpa)(const Tenant& tenant, const Json& settings);
  // The settings that do the same once pods reserve `request`. Null if there are none.
  Json (*with_request)(const Tenant& before, const Json& settings, Millicores request) = nullptr;
  // The same settings with more caution. Null for a method that cannot be given any.
  Json (*with_caution)(const Tenant& tenant, Json settings, const Caution& caution) = nullptr;
  bool only_when_named = false;  // too slow to fit unless `--scale` asks for it
  bool needs_controller = true;  // otherwise `as_hpa` is all of it
  bool holds_a_count = false;  // it fixes the count, by making its HPA's minimum and maximum equal
  RequestMetrics reads = RequestMetrics::misses;  // if it needs the controller
  Feedback feedback = Feedback::none;
  const SiteFitting* site_fitting = &independent_scalers;

  // It sets the replicas itself, so it has an HPA for when the controller is not running.
  bool needs_fallback_hpa() const { return needs_controller && as_hpa == nullptr; }
};

// The `with_request` of a method that takes no notice of the CPU request.
inline Json same_with_any_request(const Tenant& /*before*/, const Json& settings,
                                  Millicores /*request*/) {
  return settings;
}

class Sharer {
 public:
  virtual ~Sharer() = default;
  // May cut down what the scalers ask for.
  virtual void step(const Observation& observation, std::span<Advice> advice, Seconds now) = 0;
  virtual Json state() const { return Json::object(); }
};

struct SharingMethod {
  std::string_view name;
  std::string_view meaning;
  Json (*fit)(const SitePast& past);
  std::unique_ptr<Sharer> (*start)(const Site& site, const Json& settings, const Json& state);
  RequestMetrics reads = RequestMetrics::none;
};

struct OvercommitMethod {
  std::string_view name;
  std::string_view meaning;
  // The tenants' CPU requests. Of several sets, the search keeps the one that is best for the site.
  RequestSets (*fit)(const SitePast& past);
  bool is_a_search = false;  // it offers several sets to be replayed, where a rule computes one
  // The model of peaks by which workloads that are not scaled get their reservation: none, normal
  // or empirical.
  std::string_view for_workloads = "empirical";
};

class NodeScaler {
 public:
  virtual ~NodeScaler() = default;
  virtual PowerAdvice step(const Observation& observation, Seconds now) = 0;
  virtual Json state() const { return Json::object(); }
};

struct PowerMethod {
  std::string_view name;
  std::string_view meaning;
  Json (*fit)(const SitePast& past, Effort effort);
  std::string (*describe)(const Json& settings);  // in a sentence, for the operator
  std::unique_ptr<NodeScaler> (*start)(const Site& site, const Json& settings, const Json& state);
  RequestMetrics reads = RequestMetrics::none;
};

}  // namespace edgewise
