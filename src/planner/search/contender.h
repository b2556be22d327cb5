#pragma once

#include <string>
#include <vector>

#include "planner/search/scaler_fits.h"

namespace edgewise {

// One set of scalers on its way to a whole policy. The fast world picks its CPU requests, sharing
// and power method; the exact world then has the last word.
class Contender {
 public:
  struct Context {
    const Trials* trials;
    const ScalerFits* fits;
  };

  // `options` names the methods that this one may use. `scale` has no settings yet if its pods
  // follow the servers.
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
  std::vector<std::size_t> let_down(const Candidate& exact) const;

  std::string name_;
  Context context_;
  SearchOptions options_;
  Policy base_;  // the scalers with nothing else changed
  ReplicasByTenant replicas_;
  std::vector<Candidate> tried_;
  std::size_t best_ = 0;
};

}  // namespace edgewise
