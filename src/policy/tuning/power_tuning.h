#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policy/method.h"
#include "policy/tuning/parameter_search.h"

namespace edgewise {

// A node scaler's own parameters. The headroom and the kind of efficiency are common to all.
struct NodeScalerGrid {
  std::string method;
  std::vector<int> value_counts;
  ParameterSearch::Parameters likely;
  std::function<Json(const ParameterSearch::Parameters&)> settings;
};

// The settings with the least energy that add little to any tenant's misses. A full fit adds a
// margin.
Json tune_power(const SitePast& past, const NodeScalerGrid& grid, Effort effort);

// A reactive node scaler with untuned, middling settings.
Choice plain_reactive_choice(const SitePast& past);

Json with_more_headroom(Json settings, double servers);
Json with_little_headroom(Json settings);  // and no servers kept on for bursts

std::string describe_efficiency(const Json& settings);

}  // namespace edgewise
