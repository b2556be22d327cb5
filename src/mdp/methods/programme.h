#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "mdp/policy.h"

class ClpSimplex;

namespace edgewise::mdp {

// A linear programme over the share of slots that one tenant spends in each state and action,
// with its loss and lateness as constraints.
class Programme {
 public:
  enum class Kind : std::uint8_t {
    // Least mean servers, if switching were free and lateness the least that the grid's servers
    // allow. No policy that meets the requirements does with fewer.
    bound,
    // Least energy. Lateness is taken as if the chosen servers stayed on until the deadline, which
    // is exact only for a deadline of 0 slots, so the policy has to be evaluated.
    policy,
  };
  enum class Status : std::uint8_t { solved, infeasible, gave_up };

  // The policy never chooses fewer than `fewest` servers.
  Programme(SharedGrid grid, Kind kind, int fewest = 0);
  Programme(const Programme&) = delete;
  Programme& operator=(const Programme&) = delete;
  ~Programme();

  // The budgets are shares of the offered requests. A later call starts from the last solution.
  Status solve(double late, double loss);

  double mean_servers() const;
  PolicyTable policy() const;

 private:
  struct Columns;

  int row_of(int servers, int waiting) const;
  void add_running_columns(Columns& columns) const;
  void add_switching_columns(Columns& columns) const;
  std::vector<double> chances_from(int servers, int waiting) const;

  SharedGrid grid_;
  Kind kind_;
  int fewest_;
  int balance_rows_;
  std::unique_ptr<ClpSimplex> simplex_;
};

// The entries of a programme's matrix, roughly.
double programme_entries(const Tenant& tenant, int servers);

}  // namespace edgewise::mdp
