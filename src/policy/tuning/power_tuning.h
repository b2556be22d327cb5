#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policy/method.h"
#include "policy/tuning/parameter_search.h"

namespace edgewise {

// A node scaler's knobs, other than the headroom and thrift that they all have.
struct PowerKnobs {
  std::string method;
  std::vector<int> positions;
  KnobSearch::Shape likely;
  std::function<Json(const KnobSearch::Shape&)> settings;
};

// The settings with the least energy that add little to any tenant's misses, plus a margin.
Json tune_power(const SitePast& past, const PowerKnobs& knobs, Effort effort);

// A reactive node scaler with untuned, middling settings.
Choice plain_reactive_choice(const SitePast& past);

// For when the exact world finds that the fast one was too hopeful.
Json with_more_headroom(Json settings, double servers);

std::string describe_thrift(const Json& settings);

}  // namespace edgewise
