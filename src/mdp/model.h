#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mdp/histogram.h"
#include "model/units.h"

// The slot model of Spallina et al., "Energy-efficient Resource Allocation in Multi-Tenant Edge
// Computing using Markov Decision Processes" (NOMS 2022). In each slot a tenant with m requests
// waiting and s servers on is given u servers, admits arrivals up to its queue's size, and serves
// first in, first out. Every tenant starts with m = s = 0.
namespace edgewise::mdp {

// The paper's Eq. 13.
struct Costs {
  double waiting = 0;  // a request, a slot
  double server = 0;   // a server, a slot
  double lost = 0;
  double switch_on = 0;
  double switch_off = 0;

  double switching(int from, int to) const {
    return to > from ? switch_on * (to - from) : switch_off * (from - to);
  }
};

// Shares of the offered requests. The defaults ask for nothing.
struct Requirements {
  int deadline_slots = 0;  // a request that waits longer is late
  double late = 1;
  double loss = 1;

  bool met_by(double late_share, double loss_share) const {
    constexpr double rounding = 1e-12;
    return late_share <= late + rounding && loss_share <= loss + rounding;
  }
};

struct Tenant {
  std::string name;
  bool is_static = false;  // ConservativeMDP keeps all that it reserves switched on
  Histogram arrivals;
  Histogram capacity;  // requests that one server completes in a slot
  int queue = 0;
  Costs costs;
  Requirements slo;
};

struct Model {
  int servers = 0;
  Seconds slot_s = 1;
  std::vector<Tenant> tenants;  // in priority order
};

// What is minimised, and for how long. Under a discount, a "cost a slot" is the discounted sum
// from the empty state times (1 - discount), so that both criteria share one scale.
struct Criterion {
  double discount = 1;            // 1 is the long-run average
  double tolerance = 1e-10;       // on the relative width of the bracket round the optimum
  std::optional<int> max_sweeps;  // default: a fixed amount of arithmetic
};

}  // namespace edgewise::mdp
