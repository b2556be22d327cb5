#pragma once

#include <span>
#include <vector>

#include "planner/bound/relaxation.h"

namespace edgewise {

// A figure for each of a tenant's two allowances. Work that is lost counts in both.
struct ByAllowance {
  double late = 0;
  double lost = 0;
};

// What a minute costs in each state, if due work may be left undone at a price.
class MinuteCost {
 public:
  // The prices are each tenant's, in watts a core.
  MinuteCost(const Relaxation& relaxation, std::span<const ByAllowance> prices);

  void enter(std::size_t minute);
  Watts in_state(std::size_t state);  // `never` if it breaks a rule
  // Adds the CPU time that each tenant then leaves undone.
  void add_misses(std::size_t state, std::span<ByAllowance> missed_s);

 private:
  // The ways to need less of something by leaving work undone, the cheapest first.
  class Shedding {
   public:
    Shedding(std::span<const ServerNeed::Use> uses, std::span<const ByAllowance> prices);

    void enter(std::span<const DueWork::Due> due);
    double most() const { return freed_.back(); }
    double freed_for_less_than(Watts price) const;
    Watts cost_of(double shortage) const;
    void add_misses(double shortage, std::span<ByAllowance> missed_s) const;

   private:
    struct Step {
      ServerNeed::Use use;
      bool is_lost;
      Watts price;  // of a unit that is freed
    };

    const DueWork::Due* entered_ = nullptr;
    std::vector<Step> steps_;
    std::vector<double> freed_;  // before each step, and after the last
    std::vector<Watts> costs_;   // the same
  };

  // Each limit is a relaxation of its own, so the one that costs most counts.
  struct Outcome {
    Watts cost = 0;
    const Shedding* shedding = nullptr;
    double shortage = 0;
  };

  Outcome outcome_for_cores(std::size_t state) const;
  Outcome outcome_in(std::size_t state);

  const Relaxation* relaxation_;
  std::size_t minute_ = 0;
  Shedding for_cores_;
  std::vector<Shedding> for_limits_;
  std::vector<double> worth_doing_;  // the cores of work, at each tier's watts
};

}  // namespace edgewise
