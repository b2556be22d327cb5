#include "packing/placement/soft_peak.h"

#include <algorithm>
#include <array>

#include "packing/random.h"

namespace edgewise::packing {

Balance balance_on(const RiskFactors& factors, const Apart& apart, int servers, std::uint64_t seed,
                   int tries) {
  Balance balance(factors, apart, servers);
  balance.place_the_rest();

  // Each round is two swaps and a move of one workload. Partners are drawn a round ahead, so that
  // their rows are in the cache when they are needed.
  const std::size_t workloads = factors.rows.size();
  Random random(seed);
  std::array<std::size_t, 2> partners{};
  for (std::size_t round = 0; round < workloads * tries / 3; ++round) {
    const std::size_t workload = round % workloads;
    for (std::size_t& partner : partners) {
      const std::size_t next = random_below(workloads, random);
      balance.prefetch(next);
      if (balance.cost_of_swap(workload, partner) < 0) {
        balance.swap(workload, partner);
      }
      partner = next;
    }
    const auto server = static_cast<int>(random_below(balance.servers(), random));
    if (balance.cost_of_move(workload, server) < 0) {
      balance.move(workload, server);
    }
  }
  return balance;
}

Placement place_by_soft_peak(const Loads& loads, int servers, const Apart& apart,
                             std::uint64_t seed) {
  servers = std::min(servers, static_cast<int>(loads.size()));
  const RiskFactors factors(loads, servers);
  return without_holes(balance_on(factors, apart, servers, seed).placement());
}

}  // namespace edgewise::packing
