#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/text_table.h"
#include "planner/evaluate/evaluation.h"

namespace edgewise {

// What production saw, beside the same figure from the replay of today's settings.
struct ObservedFigure {
  std::string tenant;
  std::string key;
  double observed = 0;
  std::optional<double> replayed;
  bool agrees = false;
};

// Empty if no tenant has `observed`, or today's settings were not replayed.
std::vector<ObservedFigure> observed_figures(const Site& site, const Evaluation& evaluation);

// A warning that names the tenants whose figures disagree, if there are any.
std::optional<std::string> disagreement(const std::vector<ObservedFigure>& figures);
TextTable observed_table(const std::vector<ObservedFigure>& figures);

}  // namespace edgewise
