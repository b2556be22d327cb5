#include "mdp/evaluation/simulator.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <deque>
#include <random>

namespace edgewise::mdp {
namespace {

struct Counts {
  double in_time = 0;
  double late = 0;
  double lost = 0;
  double servers = 0;
  double waiting = 0;
  double energy = 0;
  double cost = 0;
  int max_servers = 0;

  double share(double requests) const { return requests / std::max(in_time + late + lost, 1.0); }
};

struct RunTotals {
  std::vector<Counts> tenants;
  double discounted_cost = 0;
};

using Random = std::mt19937_64;

// Each run has one stream for the policy and one for each tenant.
Random random_stream(std::uint64_t seed, std::size_t run, std::size_t stream) {
  std::seed_seq key{seed & 0xffffffff, seed >> 32, std::uint64_t{run}, std::uint64_t{stream}};
  return Random(key);
}

// From 0 to below 1. The standard's distributions differ between libraries.
double uniform(Random& random) {
  return static_cast<double>(random() >> 11) * 0x1p-53;
}

class RequestQueue {
 public:
  RequestQueue(const Axis& axis, const Random& random) : axis_(&axis), random_(random) {}

  int waiting() const { return waiting_; }
  Counts& counts() { return counts_; }

  // Returns the slot's cost.
  double run_slot(int slot, int servers) {
    const Costs& costs = axis_->tenant.costs;
    const double energy = costs.server * servers + costs.switching(servers_, servers);
    const int waited = waiting_;
    const int lost = admit(slot, axis_->tenant.arrivals.quantile(uniform(random_)));
    serve(slot, axis_->service[servers].quantile(uniform(random_)));
    servers_ = servers;

    const double cost = energy + costs.waiting * waited + costs.lost * lost;
    counts_.lost += lost;
    counts_.servers += servers;
    counts_.waiting += waited;
    counts_.energy += energy;
    counts_.cost += cost;
    counts_.max_servers = std::max(counts_.max_servers, servers);
    return cost;
  }

 private:
  struct Batch {
    int slot = 0;
    int requests = 0;
  };

  int admit(int slot, int arrivals) {
    const int admitted = std::min(arrivals, axis_->tenant.queue - waiting_);
    if (admitted > 0) {
      batches_.push_back({slot, admitted});
      waiting_ += admitted;
    }
    return arrivals - admitted;
  }

  void serve(int slot, int capacity) {
    while (capacity > 0 && !batches_.empty()) {
      Batch& oldest = batches_.front();
      const int served = std::min(capacity, oldest.requests);
      const bool is_late = slot - oldest.slot > axis_->tenant.slo.deadline_slots;
      (is_late ? counts_.late : counts_.in_time) += served;
      capacity -= served;
      waiting_ -= served;
      oldest.requests -= served;
      if (oldest.requests == 0) {
        batches_.pop_front();
      }
    }
  }

  const Axis* axis_;
  Random random_;
  std::deque<Batch> batches_;
  int waiting_ = 0;
  int servers_ = 0;
  Counts counts_;
};

void decide(const Policy& policy, std::span<const int> queues, std::span<int> servers,
            Random& random) {
  if (policy.rule) {
    policy.rule(queues, servers);
    return;
  }
  for (const PolicyTable& table : policy.tables) {
    const Grid& grid = *table.grid;
    const int allocation = grid.allocation_of(servers.first(grid.tenants()));
    const int chosen = table.draw(grid.state(allocation, grid.cell_of(queues)), uniform(random));
    std::ranges::copy(grid.shares(chosen), servers.begin());
    queues = queues.subspan(grid.tenants());
    servers = servers.subspan(grid.tenants());
  }
}

RunTotals run_once(const Policy& policy, const Simulation& plan, std::size_t run, double discount) {
  const Experiment& experiment = plan.experiment;
  Random policy_random = random_stream(experiment.seed, run, 0);
  std::vector<RequestQueue> queues;
  for (const PolicyTable& table : policy.tables) {
    for (const Axis& axis : table.grid->axes()) {
      queues.emplace_back(axis, random_stream(experiment.seed, run, queues.size() + 1));
    }
  }
  std::vector<int> waiting(queues.size());
  std::vector<int> servers(queues.size());
  RunTotals totals;
  double weight = 1;
  for (int slot = -plan.warm_up_slots; slot < experiment.slots; ++slot) {
    decide(policy, waiting, servers, policy_random);
    for (std::size_t i = 0; i < queues.size(); ++i) {
      if (slot == 0) {
        queues[i].counts() = {};
      }
      totals.discounted_cost += (1 - discount) * weight * queues[i].run_slot(slot, servers[i]);
      waiting[i] = queues[i].waiting();
    }
    constexpr double negligible_weight = 1e-30;  // and subnormal numbers are slow
    weight = weight > negligible_weight ? weight * discount : 0;
  }
  for (RequestQueue& queue : queues) {
    totals.tenants.push_back(queue.counts());
    totals.discounted_cost += weight * queue.counts().cost / experiment.slots;
  }
  return totals;
}

Estimate estimate(const std::vector<RunTotals>& runs,
                  const std::function<double(const RunTotals&)>& measure) {
  const auto count = static_cast<double>(runs.size());
  double sum = 0;
  for (const RunTotals& run : runs) {
    sum += measure(run);
  }
  Estimate result{.mean = sum / count};
  if (runs.size() > 1) {
    double squares = 0;
    for (const RunTotals& run : runs) {
      squares += std::pow(measure(run) - result.mean, 2);
    }
    const double t = boost::math::quantile(boost::math::students_t(count - 1), 0.975);
    result.margin = t * std::sqrt(squares / (count - 1) / count);
  }
  return result;
}

SimulatedTenant summarise_tenant(const std::vector<RunTotals>& runs, std::size_t i, int slots) {
  const auto share = [&](double Counts::* requests) {
    return estimate(
        runs, [&](const RunTotals& run) { return run.tenants[i].share(run.tenants[i].*requests); });
  };
  const auto a_slot = [&](double Counts::* sum) {
    return estimate(runs, [&](const RunTotals& run) { return run.tenants[i].*sum / slots; });
  };
  SimulatedTenant tenant{.in_time = share(&Counts::in_time),
                         .late = share(&Counts::late),
                         .loss = share(&Counts::lost),
                         .servers = a_slot(&Counts::servers),
                         .cost = a_slot(&Counts::cost).mean,
                         .energy = a_slot(&Counts::energy).mean,
                         .mean_queue = a_slot(&Counts::waiting).mean};
  // With no requests at all, none is late or lost.
  tenant.in_time.mean = std::max(1 - tenant.late.mean - tenant.loss.mean, 0.0);
  for (const RunTotals& run : runs) {
    tenant.max_servers = std::max(tenant.max_servers, run.tenants[i].max_servers);
  }
  return tenant;
}

}  // namespace

// A long queue takes longest to reach its steady state, as it may fill by only a fraction of a
// request in each slot.
int warm_up_slots(std::span<const Tenant> tenants, int counted_slots) {
  constexpr int least = 1000;
  constexpr int slots_a_place = 10;
  constexpr int longest_queue_awaited = 1'000'000;
  int slots = std::max(least, counted_slots / 10);
  for (const Tenant& tenant : tenants) {
    slots = std::max(slots, slots_a_place * std::min(tenant.queue, longest_queue_awaited));
  }
  return slots;
}

Simulation simulate(const Policy& policy, const Experiment& experiment, double discount) {
  Simulation simulation{.experiment = experiment};
  for (const PolicyTable& table : policy.tables) {
    for (const Axis& axis : table.grid->axes()) {
      const int own = warm_up_slots(std::span(&axis.tenant, 1), experiment.slots);
      simulation.warm_up_slots = std::max(simulation.warm_up_slots, own);
    }
  }
  std::vector<RunTotals> runs(experiment.runs);
  tbb::parallel_for(std::size_t{0}, runs.size(), [&](std::size_t run) {
    runs[run] = run_once(policy, simulation, run, discount);
  });

  const auto site_total = [&](double Counts::* sum) {
    return estimate(runs, [&](const RunTotals& run) {
      double total = 0;
      for (const Counts& counts : run.tenants) {
        total += counts.*sum;
      }
      return total / experiment.slots;
    });
  };
  simulation.cost = site_total(&Counts::cost);
  simulation.energy = site_total(&Counts::energy);
  simulation.servers = site_total(&Counts::servers);
  simulation.discounted_cost = estimate(runs, &RunTotals::discounted_cost);
  for (std::size_t i = 0; i < runs.front().tenants.size(); ++i) {
    simulation.tenants.push_back(summarise_tenant(runs, i, experiment.slots));
  }
  return simulation;
}

}  // namespace edgewise::mdp
