#pragma once

#include <optional>
#include <string>

#include "planner/evaluate/evaluation.h"

namespace edgewise {

// If the whole year were like the window.
inline double kwh_a_year(const Score& score) {
  return score.energy_kwh / score.hours * 365 * 24;
}

// Energy as money and CO2, where the site file gives their rates.

void add_tariff(const Site& site, double energy_kwh, Json& result);
std::optional<std::string> tariff_sentence(const Site& site, const Evaluation& evaluation);

}  // namespace edgewise
