#pragma once

#include <map>
#include <vector>

#include "policy/method.h"

namespace edgewise {

// Searches HPA settings in the fast world: the target, the minimum, both stabilisation windows and
// the growth policy.
class HpaShortlist {
 public:
  struct Entry {
    Choice choice;
    TenantTrial rough;
  };

  // `static_size` is the fixed count that would do; no higher minimum is tried.
  HpaShortlist(const TenantPast& past, bool within_request, int static_size);

  void survey(double budget);  // a coarse grid
  void refine(double budget);  // downhill from the best so far

  // The settings tried that no other beats on both counts, from the cheapest to the safest.
  std::vector<Entry> frontier() const;

 private:
  // All but the target, as positions in the lists of values to try.
  struct Shape {
    int minimum = 0;
    int down_window = 0;
    int up_window = 0;
    int growth = 0;

    auto operator<=>(const Shape&) const = default;
  };
  struct Setting {
    Shape shape;
    int target = 0;

    auto operator<=>(const Setting&) const = default;
  };
  using Trials = std::map<Setting, TenantTrial>;

  Choice choice_of(const Setting& setting) const;
  Trials::value_type best(double budget) const;
  std::vector<Shape> neighbours(const Shape& shape) const;
  void try_shapes(const std::vector<Shape>& shapes, double budget);
  Trials try_targets(const Shape& shape, int guess, double budget, double pod_hours_to_beat) const;

  const TenantPast* past_;
  std::vector<int> targets_;   // in percent, highest first
  std::vector<int> minimums_;  // lowest first
  Trials tried_;
};

}  // namespace edgewise
