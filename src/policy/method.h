#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "model/decision.h"
#include "policy/advice.h"
#include "policy/tuning/past.h"

namespace edgewise {

// A method fits its settings on the past, and later starts from those settings alone, so what was
// replayed is what runs. `start` throws ValueError on settings that it did not write. `state` is
// null at first, and after a restart it is what `state()` last gave.

class Scaler {
 public:
  virtual ~Scaler() = default;
  virtual Advice step(const TenantObservation& observation, Seconds now) = 0;
  virtual Json state() const = 0;
  // How far back it looks before it takes pods away.
  virtual Seconds window_s() const { return 0; }
};

struct ScalingGoal {
  double budget = fixed_margins.tuning;  // the most that TenantTrial::spent may be
  bool within_request = false;           // pods should on average use no more CPU than they reserve
  Fidelity fidelity = Fidelity::exact;   // a fast fit is also a coarse one
};

struct ScalingMethod {
  std::string_view name;
  // The settings with the fewest pod-hours that meet the goal, or else that come closest.
  Json (*fit)(const TenantPast& past, const ScalingGoal& goal);
  std::unique_ptr<Scaler> (*start)(const Tenant& tenant, const Json& settings, const Json& state);
  // The HPA with which Kubernetes does the same on its own, or that the method starts from. Null
  // for a method that sets the replicas itself.
  HpaSpec (*as_hpa)(const Tenant& tenant, const Json& settings);
  // The settings that do the same once pods reserve `request`. Null if there are none.
  Json (*with_request)(const Tenant& before, const Json& settings, Millicores request) = nullptr;
  bool only_when_named = false;  // too slow to fit unless `--scale` asks for it
  bool needs_controller = true;  // otherwise `as_hpa` is all of it
  bool holds_a_count = false;    // by an HPA with equal bounds
  bool has_feedback = false;     // on the error budget
  // Instead of `fit`, for a method whose pods come and go with servers: settings for all
  // tenants, of which those that have another method take none.
  std::vector<Json> (*fit_site)(const SitePast& past) = nullptr;

  // It sets the replicas itself, so it has an HPA for when the controller is not running.
  bool needs_fallback_hpa() const { return needs_controller && as_hpa == nullptr; }
};

class Sharer {
 public:
  virtual ~Sharer() = default;
  // May cut down what the scalers ask for.
  virtual void step(const Observation& observation, std::span<Advice> advice, Seconds now) = 0;
  virtual Json state() const = 0;
};

struct SharingMethod {
  std::string_view name;
  Json (*fit)(const SitePast& past);
  std::unique_ptr<Sharer> (*start)(const Site& site, const Json& settings, const Json& state);
};

struct OvercommitMethod {
  std::string_view name;
  // The tenants' CPU requests. Of several sets, the search keeps the one that is best for the site.
  std::vector<std::vector<Millicores>> (*fit)(const SitePast& past);
};

class NodeScaler {
 public:
  virtual ~NodeScaler() = default;
  virtual PowerAdvice step(const Observation& observation, Seconds now) = 0;
  virtual Json state() const = 0;
};

// A glance tunes one knob, which is enough to tell a good policy from a poor one.
enum class Effort : std::uint8_t { glance, full };

struct PowerMethod {
  std::string_view name;
  Json (*fit)(const SitePast& past, Effort effort);
  std::string (*describe)(const Json& settings);  // in a sentence, for the operator
  std::unique_ptr<NodeScaler> (*start)(const Site& site, const Json& settings, const Json& state);
};

}  // namespace edgewise
