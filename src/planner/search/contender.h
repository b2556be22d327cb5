#pragma once

#include <string>
#include <vector>

#include "planner/search/risk.h"
#include "planner/search/scaler_choice.h"

namespace edgewise {

// Completes one set of scalers to a whole policy. `shortlist` picks its CPU requests, sharing and
// power method in the fast world, and `confirm` tunes and checks the result in the exact one.
class Contender {
 public:
  struct Context {
    const Trials* trials;
    const ScalerChoice* scalers;
    const Assessor* assessor;
    bool rival_found_an_overload = false;
  };

  // `options` names the methods that this one may use. A scaler that cannot be fitted to its
  // tenant alone has no settings yet.
  Contender(std::string name, ScalerChoice::Scalers scalers, const Context& context,
            SearchOptions options);

  void shortlist();
  void confirm();

  const Candidate& best() const { return tried_[best_]; }
  const std::vector<Candidate>& tried() const { return tried_; }
  // With every server on, tenants missed their SLOs for want of CPU or room.
  bool found_an_overload() const { return is_overloaded_; }

 private:
  const Site& site() const { return context_.trials->site(); }
  SiteTrials past_of(Policy policy) const {
    return {*context_.trials, std::move(policy), replicas_, options_.objective == Objective::cost};
  }
  Candidate try_policy(Policy policy, Fidelity fidelity) const;
  std::size_t keep_best(std::vector<Candidate> candidates);

  void set_scalers(std::vector<Choice> scale);
  double spent_alone(std::size_t tenant) const;
  bool is_short(const Candidate& unswitched) const;
  bool add_caution(std::span<const std::size_t> tenants);
  void settle_caution();

  Policy with_requests(const std::string& overcommit,
                       const std::vector<Millicores>& requests) const;
  double price_of(const std::vector<Millicores>& requests) const;
  std::vector<Policy> request_options() const;
  std::vector<Policy> requests_to_try() const;
  Policy with_share(Policy policy, std::string_view method) const;
  std::optional<std::size_t> share_a_short_site(const std::vector<Policy>& requests);
  Policy with_power(Policy policy, std::string_view method, Effort effort) const;
  std::vector<std::string_view> power_options() const;
  std::size_t choose_requests(const std::vector<Policy>& requests, const Policy& like);
  void draft();

  Policy with_requests_that_pay(const Candidate& lowered) const;
  void take_scalers_of(const Policy& policy);
  Policy tuned(const Policy& policy);
  std::optional<Policy> repaired(const Candidate& exact) const;

  std::string name_;
  ScalerChoice::Scalers scalers_;
  Context context_;
  SearchOptions options_;
  Policy base_;                  // the scalers with nothing else changed
  std::optional<Policy> pilot_;  // if their counts depend on the rest of the site
  ReplicasByTenant replicas_;
  std::vector<ServerPrice::Peaks> peaks_;  // of those
  bool is_overloaded_ = false;
  double surcharge_ = 0;  // for its risk, once it has been tuned
  std::vector<Candidate> tried_;
  std::size_t best_ = 0;
};

}  // namespace edgewise
