#include "mdp/methods/programme.h"

#include <ClpSimplex.hpp>
#include <algorithm>
#include <cmath>
#include <map>

#include "mdp/solving/flow.h"

// Columns come in three groups, each by state: running a slot there, switching one server on, and
// switching one off. A state's row balances the probability that enters and leaves it.
//
// Left alone, the programme mixes recurrent classes, such as "5 servers for ever" and "6 for ever",
// although one run stays in one of them. So a policy must now and then decide as if all its servers
// were on, and with all on it must keep them until the queue is short. Its states then form one
// class.
namespace edgewise::mdp {
namespace {

constexpr double reset_chance = 0.004;
constexpr double least_entry = 1e-11;
constexpr double total_share = 1e3;  // not 1, so that rare states stand clear of Clp's tolerance
constexpr double least_flow = 1e-8;
constexpr double simplex_work = 1e10;  // pivots times entries: about half a minute

enum ExtraRow : std::uint8_t { total_row, late_row, loss_row, extra_rows };

// By the requests waiting: the admitted arrivals that `served` places do not reach.
std::vector<double> late_arrivals(const Axis& axis, const Histogram& served) {
  const int full = axis.tenant.queue;
  std::vector<double> unreached(full + 1);  // E (held - served)+
  double below = 0;
  for (int held = 1; held <= full; ++held) {
    const int tap = held - 1 - served.first();
    below += tap >= 0 && tap < served.size() ? served.weights()[tap] : 0;
    unreached[held] = unreached[held - 1] + below;
  }
  std::vector<double> late(full + 1);
  for (int waiting = 0; waiting <= full; ++waiting) {
    for (int k = 0; k < axis.arrivals.size(); ++k) {
      const int held = std::min(full, waiting + axis.arrivals.first() + k);
      late[waiting] += axis.arrivals.weights()[k] * (unreached[held] - unreached[waiting]);
    }
  }
  return late;
}

// The objective in units of the dearest energy term, or in servers if energy is free.
Costs objective_of(const Costs& costs, Programme::Kind kind) {
  const double unit = std::max({costs.server, costs.switch_on, costs.switch_off});
  if (kind == Programme::Kind::bound || unit == 0) {
    return {.server = 1};
  }
  return {.server = costs.server / unit,
          .switch_on = costs.switch_on / unit,
          .switch_off = costs.switch_off / unit};
}

}  // namespace

struct Programme::Columns {
  std::vector<CoinBigIndex> starts = {0};
  std::vector<int> rows;
  std::vector<double> entries;
  std::vector<double> costs;
  std::vector<double> limits;

  void add(const std::map<int, double>& column, double cost) {
    for (const auto& [row, entry] : column) {
      if (std::abs(entry) > least_entry) {
        rows.push_back(row);
        entries.push_back(entry);
      }
    }
    starts.push_back(static_cast<CoinBigIndex>(rows.size()));
    costs.push_back(cost);
    limits.push_back(column.empty() ? 0 : COIN_DBL_MAX);
  }
  void forbid() { add({}, 0); }
};

Programme::Programme(SharedGrid grid, Kind kind, int fewest)
    : grid_(std::move(grid)),
      kind_(kind),
      fewest_(fewest),
      balance_rows_(static_cast<int>(kind == Kind::bound ? grid_->block() : grid_->states())),
      simplex_(std::make_unique<ClpSimplex>()) {
  Columns columns;
  add_running_columns(columns);
  if (kind == Kind::policy) {
    add_switching_columns(columns);
  }
  const int rows = balance_rows_ + extra_rows;
  std::vector<double> lower(rows);
  lower[balance_rows_ + total_row] = total_share;
  std::vector<double> upper = lower;
  // The others imply this row, but for rounding.
  lower[row_of(grid_->servers(), 0)] = -COIN_DBL_MAX;
  upper[row_of(grid_->servers(), 0)] = COIN_DBL_MAX;

  simplex_->setLogLevel(0);
  simplex_->loadProblem(static_cast<int>(columns.costs.size()), rows, columns.starts.data(),
                        columns.rows.data(), columns.entries.data(), nullptr, columns.limits.data(),
                        columns.costs.data(), lower.data(), upper.data());
  simplex_->scaling(0);
  const double pivots = simplex_work / static_cast<double>(columns.entries.size());
  // Far more pivots than rows means that the simplex is lost in rounding.
  const double ample = kind == Kind::bound ? 20.0 * rows : 2.0 * (rows - row_of(fewest, 0));
  simplex_->setMaximumIterations(static_cast<int>(std::min(pivots, ample + 1000)));
}

Programme::~Programme() = default;

int Programme::row_of(int servers, int waiting) const {
  return kind_ == Kind::bound ? waiting : static_cast<int>(grid_->state(servers, waiting));
}

void Programme::add_running_columns(Columns& columns) const {
  const Axis& axis = grid_->axes().front();
  const Tenant& tenant = axis.tenant;
  const int all = grid_->servers();
  const double offered = tenant.arrivals.mean() > 0 ? tenant.arrivals.mean() : 1;
  const double reset = kind_ == Kind::policy ? reset_chance : 0;
  const Costs objective = objective_of(tenant.costs, kind_);
  Flow flow(*grid_);
  for (std::size_t state = 0; state < grid_->state(fewest_, 0); ++state) {
    columns.forbid();
  }
  for (int servers = fewest_; servers <= all; ++servers) {
    const Histogram& later = axis.service[kind_ == Kind::bound ? all : servers];
    std::vector<double> late =
        late_arrivals(axis, later.times(tenant.slo.deadline_slots, tenant.queue)
                                .plus(axis.service[servers], tenant.queue));
    for (int waiting = 0; waiting <= tenant.queue; ++waiting) {
      std::map<int, double> column = {{row_of(servers, waiting), 1},
                                      {balance_rows_ + total_row, 1},
                                      {balance_rows_ + late_row, late[waiting] / offered},
                                      {balance_rows_ + loss_row, axis.lost[waiting] / offered}};
      const CellMass start{static_cast<std::size_t>(waiting), 1};
      flow.advance(servers, std::span(&start, 1)).for_each_cell([&](std::size_t next, double mass) {
        column[row_of(servers, static_cast<int>(next))] -= (1 - reset) * mass;
        column[row_of(all, static_cast<int>(next))] -= reset * mass;
      });
      columns.add(column, objective.server * servers + reset * objective.switching(servers, all));
    }
  }
}

void Programme::add_switching_columns(Columns& columns) const {
  const Tenant& tenant = grid_->axes().front().tenant;
  const Costs objective = objective_of(tenant.costs, kind_);
  const int all = grid_->servers();
  const double short_queue = std::min(tenant.arrivals.mean(), tenant.queue / 2.0);
  for (const int change : {1, -1}) {
    for (int servers = 0; servers <= all; ++servers) {
      for (int waiting = 0; waiting <= tenant.queue; ++waiting) {
        const int next = servers + change;
        if (std::min(servers, next) < fewest_ || next > all ||
            (servers == all && waiting > short_queue)) {
          columns.forbid();
        } else {
          columns.add({{row_of(servers, waiting), 1}, {row_of(next, waiting), -1}},
                      objective.switching(servers, next));
        }
      }
    }
  }
}

Programme::Status Programme::solve(double late, double loss) {
  simplex_->setRowBounds(balance_rows_ + late_row, -COIN_DBL_MAX, late * total_share);
  simplex_->setRowBounds(balance_rows_ + loss_row, -COIN_DBL_MAX, loss * total_share);
  // The bound has few rows and many columns, which suits the primal method.
  if (kind_ == Kind::bound) {
    simplex_->primal();
  } else {
    simplex_->dual();
  }
  if (simplex_->isProvenOptimal()) {
    return Status::solved;
  }
  return simplex_->isProvenPrimalInfeasible() ? Status::infeasible : Status::gave_up;
}

double Programme::mean_servers() const {
  const double* shares = simplex_->getColSolution();
  double sum = 0;
  for (int servers = 1; servers <= grid_->servers(); ++servers) {
    for (std::size_t waiting = 0; waiting < grid_->block(); ++waiting) {
      sum += servers * shares[grid_->state(servers, waiting)];
    }
  }
  return std::max(sum / total_share, 0.0);
}

// The chance of each number of servers: probability splits at every state as the solution's does.
// From a state that the solution never visits it goes up, and with all servers on it stays.
std::vector<double> Programme::chances_from(int servers, int waiting) const {
  const int all = grid_->servers();
  const auto flow = [&](std::size_t group, int on) {
    const double value =
        simplex_->getColSolution()[group * grid_->states() + grid_->state(on, waiting)];
    return value > least_flow ? value : 0;
  };
  std::vector<double> chances(all + 1);
  chances[servers] = 1;
  const auto pass_on = [&](int on, int change, double leaving, double staying) {
    const double moved = leaving > 0 ? chances[on] * leaving / (leaving + staying) : 0;
    chances[on] -= moved;
    chances[on + change] += moved;
  };
  for (int on = servers; on < all; ++on) {
    const double not_up = flow(0, on) + flow(2, on);
    pass_on(on, 1, not_up > 0 ? flow(1, on) : 1, not_up);
  }
  for (int on = all; on > 0; --on) {
    pass_on(on, -1, flow(2, on), flow(0, on));
  }
  return chances;
}

PolicyTable Programme::policy() const {
  PolicyTable table{.grid = grid_, .mixes = std::vector<std::vector<Choice>>(grid_->states())};
  const int all = grid_->servers();
  for (int waiting = 0; waiting < static_cast<int>(grid_->block()); ++waiting) {
    const std::vector<double> after_reset = chances_from(all, waiting);
    for (int servers = 0; servers <= all; ++servers) {
      const std::vector<double> usual = chances_from(servers, waiting);
      for (int next = 0; next <= all; ++next) {
        const double chance = std::lerp(usual[next], after_reset[next], reset_chance);
        if (chance > least_entry) {
          table.mixes[grid_->state(servers, waiting)].push_back({next, chance});
        }
      }
    }
  }
  return table;
}

double programme_entries(const Tenant& tenant, int servers) {
  return 2 * size_of(tenant, servers).sweep_work;
}

}  // namespace edgewise::mdp
