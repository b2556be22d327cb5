#pragma once

#include <functional>
#include <map>
#include <vector>

namespace edgewise {

// Finds the cheapest settings that keep to an error budget. One setting, the safety level, trades
// cost for fewer misses and is found by bisection. The other parameters are found by coordinate
// descent from the best point so far.
class ParameterSearch {
 public:
  using Parameters = std::vector<int>;  // for each, the index of its value
  struct Setting {
    Parameters parameters;
    int safety = 0;  // higher is safer and costs more

    auto operator<=>(const Setting&) const = default;
  };
  struct Outcome {
    double spent = 0;
    double cost = 0;
  };
  struct Entry {
    Setting setting;
    Outcome outcome;
  };
  struct Space {
    std::vector<int> value_counts;  // how many values each parameter has
    int safety_levels = 1;
    std::function<Outcome(const Setting&)> trial;  // called from several threads
  };

  ParameterSearch(Space space, const Setting& first);

  void try_points(const std::vector<Parameters>& points, double budget);
  void sweep(double budget);   // tries the neighbours of the best, one parameter after the other
  void refine(double budget);  // sweeps for as long as that gains

  // The cheapest within the budget, or else the one that spends least.
  Entry best(double budget) const;
  // The Pareto frontier of cost and budget spent, from the cheapest to the safest. A setting is
  // left out if a safer one costs almost the same.
  std::vector<Entry> frontier() const;

 private:
  using Tried = std::map<Setting, Outcome>;

  std::vector<Parameters> neighbours(const Parameters& parameters, std::size_t parameter) const;
  Tried try_safety_levels(const Parameters& parameters, int guess, double budget,
                          double cost_to_beat) const;

  Space space_;
  Tried tried_;
};

}  // namespace edgewise
