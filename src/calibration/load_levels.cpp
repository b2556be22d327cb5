#include "calibration/load_levels.h"

#include <algorithm>
#include <array>
#include <span>

namespace edgewise {
namespace {

// The share of all requests that each level and the lighter ones hold.
constexpr std::array level_ends{0.1, 0.35, 0.65, 0.88, 0.98, 1.0};
constexpr std::size_t rates_a_level = 12;

void add_share_of(const Latencies& part, double share, Latencies& whole) {
  whole.mean_s += share * part.mean_s;
  whole.slower.resize(part.slower.size());
  for (std::size_t edge = 0; edge < part.slower.size(); ++edge) {
    whole.slower[edge] += share * part.slower[edge];
  }
}

// A request queues behind the others in its step, and not behind itself. That matters where a step
// has only a few.
double rate_met_in(const LatencyStep& step, Seconds step_s) {
  // A lower rate would only run the clock of a simulation out of its precision.
  constexpr double least_rate = 1e-3;
  return std::max((step.rate - 1 / step_s) / step.pods, least_rate);
}

double sum_of_rates(std::span<const LatencyStep> steps) {
  double sum = 0;
  for (const LatencyStep& step : steps) {
    sum += step.rate;
  }
  return sum;
}

LoadLevel level_of(std::span<const LatencyStep> steps, Seconds step_s) {
  const double all = sum_of_rates(steps);
  LoadLevel level{.requests = all * step_s};
  double passed = 0;
  for (const LatencyStep& step : steps) {
    const double share = step.rate / all;
    add_share_of(step.latencies, share, level.latencies);
    level.pods += share * step.pods;
    passed += share;
    while (static_cast<double>(level.rates_a_pod.size()) + 0.5 < passed * rates_a_level) {
      level.rates_a_pod.push_back(rate_met_in(step, step_s));
    }
  }
  return level;
}

}  // namespace

std::vector<LoadLevel> load_levels(const LatencyHistory& history) {
  std::vector<LatencyStep> steps = history.steps;
  std::erase_if(steps, [](const LatencyStep& step) { return step.rate <= 0 || step.pods <= 0; });
  std::ranges::stable_sort(
      steps, {}, [&](const LatencyStep& step) { return rate_met_in(step, history.step_s); });
  const double all = sum_of_rates(steps);
  std::vector<LoadLevel> levels;
  auto next = steps.begin();
  double passed = 0;
  for (const double end : level_ends) {
    const auto first = next;
    for (; next != steps.end() && (end == 1 || passed < end * all); ++next) {
      passed += next->rate;
    }
    if (next != first) {
      levels.push_back(level_of({first, next}, history.step_s));
    }
  }
  return levels;
}

double requests_in(const std::vector<LoadLevel>& levels) {
  double requests = 0;
  for (const LoadLevel& level : levels) {
    requests += level.requests;
  }
  return requests;
}

Latencies over_all_levels(const std::vector<LoadLevel>& levels,
                          const std::vector<Latencies>& each) {
  const double requests = requests_in(levels);
  Latencies whole;
  for (std::size_t at = 0; at < levels.size(); ++at) {
    add_share_of(each[at], levels[at].requests / requests, whole);
  }
  return whole;
}

Latencies observed_over(const std::vector<LoadLevel>& levels) {
  std::vector<Latencies> each(levels.size());
  std::ranges::transform(levels, each.begin(), &LoadLevel::latencies);
  return over_all_levels(levels, each);
}

}  // namespace edgewise
