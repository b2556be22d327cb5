#pragma once

#include "model/plant.h"
#include "model/site.h"

namespace edgewise {

// Feedback on a tenant's SLO. Misses beyond the aim add up to a debt, whose unit is one day's error
// budget (or one window's, if the SLO has a shorter one). A method multiplies its capacity by
// exp(0.5 * debt). This costs much less than a fixed margin would.
class ErrorBudget {
 public:
  static constexpr double aim = 0.8;  // of the budget

  static Json fit(const Site& site, const History& past, std::size_t tenant);
  ErrorBudget(const Slo& slo, const Json& settings, const Json& state);

  void spend(const TenantSample& sample);  // one that it has seen is ignored
  double caution() const { return caution_; }
  Json state() const;

 private:
  struct Account {
    double aimed_share;  // of requests
    double budget;       // in requests
    double debt;

    void book(double requests, double misses);
  };

  Account open_account(double allowed, const char* name, const Json& settings,
                       const Json& state) const;
  void update_caution();

  double requests_;  // in a day, or window
  Account late_;
  Account lost_;
  Seconds seen_until_;
  double caution_ = 1;
};

}  // namespace edgewise
