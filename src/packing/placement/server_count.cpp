#include "packing/placement/server_count.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "packing/placement/greedy.h"
#include "packing/placement/soft_peak.h"

namespace edgewise::packing {
namespace {

constexpr std::size_t blocks = 3;
constexpr int tries_for_validation = 21;

// The share of servers to add to the first count that passes, which has had some luck. Blocks
// shorter than a day cannot show how one day differs from the next, and the rarer the overload, the
// fewer events the estimate rests on.
double count_margin(Seconds history_s, double target) {
  const double for_short_history = history_s < blocks * day_s ? 0.03 : 0;
  const double decades_below_one_percent = std::log10(0.01 / std::clamp(target, 1e-4, 0.01));
  return 0.05 + for_short_history + 0.05 * decades_below_one_percent;
}

// Holds each block of the loads, and the risk factors of the other two blocks to fit on.
class CrossValidation {
 public:
  CrossValidation(const Loads& loads, int fewest) {
    const std::size_t samples = loads.samples();
    for (std::size_t block = 0; block < blocks; ++block) {
      const Stretch judged{samples * block / blocks, samples * (block + 1) / blocks};
      fitted_.emplace_back(loads.during({{0, judged.first}, {judged.end, samples}}), fewest);
      judged_.push_back(loads.during({judged}));
    }
  }

  double overload_on(int servers, const Apart& apart, std::uint64_t seed) const {
    std::array<double, blocks> overloads{};
    tbb::parallel_for(std::size_t{0}, blocks, [&](std::size_t block) {
      const Balance balance =
          balance_on(fitted_[block], apart, servers, seed, tries_for_validation);
      overloads[block] = overload(judged_[block], balance.placement());
    });
    return std::accumulate(overloads.begin(), overloads.end(), 0.0) / blocks;
  }

 private:
  std::vector<RiskFactors> fitted_;
  std::vector<Loads> judged_;
};

}  // namespace

ServerCount choose_server_count(const Loads& loads, double target, const Apart& apart,
                                std::uint64_t seed) {
  const int by_peaks = count_servers(place_by_quantile(loads, 1, apart));
  if (loads.samples() < blocks) {
    return {.servers = by_peaks};
  }
  // A workload that is idle in two blocks and busy in the third can fail nearly any count, though
  // the final fit knows its peak. So the search ends a quarter above what the peaks need.
  const int most = std::min(by_peaks + (by_peaks + 2) / 4, static_cast<int>(loads.size()));
  int enough = std::min(std::max(fewest_servers(loads), apart.largest_group()), most);

  ServerCount count;
  const CrossValidation validation(loads, enough);
  const auto passes = [&](int servers) {
    count.validated[servers] = validation.overload_on(servers, apart, seed);
    return count.validated[servers] <= target;
  };

  // Growing steps from the lower bound, and then bisection.
  int too_few = enough - 1;
  for (int step = 1 + enough / 16; enough < most && !passes(enough); step *= 2) {
    too_few = enough;
    enough = std::min(enough + step, most);
  }
  while (enough - too_few > 1) {
    const int middle = std::midpoint(too_few, enough);
    (passes(middle) ? enough : too_few) = middle;
  }

  // A margin of under half a server is dropped. The count never passes `by_peaks` for the margin
  // alone, as those servers already hold every peak at once.
  const double margin = enough * count_margin(loads.length_s(), target);
  const int with_margin = enough + (margin < 0.5 ? 0 : static_cast<int>(std::ceil(margin - 1e-9)));
  count.servers = std::max(enough, std::min(with_margin, by_peaks));
  return count;
}

}  // namespace edgewise::packing
