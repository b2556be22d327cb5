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

// What a search for energy, or for its price, takes the trial to cost. A boot counts twice, to
// stand for wear.
double cost_with_wear(const Site& site, const SiteTrial& trial, bool for_cost);

// A step away from a node scaler's settings, under which at least `fewest_on` servers were on: with
// less headroom, fewer servers kept on, or the other kind of server first. `with_safer` adds more
// headroom, and more servers.
std::vector<Json> settings_near(const Site& site, const Json& settings, int fewest_on,
                                bool with_safer);

Json with_more_headroom(Json settings, double servers);

std::string describe_lack_of_headroom(const Json& settings);  // as in "less than 25% of a server"
std::string describe_efficiency(const Json& settings);

}  // namespace edgewise
