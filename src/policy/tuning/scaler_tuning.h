#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policy/method.h"
#include "policy/scale/static.h"
#include "policy/tuning/parameter_search.h"

namespace edgewise {

// Tunes a scaler's parameters on the past. The fast world ranks settings from cheap to safe, and
// the exact world finds the first that keeps to the budget. Every method has a minimum of replicas,
// which is searched here and written to its settings as `min_replicas`.
class ScalerTuning {
 public:
  struct Grid {
    std::string method;
    std::vector<int> value_counts;
    int safety_levels = 1;
    int likely_safety = 0;
    std::vector<ParameterSearch::Parameters>
        starting_points;         // each has the index of a value for each parameter
    bool tries_minimums = true;  // otherwise only the lowest
    std::function<Json(const ParameterSearch::Setting&)> settings;
  };

  ScalerTuning(const TenantPast& past, const ScalingGoal& goal);

  int static_size() const { return rough_size_.replicas; }  // the fixed count that would do
  // The highest load at which the SLO would hold if demand settled there. A higher one can pass on
  // a past that never left the minimum, and then fail as soon as demand grows.
  double highest_safe_load() const;

  Json fit(const Grid& grid) const;

 private:
  Choice choice_of(const Grid& grid, const ParameterSearch::Setting& setting) const;
  ParameterSearch::Outcome outcome_of(const Choice& scale) const;
  ParameterSearch scan(const Grid& grid) const;
  Json confirm(const Grid& grid, ParameterSearch& search) const;

  const TenantPast* past_;
  ScalingGoal goal_;
  StaticSize rough_size_;
  std::vector<int> minimums_;  // lowest first; searched as the last parameter
};

}  // namespace edgewise
