#pragma once

#include <map>
#include <string>
#include <vector>

#include "survey/metrics/presets.h"
#include "survey/objects/inventory.h"

namespace edgewise {

// Requests that a gateway counts under one name, and the Services that it sends them to.
struct Route {
  SeriesName series_name = SeriesName::service;
  std::string pattern;
  std::map<std::string, double> shares;  // by NAMESPACE/NAME of the Service
};

std::vector<Route> routes_in(const Inventory& inventory);

}  // namespace edgewise
