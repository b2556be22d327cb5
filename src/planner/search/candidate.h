#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "policy/tuning/past.h"

namespace edgewise {

enum class Objective : std::uint8_t { energy, pod_hours, cost };

// By which another policy must beat the rival.
inline constexpr double lead_over_rival = 0.05;

// A whole policy, with its figures on the fitted window.
struct Candidate {
  std::string name;
  Policy policy;
  SiteTrial fitted;
  Fidelity fidelity = Fidelity::exact;  // of the figures; only an exact one can be recommended
  double surcharge = 0;            // for its risk, as a share of its cost; only a tuned one has any
  bool allowed = true;             // it uses only methods that may be recommended
  std::optional<SiteTrial> draft;  // what the fast world made of an exact one
  std::string outcome;             // why it won or lost
};

double cost_of(const Candidate& candidate, Objective objective);

// The position of the best. Safety comes first, as `safest_of` judges it. Among the safest, the
// lowest on the objective wins, with its surcharge. Where several are within 1% of that, the other
// objective decides, and where they are within 1% on both, the first one wins.
std::size_t best_of(std::span<const Candidate> candidates, const Site& site, Objective objective);

// Recommends the rival, unless the flags rule it out, or it misses an SLO where another policy does
// better, or one that is as safe beats it by 5%. Writes each candidate's outcome.
std::size_t recommend(std::vector<Candidate>& candidates, std::size_t rival, const Site& site,
                      Objective objective);

}  // namespace edgewise
