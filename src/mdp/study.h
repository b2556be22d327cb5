#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdp/evaluation/figures.h"
#include "mdp/evaluation/simulator.h"
#include "mdp/methods/method.h"

namespace edgewise::mdp {

// A method's policy under one criterion, and how that policy does in the long run.
struct Outcome {
  Proposal proposal;
  std::optional<Figures> figures;
  std::optional<Simulation> simulation;
  bool exact = true;  // false if the figures are the simulation's
  bool converged = true;
  bool slo_met = false;
  std::optional<double> objective;  // the cost a slot under the criterion
  // The share of the objective that a better policy might save, by the method's lower bound. For a
  // method without one, the widest bracket that its solves left.
  std::optional<double> gap;
};

// Solves, evaluates and, given an experiment, simulates. A policy that is too large to evaluate
// exactly is simulated in any case.
Outcome study(const Method& method, const Problem& problem,
              const std::optional<Experiment>& experiment = std::nullopt);

// One method with one number of servers.
struct Result {
  std::string method;
  int servers = 0;
  Outcome average;
  std::optional<Outcome> discounted;
  double solve_s = 0;
};

struct Results {
  Model model;
  std::optional<double> discount;
  std::vector<Result> rows;  // by servers, then method
  int featured_servers = 0;  // only the rows with this many keep their policies
};

}  // namespace edgewise::mdp
