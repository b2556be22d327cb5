#pragma once

#include <optional>
#include <vector>

#include "planner/replay/trials.h"

namespace edgewise {

// A whole policy in the fast world, with its risk of a miss on demand that is not seen yet.
struct Assessment {
  struct Exposure {
    double spent = 0;  // of its budget: in its worst days or with a design burst, whichever is more
    double risk = 0;   // about 1 where a miss is likely
  };

  Policy policy;
  SiteTrial trial;  // of the past as it was
  std::vector<Exposure> tenants;
  double cost = 0;

  double surcharge() const;  // the share of its cost that the site would give to be rid of the risk
  double with_risk() const { return cost * (1 + surcharge()); }
};

// Replays a policy twice: on the past as it was, and with its design bursts.
class Assessor {
 public:
  Assessor(const Trials& trials, bool for_cost);

  Assessment assess(Policy policy) const;
  // Nothing if the bursts alone show that the surcharge is no less than `most`.
  std::optional<Assessment> assess_if_below(Policy policy, double most) const;

 private:
  const Trials* trials_;
  Trials with_bursts_;
  bool for_cost_;
};

}  // namespace edgewise
