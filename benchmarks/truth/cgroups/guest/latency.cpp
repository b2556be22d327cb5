#include "latency.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace edgewise::guest {

nlohmann::json latency_summary(std::span<const Pod> pods, double from_s) {
  std::vector<double> latencies_s;
  double cpu_s = 0;
  for (const Pod& pod : pods) {
    for (std::size_t index = 0; index < pod.requests().size(); ++index) {
      const Request& request = pod.requests()[index];
      if (request.arrival_s >= from_s) {
        latencies_s.push_back(pod.answer_times_s()[index] - request.arrival_s);
        cpu_s += request.cpu_s;
      }
    }
  }
  std::ranges::sort(latencies_s);
  const auto count = static_cast<double>(latencies_s.size());
  const auto quantile = [&](double share) {
    return latencies_s.at(static_cast<std::size_t>(std::ceil(share * count)) - 1);
  };
  return {{"requests", latencies_s.size()},
          {"asked_cpu_s", cpu_s},
          {"mean_s", std::reduce(latencies_s.begin(), latencies_s.end()) / count},
          {"p50_s", quantile(0.5)},
          {"p95_s", quantile(0.95)},
          {"p99_s", quantile(0.99)}};
}

nlohmann::json latency_histograms(std::span<const Pod> pods, std::size_t minutes,
                                  std::span<const double> bounds_s) {
  std::vector<double> sums_s(minutes);
  std::vector counts(minutes, std::vector<int>(bounds_s.size() + 1));
  for (const Pod& pod : pods) {
    for (std::size_t index = 0; index < pod.requests().size(); ++index) {
      const double answered_s = pod.answer_times_s()[index];
      const double latency_s = answered_s - pod.requests()[index].arrival_s;
      const auto minute = static_cast<std::size_t>(answered_s / minute_s);
      if (minute < minutes) {
        sums_s[minute] += latency_s;
        ++counts[minute][std::ranges::lower_bound(bounds_s, latency_s) - bounds_s.begin()];
      }
    }
  }
  return {{"sums_s", sums_s}, {"counts", counts}};
}

}  // namespace edgewise::guest
