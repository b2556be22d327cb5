#pragma once

#include <vector>

#include "planner/evaluate/replanner.h"
#include "world/traffic/steady_load.h"

namespace edgewise {

// What a change might save, from the fitted window alone and without a search. It only shortlists.
// Threads may share it.
class SavingEstimate {
 public:
  // `scenario` is the one that was planned, with the tenants in `kept` kept as they are.
  SavingEstimate(const Scenario& scenario, std::vector<std::size_t> kept, Policy recommended,
                 const Replanner& replanner);

  // As a share of the energy: the fall in a fast replay or in the lower bound, whichever is more.
  // The replay knows every rule, and the bound what a new search might make of the room.
  double share_saved_by(const SiteChange& change) const;

 private:
  struct Energies {
    double bound_kwh = 0;
    double recommended_kwh = 0;
    double plain_kwh = 0;
  };

  // Under the recommended policy, or under plain HPAs and a plain node scaler.
  double replayed_kwh(const Scenario& scenario, bool is_plain) const;

  const Site* site_;
  std::vector<std::size_t> kept_;
  Policy recommended_;
  const Replanner* replanner_;
  std::vector<SteadyLoad> steady_;
  Energies unchanged_;
};

}  // namespace edgewise
