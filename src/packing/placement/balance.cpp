#include "packing/placement/balance.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "packing/placement/kernels.h"

namespace edgewise::packing {
namespace {

constexpr float sharpness = 25;
constexpr float pull_to_peak = 0.05F;

// Times a factor of at most e^25, and summed over a row, this still fits a float.
constexpr float highest_risk = 1e20F;

constexpr float forbidden = std::numeric_limits<float>::infinity();

Rows softened(const Loads& loads) {
  Rows rows(loads.size(), loads.width());
  for (std::size_t workload = 0; workload < loads.size(); ++workload) {
    auto out = rows[workload].begin();
    for (std::size_t resource = 0; resource < loads.resources(); ++resource) {
      const auto series = loads.of(workload, resource);
      const float peak =
          loads.resources() == 1 ? row_peak(loads[workload]) : std::ranges::max(series);
      out = std::ranges::transform(series, out, [&](float load) {
              return std::min(load + pull_to_peak * (peak - load), 1.0F);
            }).out;
    }
  }
  return rows;
}

}  // namespace

RiskFactors::RiskFactors(const Loads& loads, int servers)
    : rows(softened(loads)), width(loads.width()) {
  Rows total(1, width);
  for (std::size_t workload = 0; workload < rows.size(); ++workload) {
    add_row_to(total[0], rows[workload]);
  }
  // On far too few servers the exponentials would overflow, so the loads are scaled down.
  const float level = std::max(1.0F, row_peak(total[0]) / static_cast<float>(servers) / 1.5F);
  for (std::size_t workload = 0; workload < rows.size(); ++workload) {
    exponentiate(rows[workload], sharpness / level);
  }
}

Balance::Balance(const RiskFactors& factors, const Apart& apart, int servers)
    : factors_(&factors),
      apart_(&apart),
      placement_(factors.rows.size(), unplaced),
      risks_(0, factors.width),
      nothing_(1, factors.width, 1) {
  for (int server = 0; server < servers; ++server) {
    add_server();
  }
}

void Balance::add_server() {
  products_.emplace_back(factors_->width, std::exp(-sharpness));
  risks_.add_row();
  exchange(servers() - 1, nothing_[0], nothing_[0]);
}

void Balance::exchange(int server, Row joining, Row leaving) {
  exchange_factor(products_[server], joining, leaving, highest_risk, risks_[server]);
}

double Balance::cost_of(int server) const {
  return std::reduce(products_[server].begin(), products_[server].end());
}

float Balance::counted_cost_of(int server) const {
  return row_sum(risks_[server]);
}

double Balance::cost() const {
  double sum = 0;
  for (int server = 0; server < servers(); ++server) {
    sum += cost_of(server);
  }
  return sum;
}

int Balance::cheapest_server(std::size_t workload) const {
  int cheapest = unplaced;
  float least = forbidden;
  for (int server = 0; server < servers(); ++server) {
    const float change = change_by_adding(risks_[server], factors_->rows[workload]);
    if (change < least && server != placement_[workload] &&
        apart_->allows(workload, server, placement_)) {
      cheapest = server;
      least = change;
    }
  }
  return cheapest;
}

float Balance::cost_of_move(std::size_t workload, int server) const {
  const int home = placement_[workload];
  if (server == home || server == unplaced || !apart_->allows(workload, server, placement_)) {
    return forbidden;
  }
  const Row factor = factors_->rows[workload];
  return change_by_adding(risks_[server], factor) + change_by_removing(risks_[home], factor);
}

float Balance::cost_of_swap(std::size_t a, std::size_t b) const {
  if (placement_[a] == placement_[b] || !apart_->allows(a, placement_[b], placement_, b) ||
      !apart_->allows(b, placement_[a], placement_, a)) {
    return forbidden;
  }
  return change_by_swapping(risks_[placement_[a]], factors_->rows[a], risks_[placement_[b]],
                            factors_->rows[b]);
}

void Balance::move(std::size_t workload, int server) {
  const int home = std::exchange(placement_[workload], server);
  exchange(server, factors_->rows[workload], nothing_[0]);
  if (home == unplaced) {
    return;
  }
  // A placement from the user may be so far past full that the product has overflowed. Dividing by
  // the workload's factor would not undo that.
  if (std::isinf(cost_of(home))) {
    rebuild(home);
  } else {
    exchange(home, nothing_[0], factors_->rows[workload]);
  }
}

void Balance::rebuild(int server) {
  std::ranges::fill(products_[server], std::exp(-sharpness));
  exchange(server, nothing_[0], nothing_[0]);
  for (std::size_t workload = 0; workload < placement_.size(); ++workload) {
    if (placement_[workload] == server) {
      exchange(server, factors_->rows[workload], nothing_[0]);
    }
  }
}

void Balance::swap(std::size_t a, std::size_t b) {
  exchange(placement_[a], factors_->rows[b], factors_->rows[a]);
  exchange(placement_[b], factors_->rows[a], factors_->rows[b]);
  std::swap(placement_[a], placement_[b]);
}

void Balance::place_the_rest() {
  std::vector<float> risk_alone(placement_.size());
  for (std::size_t workload = 0; workload < placement_.size(); ++workload) {
    risk_alone[workload] = row_sum(factors_->rows[workload]);
  }
  for (const std::size_t workload : largest_first(risk_alone)) {
    if (placement_[workload] != unplaced) {
      continue;
    }
    int server = cheapest_server(workload);
    if (server == unplaced) {
      server = servers();
      add_server();
    }
    move(workload, server);
  }
}

void Balance::prefetch(std::size_t workload) const {
  // The hardware follows a longer row by itself.
  constexpr std::size_t most_lines = 32;
  const Row row = factors_->rows[workload];
  for (std::size_t at = 0; at < std::min(row.size(), most_lines * row_block); at += row_block) {
    __builtin_prefetch(&row[at]);
  }
}

}  // namespace edgewise::packing
