#include "packing/placement/rebalance.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "packing/placement/kernels.h"
#include "packing/placement/soft_peak.h"
#include "packing/random.h"

namespace edgewise::packing {
namespace {

// A cost this many times that of a placement from scratch is about 3% more load on each server.
constexpr double tolerated_cost = 2;

// A move or swap is made only if it saves this share of the cost of the servers that it relieves.
constexpr double least_saving = 0.002;

// Lowers the cost of a Balance with a limited number of workloads away from their origin.
class Mover {
 public:
  Mover(Balance& balance, Placement origin, int moves_left)
      : balance_(&balance), origin_(std::move(origin)), moves_left_(moves_left) {}

  void lower_cost_to(double goal, std::uint64_t seed) {
    constexpr int most_passes = 20;
    Random random(seed);
    for (int pass = 0; pass < most_passes; ++pass) {
      while (balance_->cost() > goal && relieve_a_server()) {
      }
      if (balance_->cost() <= goal || !swap_pass(random)) {
        return;
      }
    }
  }

 private:
  // In moves: 1 to leave its origin, -1 to return there, and otherwise 0.
  int moves_needed(std::size_t workload, int server) const {
    const auto is_away = [&](int at) {
      return origin_[workload] != unplaced && origin_[workload] != at ? 1 : 0;
    };
    return is_away(server) - is_away(balance_->placement()[workload]);
  }

  // Makes the best move from the costliest server that has one.
  bool relieve_a_server() {
    std::vector<float> costs(balance_->servers());
    for (int server = 0; server < balance_->servers(); ++server) {
      costs[server] = balance_->counted_cost_of(server);
    }
    return std::ranges::any_of(largest_first(costs), [&](std::size_t server) {
      return make_best_move(static_cast<int>(server));
    });
  }

  bool make_best_move(int from) {
    double best_change = -least_saving * balance_->counted_cost_of(from);
    std::optional<std::pair<std::size_t, int>> best;
    for (std::size_t workload = 0; workload < origin_.size(); ++workload) {
      if (balance_->placement()[workload] != from) {
        continue;
      }
      const int to = balance_->cheapest_server(workload);
      const double change = balance_->cost_of_move(workload, to);
      if (change < best_change && moves_needed(workload, to) <= moves_left_) {
        best_change = change;
        best = {workload, to};
      }
    }
    if (best) {
      moves_left_ -= moves_needed(best->first, best->second);
      balance_->move(best->first, best->second);
    }
    return best.has_value();
  }

  // Tries random swaps, for when no single move helps. Tells whether it made any.
  bool swap_pass(Random& random) {
    constexpr std::size_t tries_each = 20;
    const Placement& placement = balance_->placement();
    bool any = false;
    for (std::size_t attempt = 0; attempt < tries_each * origin_.size(); ++attempt) {
      const std::size_t a = attempt % origin_.size();
      const std::size_t b = random_below(origin_.size(), random);
      const int moves = moves_needed(a, placement[b]) + moves_needed(b, placement[a]);
      const float change = moves <= moves_left_ ? balance_->cost_of_swap(a, b) : 0;
      if (change < 0 && -change > least_saving * (balance_->counted_cost_of(placement[a]) +
                                                  balance_->counted_cost_of(placement[b]))) {
        moves_left_ -= moves;
        balance_->swap(a, b);
        any = true;
      }
    }
    return any;
  }

  Balance* balance_;
  Placement origin_;
  int moves_left_;
};

// The start's servers, those that are easiest to empty last: fewest workloads, then least load.
std::vector<int> by_cost_of_emptying(const Loads& loads, const Placement& start) {
  const std::vector<int> servers = servers_in(start);
  const Placement row_of = without_holes(start);
  std::vector<float> keys(servers.size());
  for (std::size_t workload = 0; workload < start.size(); ++workload) {
    if (row_of[workload] != unplaced) {
      const float mean = row_sum(loads[workload]) / static_cast<float>(loads.width());
      keys[row_of[workload]] += 1 + mean / 2;
    }
  }
  std::vector<int> order;
  for (const std::size_t row : largest_first(keys)) {
    order.push_back(servers[row]);
  }
  return order;
}

class Rebalancer {
 public:
  Rebalancer(const Loads& loads, const Placement& start, const Apart& apart,
             const Rebalancing& options)
      : loads_(&loads),
        start_(start),
        apart_(&apart),
        options_(options),
        factors_(loads, options.servers),
        fresh_cost_(balance_on(factors_, apart, options.servers, options.seed).cost()),
        numbers_(by_cost_of_emptying(loads, start)) {}

  Placement run() const {
    int enough = std::max(static_cast<int>(numbers_.size()), options_.servers);
    Outcome best = *keeping(enough);
    int too_few = options_.servers - 1;
    while (enough - too_few > 1) {
      const int middle = std::midpoint(too_few, enough);
      if (auto outcome = keeping(middle); outcome && outcome->is_safe) {
        best = std::move(*outcome);
        enough = middle;
      } else {
        too_few = middle;
      }
    }
    return best.placement;
  }

 private:
  struct Outcome {
    Placement placement;
    bool is_safe = false;
  };

  // Nothing if the moves cannot empty the other servers.
  std::optional<Outcome> keeping(int servers) const {
    Balance balance(factors_, *apart_, servers);
    const Placement index_of = indices();
    const auto is_evicted = [&](int index) { return index >= servers; };
    int moves_left =
        options_.most_moves - static_cast<int>(std::ranges::count_if(index_of, is_evicted));
    if (moves_left < 0) {
      return std::nullopt;
    }
    Placement origin(start_.size(), unplaced);
    for (std::size_t workload = 0; workload < start_.size(); ++workload) {
      const int index = index_of[workload];
      if (index == unplaced || is_evicted(index)) {
        continue;
      }
      if (moves_left > 0 && !apart_->allows(workload, index, balance.placement())) {
        --moves_left;
      } else {
        origin[workload] = index;
        balance.move(workload, index);
      }
    }
    balance.place_the_rest();
    Mover(balance, origin, moves_left)
        .lower_cost_to(fresh_cost_ * (1 + least_saving), options_.seed);
    return Outcome{.placement = numbered(balance, servers),
                   .is_safe = balance.cost() <= tolerated_cost * fresh_cost_ &&
                              !apart_->broken_pair(balance.placement()) &&
                              overload(*loads_, balance.placement()) <= options_.overload};
  }

  // The start, with each server as its place in `numbers_`.
  Placement indices() const {
    std::map<int, int> index_of{{unplaced, unplaced}};
    for (std::size_t index = 0; index < numbers_.size(); ++index) {
      index_of[numbers_[index]] = static_cast<int>(index);
    }
    Placement placement = start_;
    for (int& server : placement) {
      server = index_of[server];
    }
    return placement;
  }

  // New servers take the lowest numbers that are free.
  Placement numbered(const Balance& balance, int kept) const {
    std::vector<int> numbers = numbers_;
    numbers.resize(std::min<std::size_t>(numbers.size(), kept));
    const std::vector<int> taken = servers_in(numbers);
    for (int number = 0; std::ssize(numbers) < balance.servers(); ++number) {
      if (!std::ranges::binary_search(taken, number)) {
        numbers.push_back(number);
      }
    }
    Placement placement = balance.placement();
    for (int& server : placement) {
      server = numbers[server];
    }
    return placement;
  }

  const Loads* loads_;
  Placement start_;
  const Apart* apart_;
  Rebalancing options_;
  RiskFactors factors_;
  double fresh_cost_;
  std::vector<int> numbers_;
};

}  // namespace

Placement rebalance(const Loads& loads, const Placement& start, const Apart& apart,
                    const Rebalancing& options) {
  return Rebalancer(loads, start, apart, options).run();
}

int count_moves(const Placement& from, const Placement& to) {
  int moves = 0;
  for (std::size_t workload = 0; workload < from.size(); ++workload) {
    moves += from[workload] != unplaced && from[workload] != to[workload] ? 1 : 0;
  }
  return moves;
}

}  // namespace edgewise::packing
