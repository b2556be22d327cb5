#pragma once

#include <functional>
#include <map>
#include <vector>

namespace edgewise {

// Finds cheap settings that keep to a budget. One knob, the rung, trades cost for safety and is
// bisected; the others make up the shape, and are searched by steps from the best so far.
class KnobSearch {
 public:
  using Shape = std::vector<int>;  // a position on each knob
  struct Setting {
    Shape shape;
    int rung = 0;  // higher is safer and dearer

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
    std::vector<int> positions;  // how many each knob of the shape has
    int rungs = 1;
    std::function<Outcome(const Setting&)> trial;  // called from several threads
  };

  KnobSearch(Space space, const Setting& first);

  void try_shapes(const std::vector<Shape>& shapes, double budget);
  void refine(double budget);  // downhill from the best so far

  // The cheapest within the budget, or else the one that spends least.
  Entry best(double budget) const;
  // Those that no other beats on both counts, from the cheapest to the safest. One that a safer one
  // all but matches in cost is left out: that safety is nearly free.
  std::vector<Entry> frontier() const;

 private:
  using Tried = std::map<Setting, Outcome>;

  std::vector<Shape> neighbours(const Shape& shape, std::size_t knob) const;
  Tried try_rungs(const Shape& shape, int guess, double budget, double cost_to_beat) const;

  Space space_;
  Tried tried_;
};

}  // namespace edgewise
