#include "planner/evaluate/looser_slos.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace edgewise {
namespace {

// An SLO that allows more than this to be late or lost asks too little to be a remedy.
constexpr double most_allowance = 0.1;

bool needs_too_much_allowance(const TenantScore& score, const Slo& slo) {
  return score.worst_window_within < std::min(slo.within, 1 - most_allowance) ||
         score.worst_window_loss > std::max(slo.loss, most_allowance);
}

// The share of misses to allow a tenant that had `missed`, rounded up to two digits.
double allowance_for(double missed, double slack) {
  const double share = slack * missed;
  if (share <= 0) {
    return 0;
  }
  const double unit = std::pow(10, std::floor(std::log10(share)) - 1);
  return std::min(unit * std::ceil(share / unit), most_allowance);
}

SiteChange change_to_slos(const Site& site, const std::vector<Slo>& slos) {
  SiteChange change;
  std::vector<std::string> names;
  std::string terms;
  for (std::size_t index = 0; index < slos.size(); ++index) {
    const Tenant& tenant = site.tenants[index];
    const Slo& slo = slos[index];
    if (slo.within < tenant.slo.within) {
      change.set_key(tenant, "slo.within", format_percent(slo.within));
    }
    if (slo.loss > tenant.slo.loss) {
      change.set_key(tenant, "slo.loss", format_percent(slo.loss));
    }
    if (slo.within < tenant.slo.within || slo.loss > tenant.slo.loss) {
      names.push_back(tenant.name);
      terms = fmt::format("within {} and loss {}", format_percent(slo.within),
                          format_percent(slo.loss));
    }
  }
  change.what = names.size() == 1 ? fmt::format("a looser SLO for {} ({})", names.front(), terms)
                                  : "looser SLOs for " + names_or_count(names, "tenants");
  return change;
}

}  // namespace

std::optional<PlannedChange> plan_with_looser_slos(const Site& site, Score missed,
                                                   const Replanner& replanner) {
  // The search spends most of any budget that it is given, so what just held for the last plan
  // may not hold for the next. Each round therefore leaves more slack.
  static constexpr std::array slacks{1.1, 1.5, 2.0, 4.0};
  std::vector<Slo> slos(site.tenants.size());
  std::ranges::transform(site.tenants, slos.begin(), &Tenant::slo);
  std::optional<PlannedChange> planned;
  for (const double slack : slacks) {
    for (std::size_t tenant = 0; tenant < slos.size(); ++tenant) {
      const TenantScore& score = missed.tenants[tenant];
      Slo& slo = slos[tenant];
      if (needs_too_much_allowance(score, slo)) {
        return planned;
      }
      if (!score.slo_met) {
        slo.within = std::min(slo.within, 1 - allowance_for(1 - score.worst_window_within, slack));
        slo.loss = std::max(slo.loss, allowance_for(score.worst_window_loss, slack));
      }
    }
    planned = replanner.plan_with(change_to_slos(site, slos));
    if (!planned || planned->score.slo_met) {
      break;
    }
    missed = planned->score;
  }
  return planned;
}

}  // namespace edgewise
