#pragma once

#include <string>
#include <vector>

#include "planner/search/scaler_fits.h"

namespace edgewise {

// Completes one set of scalers to a whole policy. `shortlist` picks its CPU requests, sharing and
// power method in the fast world, and `confirm` tunes and checks the result in the exact one.
class Contender {
 public:
  struct Context {
    const Trials* trials;
    const ScalerFits* fits;
  };

  // `options` names the methods that this one may use. A scaler that cannot be fitted to its
  // tenant alone has no settings yet.
  Contender(std::string name, std::vector<Choice> scale, const Context& context,
            SearchOptions options);

  void shortlist();
  void replace_scalers(std::vector<Choice> scale);
  void confirm();

  const Candidate& best() const { return tried_[best_]; }
  const std::vector<Candidate>& tried() const { return tried_; }

 private:
  const Site& site() const { return context_.trials->site(); }
  SiteTrials past_of(Policy policy) const {
    return {*context_.trials, std::move(policy), replicas_};
  }
  Candidate try_policy(Policy policy, Fidelity fidelity) const;
  std::size_t keep_best(std::vector<Candidate> candidates);

  void set_scalers(std::vector<Choice> scale);
  Policy with_requests(const std::string& overcommit,
                       const std::vector<Millicores>& requests) const;
  std::vector<Policy> request_options() const;
  Policy with_share(Policy policy, std::string_view method) const;
  std::vector<Candidate> share_options(const Policy& policy) const;
  Policy with_power(Policy policy, std::string_view method, Effort effort) const;
  std::vector<std::string_view> power_options() const;
  Policy with_requests_that_pay(const Policy& lowered) const;
  Policy rebuilt(const Policy& like) const;
  std::vector<std::size_t> tenants_that_lost_margin(const Candidate& exact) const;

  std::string name_;
  Context context_;
  SearchOptions options_;
  Policy base_;                  // the scalers with nothing else changed
  std::optional<Policy> pilot_;  // if their counts depend on the rest of the site
  ReplicasByTenant replicas_;
  std::vector<Candidate> tried_;
  std::size_t best_ = 0;
};

}  // namespace edgewise
