#include "planner/search/search.h"

#include <algorithm>
#include <deque>

#include "model/scheduling/capacity.h"
#include "planner/evaluate/lower_bound.h"
#include "planner/search/contender.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

constexpr const char* mixed_scalers = "best for each tenant";

using Scalers = ScalerChoice::Scalers;

// Each set of scalers is made into its best whole policy in the fast world. The rival's, and then
// any that could still win, are tuned further and replayed request by request.
class Search {
 public:
  Search(const Site& site, const History& past, const SearchOptions& options)
      : site_(&site),
        options_(&options),
        scalers_(site, past, options),
        trials_(site, past, scalers_.steady_loads(), options.seed),
        assessor_(trials_, options.objective == Objective::cost) {}

  SearchResult run() && {
    report(0.05, "Choosing CPU requests, sharing and power");
    shortlist_the_rival();
    const bool is_challenged = challenge_if_it_can_be_beaten();
    report(0.15, "Tuning the best of them, and replaying those request by request");
    confirm_those_that_could_win();
    // The exact world may have found the rival less safe, or made it dearer.
    if (!is_challenged && challenge_if_it_can_be_beaten()) {
      confirm_the_rest({standard_});
    }

    SearchResult result{.steady_loads = trials_.steady_loads()};
    result.tuned_hpa = list(all_servers_on(scalers_.tuned_hpas().cautious));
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
  void report(double share_done, const std::string& line) const {
    options_->share_done(share_done);
    options_->progress(line);
  }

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
    return {.name = rival_scaling,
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

  Contender& enter(std::string name, Scalers scalers, SearchOptions options) {
    const Contender::Context context{&trials_, &scalers_, &assessor_,
                                     rival_ != nullptr && rival_->found_an_overload()};
    return contenders_.emplace_back(std::move(name), std::move(scalers), context,
                                    std::move(options));
  }

  Contender& enter_rival(const char* power) {
    SearchOptions simplest = *options_;
    simplest.share = {first_come};
    simplest.power = {power};
    return enter(rival_scaling, scalers_.tuned_hpas(), simplest);
  }

  // Tenants' own methods can make two sets of scalers the same, and then one is enough.
  void challenge(std::string name, const Scalers& scalers, SearchOptions options) {
    Scalers own{scalers_.with_own_methods(scalers.cautious),
                scalers_.with_own_methods(scalers.bold)};
    if (std::ranges::find(challenged_with_, own.cautious) == challenged_with_.end()) {
      challenged_with_.push_back(own.cautious);
      challengers_.push_back(&enter(std::move(name), std::move(own), std::move(options)));
    }
  }

  bool can_be_beaten(const Candidate& rival) const {
    const History& past = trials_.history();
    return options_->objective != Objective::energy || !is_allowed(rival.policy) ||
           !rival.fitted.has_margin() ||
           lower_bound_kwh(*site_, past, fitted_window(past)) <
               (1 - lead_over_rival) * rival.fitted.energy_kwh;
  }

  bool challenge_if_it_can_be_beaten() {
    if (!can_be_beaten(standard_->best())) {
      return false;
    }
    enter_challengers();
    for_each_in_parallel(challengers_.size(),
                         [&](std::size_t at) { challengers_[at]->shortlist(); });
    return true;
  }

  void enter_challengers() {
    const std::optional<Scalers> mixed = scalers_.any_methods();
    if (mixed) {
      const bool are_the_hpas = mixed->cautious == scalers_.tuned_hpas().cautious;
      challenge(are_the_hpas ? rival_scaling : mixed_scalers, *mixed, *options_);
    }
    if (!site_->tenants.empty()) {
      enter_site_wide_methods(mixed.value_or(scalers_.tuned_hpas()));
    }
  }

  void enter_site_wide_methods(const Scalers& otherwise) {
    SiteFitting::Outlook outlook{
        .switching_off_pays = can_switch_off(*site_) && options_->objective != Objective::pod_hours,
        .hpas_have_margin = all_servers_on(scalers_.tuned_hpas().cautious).fitted.has_margin()};
    for (const ScalingMethod& method : scaling_methods()) {
      const std::string name(method.name);
      outlook.is_named = options_->scale.contains(name);
      const std::vector<std::size_t> tenants =
          method.site_fitting->tenants_to_try(*site_, trials_.history(), outlook);
      if (!allows(options_->scale, name) || tenants.empty()) {
        continue;
      }
      Scalers scalers = otherwise;
      for (const std::size_t tenant : tenants) {
        scalers.cautious[tenant] = scalers.bold[tenant] = {name};
      }
      // Where HPAs have room, a method that makes the site short has lost, however it is shared.
      SearchOptions options = *options_;
      if (outlook.hpas_have_margin && !outlook.is_named && options.share.empty()) {
        options.share = {first_come};
      }
      challenge(name, scalers, std::move(options));
    }
  }

  // Where no server can go off, a node scaler is one more thing to run for nothing. And an
  // overloaded site needs all that it has, the moment that it needs it.
  void shortlist_the_rival() {
    standard_ = rival_ = &enter_rival(rival_power);
    rival_->shortlist();
    if (allows(options_->power, all_on) &&
        (!can_switch_off(*site_) || rival_->found_an_overload())) {
      standard_ = &enter_rival(all_on);
      standard_->shortlist();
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
    // A smaller lead in the fast world is within its error, and not worth an exact replay. The
    // rival must be beaten by more, of which tuning may bring a part.
    const double worthwhile = &holder == standard_ ? 0.97 : 0.98;
    const Candidate& new_one = challenger.best();
    const Candidate& old_one = holder.best();
    if (!is_allowed(old_one.policy) || is_safer(new_one.fitted, old_one.fitted, *site_)) {
      return true;
    }
    // One that only lacks a margin may yet be given one.
    const bool is_too_risky =
        new_one.fitted.most_spent() > 1 && is_safer(old_one.fitted, new_one.fitted, *site_);
    return !is_too_risky && cost_of(new_one, options_->objective) <
                                worthwhile * cost_of(old_one, options_->objective);
  }

  void confirm_those_that_could_win() {
    std::vector<Contender*> finalists{standard_};
    if (!challengers_.empty()) {
      Contender* first = take_leader(challengers_);
      (could_beat(*first, *standard_) ? finalists : challengers_).push_back(first);
    }
    for_each_in_parallel(finalists.size(), [&](std::size_t at) { finalists[at]->confirm(); });
    confirm_the_rest(std::move(finalists));
  }

  void confirm_the_rest(std::vector<Contender*> finalists) {
    while (!challengers_.empty()) {
      Contender* next = take_leader(challengers_);
      if (std::ranges::all_of(
              finalists, [&](const Contender* holder) { return could_beat(*next, *holder); })) {
        next->confirm();
        finalists.push_back(next);
      }
    }
  }

  const Site* site_;
  const SearchOptions* options_;
  ScalerChoice scalers_;
  Trials trials_;
  Assessor assessor_;

  std::deque<Contender> contenders_;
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
