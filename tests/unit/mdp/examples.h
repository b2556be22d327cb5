#pragma once

#include <vector>

#include "mdp/study.h"

namespace edgewise::mdp {

inline Tenant paper_sp1() {
  return {.name = "sp1",
          .is_static = true,
          .arrivals = gaussian_window(16, 2),
          .capacity = Histogram({0, 0, 1, 1}),
          .queue = 16,
          .costs = {3.1e-5, 9.64e-6, 3.1e-5, 9.64e-6, 1e-8},
          .slo = {0, 0.001, 0.001}};
}

inline Tenant paper_sp2(int queue = 100) {
  return {.name = "sp2",
          .arrivals = gaussian_window(20, 2),
          .capacity = Histogram({0, 1, 1}),
          .queue = queue,
          .costs = {6.2e-6, 9.64e-6, 6.2e-6, 9.64e-6, 1e-8},
          .slo = {5, 0.01, 0.01}};
}

inline Histogram exactly(int count) {
  return Histogram({1}, count);
}

inline Outcome outcome_of(const Method& method, const std::vector<Tenant>& tenants, int servers,
                          const Criterion& criterion = {}) {
  return study(method, {.tenants = tenants, .servers = servers, .criterion = criterion});
}

}  // namespace edgewise::mdp
