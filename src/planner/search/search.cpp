#include "planner/search/search.h"

#include <algorithm>
#include <deque>

#include "model/scheduling/capacity.h"
#include "planner/search/contender.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

constexpr const char* mixed_scalers = "best for each tenant";

// Successive halving. Each set of scalers is made into its best whole policy in the fast world. The
// rival's, and then any that could still win, are replayed request by request.
class Search {
 public:
  Search(const Site& site, const History& past, const SearchOptions& options)
      : site_(&site),
        options_(&options),
        fits_(site, past, options),
        trials_(site, past, fits_.steady_loads(), options.seed) {}

  SearchResult run() && {
    options_->progress("Choosing CPU requests, sharing and power");
    enter_contenders();
    for_each_in_parallel(contenders_.size(), [&](std::size_t at) { contenders_[at].shortlist(); });
    options_->progress("Replaying the best of them request by request");
    confirm_those_that_could_win();

    SearchResult result;
    result.tuned_hpa = list(all_servers_on(fits_.tuned_hpas()));
    for (const std::vector<Choice>& scale : fits_.by_method()) {
      list(all_servers_on(scale));
    }
    for (const Contender& contender : contenders_) {
      std::ranges::for_each(contender.tried(), [&](const Candidate& tried) { list(tried); });
    }
    result.rival = list(rival_->best());
    result.recommended =
        recommend(candidates_, list(standard_->best()), *site_, options_->objective);
    result.candidates = std::move(candidates_);
    return result;
  }

 private:
  bool is_allowed(const Policy& policy) const {
    const auto may_have = [&](const Tenant& tenant, const Choice& choice) {
      return allows(*options_, tenant, choice.method);
    };
    return allows(options_->share, policy.share.method) &&
           allows(options_->overcommit, policy.overcommit) &&
           allows(options_->power, policy.power.method) &&
           std::ranges::equal(site_->tenants, policy.scale, may_have);
  }

  Candidate all_servers_on(const std::vector<Choice>& scale) const {
    Policy policy = policy_with_scalers(*site_, scale);
    SiteTrial fitted = trials_.run(policy, Fidelity::fast);
    const auto chosen = std::ranges::find_if_not(
        site_->tenants, [](const Tenant& tenant) { return forced_choice(tenant).has_value(); });
    return {.name = chosen == site_->tenants.end() ? rival_scaling
                                                   : scale[chosen - site_->tenants.begin()].method,
            .policy = std::move(policy),
            .fitted = std::move(fitted),
            .fidelity = Fidelity::fast};
  }

  // Lists each policy once, with its exact figures if it has them.
  std::size_t list(const Candidate& candidate) {
    auto known = std::ranges::find(candidates_, candidate.policy, &Candidate::policy);
    if (known == candidates_.end()) {
      known = candidates_.insert(known, candidate);
    } else if (known->fidelity < candidate.fidelity) {
      *known = candidate;
    }
    known->allowed = is_allowed(candidate.policy);
    if (known->fidelity == Fidelity::exact) {
      known->draft = trials_.run(known->policy, Fidelity::fast);
    }
    return known - candidates_.begin();
  }

  Contender& enter(std::string name, std::vector<Choice> scale, SearchOptions options) {
    return contenders_.emplace_back(std::move(name), std::move(scale),
                                    Contender::Context{&trials_, &fits_}, std::move(options));
  }

  // Tenants' own methods can make two sets of scalers the same, and then one is enough.
  void challenge(std::string name, std::vector<Choice> scale) {
    scale = fits_.with_own_methods(std::move(scale));
    if (std::ranges::find(challenged_with_, scale) == challenged_with_.end()) {
      challenged_with_.push_back(scale);
      challengers_.push_back(&enter(std::move(name), std::move(scale), *options_));
    }
  }

  void enter_contenders() {
    SearchOptions simplest = *options_;
    simplest.share = {first_come};
    simplest.power = {rival_power};
    // A target above 100% saves pods, but lets a server's pods use more CPU than it has. So HPAs
    // with lower targets are tried as well.
    std::vector<std::pair<std::string, std::vector<Choice>>> hpas{
        {rival_scaling, fits_.tuned_hpas()}};
    if (auto within = fits_.tuned_hpas_within_requests(); within != fits_.tuned_hpas()) {
      hpas.emplace_back("tuned-hpa within requests", std::move(within));
    }
    for (const auto& [name, scale] : hpas) {
      rivals_.push_back(&enter(name, scale, simplest));
    }
    // Where no server can go off, a node scaler is one more thing to run for nothing.
    simplest.power = {all_on};
    for (const auto& [name, scale] : hpas) {
      if (!can_switch_off(*site_) && allows(options_->power, all_on)) {
        rivals_all_on_.push_back(&enter(name, scale, simplest));
      }
      if (allows(options_->scale, rival_scaling) || scale.empty()) {
        challenge(name, scale);
      }
    }
    // Pod-hours depend on little but the scalers, so there they are worth a full fit at once.
    const Fidelity first_fidelity =
        options_->objective == Objective::pod_hours ? Fidelity::exact : Fidelity::fast;
    if (std::vector<Choice> scale = fits_.cheapest(first_fidelity); !scale.empty()) {
      challenge(mixed_scalers, std::move(scale));
    }
    enter_site_wide_methods();
  }

  void enter_site_wide_methods() {
    if (site_->tenants.empty()) {
      return;
    }
    SiteFitting::Outlook outlook{
        .switching_off_pays = can_switch_off(*site_) && options_->objective != Objective::pod_hours,
        .hpas_have_margin = all_servers_on(fits_.tuned_hpas()).fitted.has_margin()};
    for (const ScalingMethod& method : scaling_methods()) {
      const std::string name(method.name);
      outlook.is_named = options_->scale.contains(name);
      if (allows(options_->scale, name) &&
          method.site_fitting->should_try_for_all_tenants(outlook)) {
        challenge(name, std::vector(site_->tenants.size(), Choice{name}));
      }
    }
  }

  // Removes the best contender from `field`, and returns it.
  Contender* take_leader(std::vector<Contender*>& field) const {
    std::vector<Candidate> bests;
    bests.reserve(field.size());
    for (const Contender* contender : field) {
      bests.push_back(contender->best());
    }
    const auto leader =
        field.begin() + static_cast<std::ptrdiff_t>(best_of(bests, *site_, options_->objective));
    Contender* taken = *leader;
    field.erase(leader);
    return taken;
  }

  bool could_beat(const Contender& challenger, const Contender& holder) const {
    // A smaller lead in the fast world is within its error, and not worth an exact replay.
    constexpr double worthwhile = 0.98;
    const Candidate& new_one = challenger.best();
    const Candidate& old_one = holder.best();
    return !is_allowed(old_one.policy) ||
           std::pair(risk_of(new_one.fitted, *site_), cost_of(new_one, options_->objective)) <
               std::pair(risk_of(old_one.fitted, *site_),
                         worthwhile * cost_of(old_one, options_->objective));
  }

  void confirm(Contender& contender) const {
    if (contender.best().name == mixed_scalers && options_->objective != Objective::pod_hours) {
      contender.replace_scalers(fits_.cheapest(Fidelity::exact));
    }
    contender.confirm();
  }

  void confirm_those_that_could_win() {
    rival_ = take_leader(rivals_);
    standard_ = rivals_all_on_.empty() ? rival_ : take_leader(rivals_all_on_);
    Contender* first = take_leader(challengers_);
    std::vector<Contender*> finalists{standard_};
    if (could_beat(*first, *standard_)) {
      finalists.push_back(first);
    } else {
      challengers_.push_back(first);
    }
    for_each_in_parallel(finalists.size(), [&](std::size_t at) { confirm(*finalists[at]); });
    while (!challengers_.empty()) {
      Contender* next = take_leader(challengers_);
      if (std::ranges::all_of(
              finalists, [&](const Contender* holder) { return could_beat(*next, *holder); })) {
        confirm(*next);
        finalists.push_back(next);
      }
    }
  }

  const Site* site_;
  const SearchOptions* options_;
  ScalerFits fits_;
  Trials trials_;

  std::deque<Contender> contenders_;
  std::vector<Contender*> rivals_;
  std::vector<Contender*> rivals_all_on_;
  std::vector<Contender*> challengers_;
  std::vector<std::vector<Choice>> challenged_with_;
  Contender* rival_ = nullptr;
  Contender* standard_ = nullptr;  // the one to beat
  std::vector<Candidate> candidates_;
};

}  // namespace

SearchResult search_policies(const Site& site, const History& past, const SearchOptions& options) {
  options.progress("Fitting each tenant's scalers");
  return Search(site, past, options).run();
}

}  // namespace edgewise
