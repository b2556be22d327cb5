#include "planner/evaluate/growth.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "planner/replay/hardest_hours.h"
#include "planner/replay/replay.h"
#include "planner/replay/score.h"
#include "policy/tuning/bisection.h"

namespace edgewise {
namespace {

using Tenants = std::vector<std::size_t>;

// The held-out window, with every tenant's demand raised alike.
class GrownDemand {
 public:
  GrownDemand(const Scenario& scenario, const Policy& policy, double rise, const WorldOptions& fast)
      : scenario_(&scenario), policy_(&policy), history_(scenario.history), fast_(fast) {
    for (Demand& demand : history_.demand) {
      demand = demand.times(1 + rise);
    }
    const Recording rough = replay(site(), history_, window(), policy, fast);
    seems_to_miss_ = !score_of(site(), rough, window()).slo_met;
    if (const auto requests = requests_to_follow(site(), history_, window())) {
      hardest_hours_ = hardest_hours(site(), rough, window(), *requests);
    }
  }

  bool seems_to_miss() const { return seems_to_miss_; }

  // What is missed in the hardest hours alone often breaks an SLO. Only a whole replay can show
  // that all hold.
  Tenants first_to_miss() const {
    if (seems_to_miss_ && !hardest_hours_.empty()) {
      WorldOptions options = fast_;
      options.exact = hardest_hours_;
      const Recording recording = replay(site(), history_, window(), *policy_, options);
      if (Tenants tenants = sure_to_miss(recording, hardest_hours_); !tenants.empty()) {
        return tenants;
      }
    }
    return first_to_miss_in_a_whole_replay();
  }

 private:
  const Site& site() const { return scenario_->site; }
  const Window& window() const { return scenario_->held_out; }

  // Those that have missed more in these spans than the whole window could make up for.
  Tenants sure_to_miss(const Recording& recording, const std::vector<ExactSpan>& spans) const {
    constexpr double lucky_deviations = 6;
    Tenants tenants;
    for (std::size_t tenant = 0; tenant < site().tenants.size(); ++tenant) {
      const Demand& demand = history_.demand[tenant];
      RequestCounts counts;
      double others = demand.requests_between(window().start, window().end);
      for (const auto [from, to] : spans) {
        counts += requests_in(recording.tenants[tenant], recording.minute_at(from),
                              recording.minute_at(to));
        others -= demand.requests_between(from, recording.start_of(recording.minute_at(to)));
      }
      const double most =
          counts.offered + others + lucky_deviations * (std::sqrt(std::max(0.0, others)) + 1);
      const Slo& slo = site().tenants[tenant].slo;
      if (!slo.window_s &&
          (counts.late + counts.lost > (1 - slo.within) * most || counts.lost > slo.loss * most)) {
        tenants.push_back(tenant);
      }
    }
    return tenants;
  }

  // It stops as soon as there is one.
  Tenants first_to_miss_in_a_whole_replay() const {
    Tenants tenants;
    const auto has_lost = [&](const Recording& so_far, std::size_t minute) {
      tenants = sure_to_miss(so_far, {{window().start, so_far.start_of(minute)}});
      return !tenants.empty();
    };
    if (const auto recording = replay_unless_lost(site(), history_, window(), *policy_,
                                                  {.seed = fast_.seed}, has_lost)) {
      const Score score = score_of(site(), *recording, window());
      for (std::size_t tenant = 0; tenant < site().tenants.size(); ++tenant) {
        if (!score.tenants[tenant].slo_met) {
          tenants.push_back(tenant);
        }
      }
    }
    return tenants;
  }

  const Scenario* scenario_;
  const Policy* policy_;
  History history_;
  WorldOptions fast_;
  bool seems_to_miss_ = false;
  std::vector<ExactSpan> hardest_hours_;  // none if there are few requests
};

}  // namespace

// The fast world finds where to look, and the exact one decides.
Growth growth_survived(const Scenario& scenario, const Policy& policy,
                       std::span<const SteadyLoad> steady, std::uint64_t seed) {
  static constexpr std::array rises{0.1, 0.25, 0.5};
  const WorldOptions fast{.seed = seed, .fluid = steady};
  std::map<int, GrownDemand> grown;
  const auto at = [&](int index) -> const GrownDemand& {
    return grown.try_emplace(index, scenario, policy, rises[index], fast).first->second;
  };
  const int guess =
      first_passing(rises.size(), 1, [&](int index) { return at(index).seems_to_miss(); });
  std::map<int, Tenants> missing;
  const int first_missed = first_passing(rises.size(), guess, [&](int index) {
    return !(missing[index] = at(index).first_to_miss()).empty();
  });

  Growth growth{.survived = first_missed > 0 ? rises[first_missed - 1] : 0};
  if (first_missed < std::ssize(rises)) {
    growth.missed_at = rises[first_missed];
    growth.first_to_miss = missing[first_missed];
  }
  return growth;
}

}  // namespace edgewise
