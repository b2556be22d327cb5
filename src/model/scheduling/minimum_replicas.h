#pragma once

#include <string>
#include <vector>

#include "model/site.h"

namespace edgewise {

// Tenants for which there can be no plan, with the cause and the remedy.
struct Refusal {
  std::vector<std::size_t> tenants;
  std::string cause;
};

// Each tenant whose fewest replicas cannot fit, with every server on and its lowest CPU request. If
// each fits alone, some that cannot fit together. Only what is sure is refused: pods that pass may
// still have no packing.
std::vector<Refusal> minimums_that_cannot_fit(const Site& site);

}  // namespace edgewise
