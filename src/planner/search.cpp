#include "planner/search.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <memory>

#include "model/capacity.h"
#include "planner/trials.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

// The rival, which every other policy must beat.
constexpr std::string_view rival_scaling = "tuned-hpa";
constexpr std::string_view rival_power = "reactive";
constexpr std::string_view all_on = "always-on";

bool allows(const std::set<std::string>& methods, std::string_view method) {
  return methods.empty() || methods.contains(std::string(method));
}

// One task an index: each is at least a whole replay.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
  tbb::parallel_for(std::size_t{0}, count, work, tbb::simple_partitioner());
}

bool has_rival_scaling(const Candidate& candidate) {
  return std::ranges::all_of(candidate.policy.scale,
                             [](const Choice& choice) { return choice.method == rival_scaling; });
}

class Search {
 public:
  Search(const Site& site, const History& past, const SearchOptions& options)
      : site_(&site), options_(&options), alone_(site.tenants.size()) {
    for_each_index(alone_.size(), [&](std::size_t tenant) {
      alone_[tenant] = std::make_unique<TenantTrials>(site, past, tenant, options.seed);
    });
    std::vector<SteadyLoad> steady;
    steady.reserve(alone_.size());
    for (const auto& tenant : alone_) {
      steady.push_back(tenant->steady_load());
    }
    together_ = std::make_unique<Trials>(site, past, std::move(steady), options.seed);
  }

  SearchResult run() && {
    add_scalings();
    add_power_methods();
    SearchResult result{.tuned_hpa = best_tuned_with(all_on),
                        .rival = best_tuned_with(rival_power)};
    // Where no server can go off, a node scaler is one more thing to run for nothing.
    const bool power_is_moot = !can_switch_off(*site_) && allows(options_->power, all_on);
    result.recommended = recommend(candidates_, power_is_moot ? result.tuned_hpa : result.rival,
                                   *site_, options_->objective);
    result.candidates = std::move(candidates_);
    return result;
  }

 private:
  Candidate try_together(std::string name, Policy policy) const {
    const bool allowed = allows(options_->share, policy.share.method) &&
                         allows(options_->overcommit, policy.overcommit) &&
                         allows(options_->power, policy.power.method) &&
                         std::ranges::all_of(policy.scale, [&](const Choice& choice) {
                           return allows(options_->scale, choice.method);
                         });
    SiteTrial fitted = together_->run(policy, Fidelity::exact);
    return {std::move(name), std::move(policy), std::move(fitted), allowed};
  }

  Candidate try_scalers(std::string name, std::vector<Choice> scale) const {
    Policy policy = policy_with_scalers(*site_, std::move(scale));
    const OvercommitMethod& overcommit = method_named(overcommit_methods(), policy.overcommit);
    std::ranges::transform(alone_, policy.cpu_requests.begin(),
                           [&](const auto& past) { return overcommit.fit(*past); });
    return try_together(std::move(name), std::move(policy));
  }

  // Tunes each tenant alone. Those that lose their margin in company are tuned again, tighter.
  Candidate fit_scaling(const ScalingMethod& method, bool within_request) const {
    const std::string name =
        fmt::format("{}{}", method.name, within_request ? " within requests" : "");
    std::vector<ScalingGoal> goals(alone_.size(), {.within_request = within_request});
    const auto fit_all = [&](bool tells_progress) {
      std::vector<Choice> scale(alone_.size());
      for_each_index(scale.size(), [&](std::size_t tenant) {
        scale[tenant] = {std::string(method.name), method.fit(*alone_[tenant], goals[tenant])};
        if (tells_progress) {
          options_->progress(fmt::format("  {}: fitted {}", name, site_->tenants[tenant].name));
        }
      });
      return try_scalers(name, std::move(scale));
    };

    Candidate best = fit_all(method.name == rival_scaling);
    Candidate latest = best;
    for (int round = 0; round < 2 && latest.fitted.most_spent() > site_budget; ++round) {
      for (std::size_t tenant = 0; tenant < goals.size(); ++tenant) {
        goals[tenant].budget /= latest.fitted.tenants[tenant].spent > site_budget ? 2 : 1;
      }
      latest = fit_all(false);
      best = Candidate(
          best_of(std::array<const Candidate*, 2>{&best, &latest}, *site_, Objective::pod_hours));
    }
    return best;
  }

  // For each tenant, the allowed method that is cheapest for it alone. The rival's method keeps a
  // tenant unless another saves 5%.
  std::vector<Choice> cheapest_for_each_tenant() const {
    std::vector<Choice> scale(alone_.size());
    for_each_index(scale.size(), [&](std::size_t tenant) {
      std::pair<double, double> least{never, never};
      for (const Candidate& candidate : candidates_) {
        const Choice& choice = candidate.policy.scale[tenant];
        if (!allows(options_->scale, choice.method)) {
          continue;
        }
        const TenantTrial trial = alone_[tenant]->trial(choice, Fidelity::exact);
        const std::pair cost{std::max(trial.spent, tuning_budget),
                             trial.pod_hours * (choice.method == rival_scaling ? 0.95 : 1)};
        if (cost < least) {
          least = cost;
          scale[tenant] = choice;
        }
      }
    });
    return scale;
  }

  void add_if_new(Candidate candidate) {
    const auto same = [&](const Candidate& other) {
      return other.policy.scale == candidate.policy.scale;
    };
    if (std::ranges::none_of(candidates_, same)) {
      candidates_.push_back(std::move(candidate));
    }
  }

  // A target above 100% saves pods, but packs servers beyond their CPU once some are switched off.
  bool should_try_within_requests(const Candidate& tuned) const {
    const bool can_exceed = std::ranges::any_of(site_->tenants, [&](const Tenant& tenant) {
      return usable_cpu(*site_, tenant) > tenant.pod.cpu_request;
    });
    return can_exceed && (can_switch_off(*site_) || tuned.fitted.most_spent() > site_budget);
  }

  void add_scalings() {
    options_->progress("Tuning each tenant's scaler");
    std::vector<const ScalingMethod*> methods;
    for (const ScalingMethod& method : scaling_methods()) {
      if (method.name == rival_scaling || allows(options_->scale, method.name)) {
        methods.push_back(&method);
      }
    }
    candidates_.resize(methods.size());
    for_each_index(methods.size(),
                   [&](std::size_t at) { candidates_[at] = fit_scaling(*methods[at], false); });

    add_if_new(try_scalers("best for each tenant", cheapest_for_each_tenant()));
    if (should_try_within_requests(*std::ranges::find_if(candidates_, has_rival_scaling))) {
      add_if_new(fit_scaling(method_named(scaling_methods(), rival_scaling), true));
    }
  }

  // Power is fitted for the rival's scalers, and for the allowed ones that are safest and leave
  // the most servers empty.
  void add_power_methods() {
    options_->progress("Tuning when servers go on and off");
    std::vector<const Candidate*> allowed;
    for (const Candidate& candidate : candidates_) {
      if (std::ranges::all_of(candidate.policy.scale, [&](const Choice& choice) {
            return allows(options_->scale, choice.method);
          })) {
        allowed.push_back(&candidate);
      }
    }
    const Candidate& leanest = best_of(allowed, *site_, Objective::pod_hours);

    std::vector<std::pair<const Candidate*, const PowerMethod*>> pairs;
    for (const Candidate& base : candidates_) {
      for (const PowerMethod& method : power_methods()) {
        const bool is_rival = has_rival_scaling(base) && method.name == rival_power;
        const bool may_win = &base == &leanest && allows(options_->power, method.name);
        if (method.name != all_on && (is_rival || may_win)) {
          pairs.emplace_back(&base, &method);
        }
      }
    }
    std::vector<Candidate> powered(pairs.size());
    for_each_index(pairs.size(), [&](std::size_t at) {
      const auto [base, method] = pairs[at];
      Policy policy = base->policy;
      policy.power = {std::string(method->name), method->fit(PowerTrials(*together_, policy))};
      powered[at] = try_together(base->name, std::move(policy));
    });
    std::ranges::move(powered, std::back_inserter(candidates_));
  }

  std::size_t best_tuned_with(std::string_view power) const {
    std::vector<const Candidate*> tuned;
    for (const Candidate& candidate : candidates_) {
      if (has_rival_scaling(candidate) && candidate.policy.power.method == power) {
        tuned.push_back(&candidate);
      }
    }
    return &best_of(tuned, *site_, options_->objective) - candidates_.data();
  }

  const Site* site_;
  const SearchOptions* options_;
  std::vector<std::unique_ptr<TenantTrials>> alone_;
  std::unique_ptr<Trials> together_;
  std::vector<Candidate> candidates_;
};

}  // namespace

SearchResult search_policies(const Site& site, const History& past, const SearchOptions& options) {
  return Search(site, past, options).run();
}

bool can_switch_off(const Site& site) {
  return std::ssize(site.servers) > site.min_servers &&
         std::ranges::any_of(site.servers,
                             [](const Server& server) { return server.boot_s.has_value(); });
}

}  // namespace edgewise
