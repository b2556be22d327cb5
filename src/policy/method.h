#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "model/plant.h"
#include "policy/past.h"

namespace edgewise {

// A method fits its settings on the past, and later starts from those settings alone, so what was
// replayed is what runs. `start` throws ValueError on settings that it did not write. `state` is
// null at first, and after a restart it is what `state()` last gave.

class Scaler {
 public:
  virtual ~Scaler() = default;
  virtual Advice step(const TenantObservation& observation, Seconds now) = 0;
  virtual Json state() const = 0;
};

struct ScalingGoal {
  double budget = tuning_budget;  // the most that TenantTrial::spent may be
  bool within_request = false;    // pods should on average use no more CPU than they reserve
};

struct ScalingMethod {
  std::string_view name;
  // The settings with the fewest pod-hours that meet the goal, or else that come closest.
  Json (*fit)(const TenantPast& past, const ScalingGoal& goal);
  std::unique_ptr<Scaler> (*start)(const Tenant& tenant, const Json& settings, const Json& state);
  // The HPA with which Kubernetes does the same on its own.
  HpaSpec (*as_hpa)(const Tenant& tenant, const Json& settings);
  // The settings that do the same once pods reserve `request`. Null if there are none.
  Json (*with_request)(const Tenant& before, const Json& settings, Millicores request) = nullptr;
  bool only_when_named = false;  // too slow to fit unless `--scale` asks for it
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
  std::unique_ptr<Sharer> (*start)(const Site& site, const Json& settings, const Json& state);
};

struct OvercommitMethod {
  std::string_view name;
  Millicores (*fit)(const TenantPast& past);  // the CPU request of the tenant's pods
};

class NodeScaler {
 public:
  virtual ~NodeScaler() = default;
  virtual PowerAdvice step(const Observation& observation, Seconds now) = 0;
  virtual Json state() const = 0;
};

struct PowerMethod {
  std::string_view name;
  Json (*fit)(const SitePast& past);
  std::string (*describe)(const Json& settings);  // in a sentence, for the operator
  std::unique_ptr<NodeScaler> (*start)(const Site& site, const Json& settings, const Json& state);
};

}  // namespace edgewise
