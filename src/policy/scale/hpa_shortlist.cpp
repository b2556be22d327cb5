#include "policy/scale/hpa_shortlist.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/capacity.h"
#include "policy/ladder.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

constexpr std::array down_windows_s{0, 30, 60, 120, 300, 600, 900, 1800, 3600};
constexpr std::array up_windows_s{0, 30, 60};
// What may be added in 15 s: so many pods or such a percentage, whichever is more.
constexpr std::array<std::pair<int, int>, 4> growth_limits{{{1, 10}, {2, 30}, {4, 100}, {16, 900}}};
constexpr int default_growth = 2;

// The highest load at which the SLO would hold if demand settled there. A higher target can pass
// on a past that never left the minimum, and then fail as soon as demand grows.
double highest_safe_load(const TenantPast& past, int pods) {
  const Slo& slo = past.tenant().slo;
  int percent = static_cast<int>(100 * SteadyLoad::highest_load);
  for (; percent > 5; --percent) {
    const SteadyLoad::Outcome outcome = past.steady_load().at(percent / 100.0, pods);
    if (outcome.missed <= 1 - slo.within && outcome.lost <= slo.loss) {
      break;
    }
  }
  return percent / 100.0;
}

// A pod without a tight limit may have a whole server while it is tuned alone. Among busy
// neighbours it would never reach a target set that high, so it counts on a quarter of one.
double dependable_cores(const TenantPast& past) {
  const PodSize& pod = past.tenant().pod;
  double quarter_server = never;
  for (const Server& server : past.site().servers) {
    if (server.capacity.holds(pod.reservation())) {
      quarter_server = std::min(quarter_server, to_cores(server.capacity.cpu) / 4);
    }
  }
  return std::max(to_cores(pod.cpu_request), quarter_server);
}

std::vector<int> targets_to_try(const TenantPast& past, bool within_request, int pods) {
  const Tenant& tenant = past.tenant();
  const double saturated_cores =
      saturated_rate(past.site(), tenant) * tenant.service.cpu_per_request_s;
  // An overloaded pod must read clearly above the target, or the HPA's tolerance hides it.
  constexpr double highest_noticed_load = 0.85;
  const double cores =
      std::min(saturated_cores * highest_safe_load(past, pods),
               std::min(saturated_cores, dependable_cores(past)) * highest_noticed_load);
  const double highest = std::clamp<double>(100 * cores / to_cores(tenant.pod.cpu_request), 1,
                                            within_request ? 100 : highest_target_percent);
  std::vector<int> targets{static_cast<int>(highest)};
  while (targets.back() > std::max(1.0, highest / 10)) {
    targets.push_back(static_cast<int>(targets.back() * 0.98));
  }
  return targets;
}

std::vector<int> minimums_to_try(int least, int most) {
  constexpr int steps = 24;
  std::vector<int> minimums;
  for (int step = 0; step <= steps; ++step) {
    minimums.push_back(least + (most - least) * step / steps);
  }
  minimums.erase(std::ranges::unique(minimums).begin(), minimums.end());
  return minimums;
}

}  // namespace

HpaShortlist::HpaShortlist(const TenantPast& past, bool within_request, int static_size)
    : past_(&past),
      targets_(targets_to_try(past, within_request, static_size)),
      minimums_(minimums_to_try(past.tenant().min_replicas, static_size)) {
  const Setting nearly_static{.shape = {.minimum = static_cast<int>(minimums_.size()) - 1,
                                        .down_window = 4,
                                        .growth = default_growth}};
  tried_[nearly_static] = past.trial(choice_of(nearly_static), Fidelity::fast);
}

Choice HpaShortlist::choice_of(const Setting& setting) const {
  HpaBehavior behavior;
  behavior.down.window_s = down_windows_s[setting.shape.down_window];
  behavior.up.window_s = up_windows_s[setting.shape.up_window];
  const auto [pods, percent] = growth_limits[setting.shape.growth];
  behavior.up.policies = {{HpaPolicy::Kind::pods, pods}, {HpaPolicy::Kind::percent, percent}};
  return {"tuned-hpa",
          hpa_settings(targets_[setting.target], minimums_[setting.shape.minimum], behavior)};
}

HpaShortlist::Trials::value_type HpaShortlist::best(double budget) const {
  return *std::ranges::min_element(tried_, {}, [&](const Trials::value_type& entry) {
    return std::pair(std::max(entry.second.spent, budget), entry.second.pod_hours);
  });
}

// Lowering the target costs pods and saves misses, so the target to find is the first that keeps
// to the budget. Once one is too dear and still fails, the shape cannot win.
HpaShortlist::Trials HpaShortlist::try_targets(const Shape& shape, int guess, double budget,
                                               double pod_hours_to_beat) const {
  Trials trials;
  bool cannot_win = false;
  first_passing(static_cast<int>(targets_.size()), guess, [&](int target) {
    if (cannot_win) {
      return true;
    }
    const TenantTrial trial = past_->trial(choice_of({shape, target}), Fidelity::fast);
    trials[{shape, target}] = trial;
    const bool too_dear = trial.pod_hours >= pod_hours_to_beat;
    cannot_win = too_dear && trial.spent > budget;
    return too_dear || trial.spent <= budget;
  });
  return trials;
}

// All are measured against the best from before, so the result does not depend on the threads.
void HpaShortlist::try_shapes(const std::vector<Shape>& shapes, double budget) {
  const auto leader = best(budget);
  const double to_beat = leader.second.spent <= budget ? leader.second.pod_hours : never;
  std::vector<Trials> found(shapes.size());
  tbb::parallel_for(std::size_t{0}, shapes.size(), [&](std::size_t at) {
    found[at] = try_targets(shapes[at], leader.first.target, budget, to_beat);
  });
  for (Trials& trials : found) {
    tried_.merge(trials);
  }
}

void HpaShortlist::survey(double budget) {
  const int highest = static_cast<int>(minimums_.size()) - 1;
  int previous = -1;
  for (const int sixths : {5, 4, 3, 2, 1, 0}) {
    const int minimum = highest * sixths / 6;
    if (minimum == std::exchange(previous, minimum)) {
      continue;
    }
    std::vector<Shape> shapes;
    for (const int down_window : {2, 4, 6, 8}) {
      shapes.push_back({.minimum = minimum, .down_window = down_window, .growth = default_growth});
    }
    try_shapes(shapes, budget);
  }
}

std::vector<HpaShortlist::Shape> HpaShortlist::neighbours(const Shape& shape) const {
  std::vector<Shape> near;
  const auto add = [&](int Shape::* knob, std::size_t values, std::initializer_list<int> moves) {
    for (const int move : moves) {
      Shape other = shape;
      other.*knob += move;
      if (other.*knob >= 0 && std::cmp_less(other.*knob, values)) {
        near.push_back(other);
      }
    }
  };
  add(&Shape::minimum, minimums_.size(), {-2, -1, 1, 2});
  add(&Shape::down_window, down_windows_s.size(), {-1, 1});
  add(&Shape::up_window, up_windows_s.size(), {-1, 1});
  add(&Shape::growth, growth_limits.size(), {-1, 1});
  return near;
}

void HpaShortlist::refine(double budget) {
  constexpr double worthwhile_gain = 0.002;
  try_shapes({best(budget).first.shape}, budget);
  for (double before = never; best(budget).second.pod_hours < before * (1 - worthwhile_gain);) {
    before = best(budget).second.pod_hours;
    try_shapes(neighbours(best(budget).first.shape), budget);
  }
}

std::vector<HpaShortlist::Entry> HpaShortlist::frontier() const {
  std::vector<std::pair<Setting, TenantTrial>> by_cost(tried_.begin(), tried_.end());
  std::ranges::stable_sort(by_cost, {}, [](const auto& entry) {
    return std::pair(entry.second.pod_hours, entry.second.spent);
  });
  std::vector<Entry> entries;
  for (const auto& [setting, trial] : by_cost) {
    if (!entries.empty() && trial.spent >= entries.back().rough.spent) {
      continue;
    }
    entries.push_back({choice_of(setting), trial});
  }
  return entries;
}

}  // namespace edgewise
