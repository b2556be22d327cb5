#include <algorithm>
#include <limits>

#include "mdp/evaluation/figures.h"
#include "mdp/evaluation/simulator.h"
#include "mdp/methods/coupling.h"
#include "mdp/methods/knapsack.h"
#include "mdp/methods/market.h"

// Each tenant is solved alone with servers dearer by a price. In each slot the site's servers go
// where they make the summed cost to go least. Of a few prices, the one that costs least is kept.
namespace edgewise::mdp {
namespace {

constexpr std::size_t most_tenants_shared_exactly = 8;
constexpr double close_enough_to_bound = 1e-3;
constexpr double trial_noise = 0.02;  // a short simulation cannot tell smaller gaps apart

// One tenant's costs to go, with those of one queue length side by side.
class Bidder {
 public:
  Bidder(const Grid& grid, const std::vector<double>& costs_to_go)
      : costs_(grid.axes().front().tenant.costs),
        options_(grid.allocations()),
        by_queue_(costs_to_go.size()) {
    for (int servers = 0; servers < options_; ++servers) {
      for (std::size_t waiting = 0; waiting < grid.block(); ++waiting) {
        by_queue_[waiting * options_ + servers] = costs_to_go[grid.state(servers, waiting)];
      }
    }
  }

  // The cost of 0, 1, ... servers, up to the cheapest number.
  void bid(int waiting, int on, std::vector<double>& curve) const {
    curve.resize(options_);
    const double* costs_to_go = &by_queue_[static_cast<std::size_t>(waiting) * options_];
    for (int servers = 0; servers < options_; ++servers) {
      curve[servers] = costs_to_go[servers] + costs_.switching(on, servers);
    }
    curve.erase(std::ranges::min_element(curve) + 1, curve.end());
  }

 private:
  Costs costs_;
  int options_;
  std::vector<double> by_queue_;
};

Rule auction(std::vector<Bidder> all_bidders, int total) {
  return [bidders = std::move(all_bidders), total](std::span<const int> queues,
                                                   std::span<int> servers) {
    thread_local CostCurves curves;
    curves.resize(bidders.size());
    int wanted = 0;
    for (std::size_t i = 0; i < bidders.size(); ++i) {
      bidders[i].bid(queues[i], servers[i], curves[i]);
      servers[i] = static_cast<int>(curves[i].size()) - 1;
      wanted += servers[i];
    }
    if (wanted <= total) {
      return;
    }
    if (bidders.size() <= most_tenants_shared_exactly) {
      share_exactly(curves, total, servers);
    } else {
      share_greedily(curves, total, servers);
    }
  };
}

// The price stands for the shortage in later slots; this slot's is settled by the auction.
Policy policy_at(const Problem& problem, const Market& market, Market::Response response) {
  const auto costs_to_go = market.costs_to_go();
  std::vector<Bidder> bidders;
  bidders.reserve(costs_to_go.size());
  for (std::size_t i = 0; i < costs_to_go.size(); ++i) {
    bidders.emplace_back(*response.own_policies[i].grid, costs_to_go[i]);
  }
  return couple(problem, std::move(response.own_policies),
                auction(std::move(bidders), problem.servers));
}

// Good enough to rank prices. The simulation's seed is not the one that the figures come from.
double rough_cost(const Problem& problem, const Policy& policy) {
  const double discount = problem.criterion.discount;
  if (policy.rule) {
    const Experiment trial{.runs = 2, .slots = 1000, .seed = ~problem.seed};
    return simulate(policy, trial, discount).discounted_cost.mean;
  }
  return costs_of(policy.tables, discount, {.movement = 1e-6, .work = 1e10})
      .total(&TenantFigures::cost);
}

// At the clearing price itself a tenant may be indifferent to being served at all, so stay just
// under it. That price balances only the mean demand for servers and ignores peaks that coincide,
// so other prices are tried too.
std::vector<double> prices_to_try(const Problem& problem, double clearing) {
  double server_cost = 0;
  for (const Tenant& tenant : problem.tenants) {
    server_cost += tenant.costs.server / static_cast<double>(problem.tenants.size());
  }
  std::vector<double> prices = {0.998 * clearing};
  if (server_cost > 0) {
    prices.insert(prices.end(), {server_cost, 4 * server_cost, 16 * server_cost});
  }
  return prices;
}

Proposal propose_price(const Problem& problem) {
  Market market(problem);
  Market::Response free = market.respond(0, false);
  Proposal proposal{.convergence = free.convergence, .lower_bound = free.bound, .price = 0};
  if (always_fit_together(free.own_policies, problem.servers)) {
    proposal.policy = Policy{std::move(free.own_policies)};
    return proposal;
  }
  const Market::Response clearing = market.clear();
  const double bound = std::max(free.bound, clearing.bound);
  proposal.lower_bound = bound;

  double least = std::numeric_limits<double>::infinity();
  for (const double price : prices_to_try(problem, clearing.price)) {
    Policy policy = policy_at(problem, market, market.respond(price, true));
    if (const double cost = rough_cost(problem, policy); cost < least) {
      least = cost;
      proposal.policy = std::move(policy);
      proposal.price = price;
    }
    if (least - bound <= bound * (proposal.policy->rule ? trial_noise : close_enough_to_bound)) {
      break;
    }
  }
  return proposal;
}

// Two sets of tables are held: those of the best price so far, and those of the price being tried.
GridSize size_of_price(const Problem& problem) {
  GridSize size = size_of_own_grids(problem.tenants, problem.servers, true);
  size.bytes = 2 * size.bytes + coupling_bytes(problem);
  return size;
}

}  // namespace

const Method price_method{"price", "each tenant is solved alone, and pays a price for each server",
                          propose_price, size_of_price};

}  // namespace edgewise::mdp
