#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <Eigen/SparseCore>
#include <cmath>

#include "mdp/study.h"
#include "studies/mdp/model_file.h"

namespace edgewise::mdp {
namespace {

constexpr double compared_tolerance = 1e-9;

Model paper_model() {
  return read_mdp_model(EDGEWISE_SOURCE_DIR "/examples/conservative-mdp.yaml");
}

Tenant second_tenant(std::int64_t queue) {
  Tenant tenant = paper_model().tenants[1];
  tenant.queue = static_cast<int>(queue);
  return tenant;
}

// The usual way, as in MDP toolboxes: a sparse matrix and a cost vector for each action.
class SparseModel {
 public:
  SparseModel(const Tenant& tenant, int servers) {
    const Grid grid(std::span(&tenant, 1), servers);
    for (int action = 0; action <= servers; ++action) {
      add_action(grid, action);
    }
  }

  // Relative value iteration, undamped, with the solver's own rule for stopping.
  double least_average_cost(int& sweeps) const {
    Eigen::VectorXd values = Eigen::VectorXd::Zero(costs_.front().size());
    Eigen::VectorXd best;
    Eigen::VectorXd option;
    for (sweeps = 1;; ++sweeps) {
      best.setConstant(values.size(), HUGE_VAL);
      for (std::size_t action = 0; action < moves_.size(); ++action) {
        option.noalias() = moves_[action] * values;
        best = best.cwiseMin(option + costs_[action]);
      }
      const double low = (best - values).minCoeff();
      const double high = (best - values).maxCoeff();
      if (high - low <= compared_tolerance * low) {
        return high;
      }
      values = best.array() - best[0];
    }
  }

 private:
  void add_action(const Grid& grid, int action) {
    const Axis& axis = grid.axes().front();
    const Costs& prices = axis.tenant.costs;
    const Histogram& service = axis.service[action];
    const auto states = static_cast<Eigen::Index>(grid.states());
    Eigen::VectorXd& costs = costs_.emplace_back(states);
    std::vector<Eigen::Triplet<double>> entries;
    for (int state = 0; state < states; ++state) {
      const int waiting = state % axis.length();
      costs[state] = prices.waiting * waiting + prices.server * action +
                     prices.lost * axis.lost[waiting] +
                     prices.switching(state / axis.length(), action);
      for (int a = 0; a < axis.arrivals.size(); ++a) {
        const int held = std::min(waiting + axis.arrivals.first() + a, axis.tenant.queue);
        for (int d = 0; d < service.size(); ++d) {
          entries.emplace_back(state, grid.state(action, std::max(held - service.first() - d, 0)),
                               axis.arrivals.weights()[a] * service.weights()[d]);
        }
      }
    }
    moves_.emplace_back(states, states).setFromTriplets(entries.begin(), entries.end());
  }

  std::vector<Eigen::SparseMatrix<double, Eigen::RowMajor>> moves_;
  std::vector<Eigen::VectorXd> costs_;
};

// Building the matrices is not timed.
void sparse_value_iteration(benchmark::State& state) {
  const SparseModel model(second_tenant(state.range(0)), 8);
  int sweeps = 0;
  while (state.KeepRunning()) {
    state.counters["cost"] = model.least_average_cost(sweeps);
  }
  state.counters["sweeps"] = sweeps;
}

// Building the grid and reading off the policy are timed.
void structured_value_iteration(benchmark::State& state) {
  const Tenant tenant = second_tenant(state.range(0));
  while (state.KeepRunning()) {
    const Solution solution = solve(make_grid(tenant, 8), {.tolerance = compared_tolerance});
    state.counters["cost"] = solution.cost.high;
    state.counters["sweeps"] = solution.sweeps;
  }
}

// All that the command does for one row: the solve and its figures.
void time_study(benchmark::State& state, const Method& method, const std::vector<Tenant>& tenants) {
  const Problem problem{.tenants = tenants, .servers = static_cast<int>(state.range(0))};
  while (state.KeepRunning()) {
    const Outcome outcome = study(method, problem);
    if (!outcome.converged || !outcome.objective) {
      state.SkipWithError("no converged policy");
      return;
    }
    state.counters["cost"] = *outcome.objective;
    state.counters["gap"] = *outcome.gap;
  }
}

// The peak is the whole program's, so this comes first.
void queue_of_10000(benchmark::State& state) {
  time_study(state, optimal_method, {second_tenant(10000)});
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void queue_of_10000_with_300_arrivals(benchmark::State& state) {
  Tenant tenant = second_tenant(10000);
  tenant.arrivals = gaussian_window(600, 17);
  time_study(state, optimal_method, {tenant});
}

void joint_optimum_of_the_pair(benchmark::State& state) {
  time_study(state, optimal_method, paper_model().tenants);
}

void constrained_for_the_pair(benchmark::State& state) {
  time_study(state, constrained_method, paper_model().tenants);
}

// Generated: the paper's pair 50 times over, no two tenants with the same arrivals.
void price_for_100_tenants(benchmark::State& state) {
  const Model model = paper_model();
  std::vector<Tenant> tenants;
  for (int i = 0; i < 100; ++i) {
    Tenant& tenant = tenants.emplace_back(model.tenants[i % 2]);
    tenant.arrivals = gaussian_window(tenant.arrivals.last(), 1.5 + i / 100.0);
  }
  time_study(state, price_method, tenants);
}

void in_milliseconds(benchmark::internal::Benchmark* family) {
  family->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime()->UseRealTime();
}

BENCHMARK(queue_of_10000)->ArgName("servers")->Arg(256)->Apply(in_milliseconds);
BENCHMARK(sparse_value_iteration)->ArgName("queue")->Arg(100)->Arg(300)->Apply(in_milliseconds);
BENCHMARK(structured_value_iteration)->ArgName("queue")->Arg(100)->Arg(300)->Apply(in_milliseconds);
BENCHMARK(joint_optimum_of_the_pair)
    ->ArgName("servers")
    ->DenseRange(8, 20, 3)
    ->Apply(in_milliseconds);
BENCHMARK(constrained_for_the_pair)->ArgName("servers")->Arg(13)->Apply(in_milliseconds);
BENCHMARK(price_for_100_tenants)
    ->ArgName("servers")
    ->DenseRange(400, 700, 150)
    ->Apply(in_milliseconds);
BENCHMARK(queue_of_10000_with_300_arrivals)->ArgName("servers")->Arg(256)->Apply(in_milliseconds);

}  // namespace
}  // namespace edgewise::mdp

BENCHMARK_MAIN();
