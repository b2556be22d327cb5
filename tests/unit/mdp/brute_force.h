#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <vector>

#include "mdp/policy.h"

// The model written out outcome by outcome. It shares no arithmetic with the solver.
namespace edgewise::mdp::brute_force {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;
using Counts = std::vector<int>;
using Chances = std::map<int, double>;

inline Chances chances_of(const Histogram& histogram, int draws) {
  Chances sums = {{0, 1.0}};
  for (int draw = 0; draw < draws; ++draw) {
    Chances next;
    for (const auto& [sum, chance] : sums) {
      for (int k = 0; k < histogram.size(); ++k) {
        next[sum + histogram.first() + k] += chance * histogram.weights()[k];
      }
    }
    sums = next;
  }
  return sums;
}

// Every list whose i-th entry is from 0 to most[i], and whose sum is at most `total`.
inline std::vector<Counts> all_counts(const Counts& most, int total) {
  std::vector<Counts> lists = {{}};
  for (const int limit : most) {
    std::vector<Counts> longer;
    for (const Counts& list : lists) {
      const int left = total - std::reduce(list.begin(), list.end());
      for (int count = 0; count <= std::min(limit, left); ++count) {
        longer.push_back(list);
        longer.back().push_back(count);
      }
    }
    lists = longer;
  }
  return lists;
}

// Gauss and Jordan, with the right-hand side as the last column.
inline Vector solve_linear(Matrix rows) {
  const std::size_t n = rows.size();
  for (std::size_t column = 0; column < n; ++column) {
    const auto size = [&](const Vector& row) { return std::abs(row[column]); };
    std::swap(rows[column], *std::ranges::max_element(rows.begin() + column, rows.end(), {}, size));
    const double* pivot = rows[column].data();
    for (std::size_t other = 0; other < n; ++other) {
      double* row = rows[other].data();
      const double factor = other == column ? 0 : row[column] / pivot[column];
      for (std::size_t k = column; factor != 0 && k <= n; ++k) {
        row[k] -= factor * pivot[k];
      }
    }
  }
  Vector solution(n);
  for (std::size_t i = 0; i < n; ++i) {
    solution[i] = rows[i][n] / rows[i][i];
  }
  return solution;
}

class DenseModel {
 public:
  DenseModel(const std::vector<Tenant>& tenants, int servers) : tenants_(tenants) {
    Counts sizes;
    for (const Tenant& tenant : tenants) {
      sizes.push_back(tenant.queue);
    }
    queues_ = all_counts(sizes, std::numeric_limits<int>::max());
    actions_ = all_counts(Counts(tenants.size(), servers), servers);
    for (const Counts& action : actions_) {
      for (const Counts& queue : queues_) {
        add_slot(queue, action);
      }
    }
  }

  // Howard's policy iteration: (1 - discount) times the least discounted cost from the empty state.
  double optimal_cost(double discount) const {
    std::vector<std::size_t> policy(states());
    while (true) {
      const Vector values = values_of(policy, discount);
      bool improved = false;
      for (std::size_t state = 0; state < states(); ++state) {
        double least = values[state] * (1 - 1e-13) - 1e-9;
        for (std::size_t action = 0; action < actions_.size(); ++action) {
          const Vector& next = next_queues_[after(state, action)];
          const double future = std::inner_product(next.begin(), next.end(),
                                                   values.begin() + action * queues_.size(), 0.0);
          if (const double value = cost(state, action) + discount * future; value < least) {
            least = value;
            policy[state] = action;
            improved = true;
          }
        }
      }
      if (!improved) {
        return (1 - discount) * values.front();
      }
    }
  }

 private:
  std::size_t states() const { return actions_.size() * queues_.size(); }
  std::size_t after(std::size_t state, std::size_t action) const {
    return action * queues_.size() + state % queues_.size();
  }

  void add_slot(const Counts& queue, const Counts& action) {
    double slot_cost = 0;
    Vector next(queues_.size(), 1.0);
    for (std::size_t i = 0; i < tenants_.size(); ++i) {
      const Tenant& tenant = tenants_[i];
      slot_cost += tenant.costs.waiting * queue[i] + tenant.costs.server * action[i];
      Chances own;
      for (const auto& [arrived, chance] : chances_of(tenant.arrivals, 1)) {
        const int held = std::min(queue[i] + arrived, tenant.queue);
        slot_cost += chance * tenant.costs.lost * (queue[i] + arrived - held);
        for (const auto& [served, luck] : chances_of(tenant.capacity, action[i])) {
          own[std::max(held - served, 0)] += chance * luck;
        }
      }
      for (std::size_t k = 0; k < queues_.size(); ++k) {
        next[k] *= own[queues_[k][i]];
      }
    }
    slot_costs_.push_back(slot_cost);
    next_queues_.push_back(next);
  }

  double cost(std::size_t state, std::size_t action) const {
    double sum = slot_costs_[after(state, action)];
    for (std::size_t i = 0; i < tenants_.size(); ++i) {
      const int change = actions_[action][i] - actions_[state / queues_.size()][i];
      sum += tenants_[i].costs.switch_on * std::max(change, 0) +
             tenants_[i].costs.switch_off * std::max(-change, 0);
    }
    return sum;
  }

  Vector values_of(const std::vector<std::size_t>& policy, double discount) const {
    Matrix rows(states(), Vector(states() + 1));
    for (std::size_t state = 0; state < states(); ++state) {
      const std::size_t action = policy[state];
      rows[state][state] = 1;
      rows[state].back() = cost(state, action);
      for (std::size_t k = 0; k < queues_.size(); ++k) {
        rows[state][after(k, action)] -= discount * next_queues_[after(state, action)][k];
      }
    }
    return solve_linear(rows);
  }

  std::vector<Tenant> tenants_;
  std::vector<Counts> queues_;
  std::vector<Counts> actions_;
  Vector slot_costs_;
  Matrix next_queues_;
};

// Servers on, then the slots that each waiting request has waited, oldest first.
using AgedQueue = std::pair<int, Counts>;

// Adds where `chance` goes in a slot to `next`, and returns the requests that it serves late.
inline double age_one_slot(const PolicyTable& policy, const AgedQueue& state, double chance,
                           std::map<AgedQueue, double>& next) {
  const Tenant& tenant = policy.grid->axes().front().tenant;
  const int servers = policy.actions[policy.grid->state(state.first, state.second.size())];
  const auto is_late = [&](int age) { return age > tenant.slo.deadline_slots; };
  double late = 0;
  for (const auto& [arrived, luck] : chances_of(tenant.arrivals, 1)) {
    for (const auto& [capacity, speed] : chances_of(tenant.capacity, servers)) {
      Counts ages = state.second;
      ages.resize(std::min<std::size_t>(ages.size() + arrived, tenant.queue), 0);
      const auto served = ages.begin() + std::min<std::ptrdiff_t>(capacity, std::ssize(ages));
      late += chance * luck * speed * std::count_if(ages.begin(), served, is_late);
      ages.erase(ages.begin(), served);
      for (int& age : ages) {
        age += is_late(age) ? 0 : 1;
      }
      next[{servers, ages}] += chance * luck * speed;
    }
  }
  return late;
}

// One tenant's late requests a slot, with every request's age in the state.
inline double late_requests(const PolicyTable& policy, double discount) {
  std::vector<AgedQueue> states = {{0, {}}};
  std::vector<std::map<AgedQueue, double>> moves;
  Vector late;
  while (moves.size() < states.size()) {
    const AgedQueue state = states[moves.size()];
    late.push_back(age_one_slot(policy, state, 1, moves.emplace_back()));
    for (const auto& [next, chance] : moves.back()) {
      if (std::ranges::find(states, next) == states.end()) {
        states.push_back(next);
      }
    }
  }
  Matrix rows(states.size(), Vector(states.size() + 1));
  for (std::size_t i = 0; i < states.size(); ++i) {
    rows[i][i] = 1;
    rows[i].back() = late[i];
    for (const auto& [next, chance] : moves[i]) {
      rows[i][std::ranges::find(states, next) - states.begin()] -= discount * chance;
    }
  }
  return (1 - discount) * solve_linear(rows).front();
}

}  // namespace edgewise::mdp::brute_force
