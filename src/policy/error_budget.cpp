#include "policy/error_budget.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "model/scheduling/capacity.h"

namespace edgewise {
namespace {

constexpr double feedback_gain = 0.5;
// The debt is bounded both ways. A quiet week must not take away a method's margin, and one outage
// must not keep capacity high for ever.
constexpr double most_credit = 0.2;
constexpr double most_debt = 2;

}  // namespace

Json ErrorBudget::fit(const Site& site, const History& past, std::size_t tenant) {
  const Tenant& settings = site.tenants[tenant];
  const Seconds period_s = std::min(day_s, settings.slo.window_s.value_or(day_s));
  const double rate = past.demand[tenant].requests_between(0, past.length_s) / past.length_s;
  const UnavoidableMisses unavoidable = unavoidable_misses(site, settings);
  return {{"requests", std::ceil(rate * period_s)},
          {"unavoidable", {{"late", unavoidable.late}, {"lost", unavoidable.lost}}}};
}

ErrorBudget::ErrorBudget(const Slo& slo, const Json& settings, const Json& state)
    : requests_(number_at(settings, "requests", 0, never)),
      late_(open_account(1 - slo.within, "late", settings, state)),
      lost_(open_account(slo.loss, "lost", settings, state)),
      seen_until_(state.is_null() ? 0 : number_at(state, "seen_until", -never, never)) {
  update_caution();
}

// Misses that no capacity avoids are taken off both the misses and the budget.
ErrorBudget::Account ErrorBudget::open_account(double allowed, const char* name,
                                               const Json& settings, const Json& state) const {
  const double unavoidable = number_at(value_at(settings, "unavoidable"), name, 0, 1);
  const double spendable = std::max(0.0, allowed - unavoidable);
  return {.aimed_share = unavoidable + aim * spendable,
          .budget = std::max(1.0, spendable * requests_),
          .debt = state.is_null() ? 0 : number_at(state, name, -most_credit, most_debt)};
}

void ErrorBudget::Account::book(double requests, double misses) {
  debt = std::clamp(debt + (misses - aimed_share * requests) / budget, -most_credit, most_debt);
}

void ErrorBudget::spend(const TenantSample& sample) {
  if (sample.end > std::exchange(seen_until_, sample.end)) {
    late_.book(sample.arrivals, sample.late + sample.lost);
    lost_.book(sample.arrivals, sample.lost);
    update_caution();
  }
}

void ErrorBudget::update_caution() {
  caution_ = std::exp(feedback_gain * std::max(late_.debt, lost_.debt));
}

Json ErrorBudget::state() const {
  return {{"late", late_.debt}, {"lost", lost_.debt}, {"seen_until", seen_until_}};
}

}  // namespace edgewise
