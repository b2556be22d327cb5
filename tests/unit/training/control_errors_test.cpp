#include "training/control_errors.h"

#include <gtest/gtest.h>

#include "planner/evaluate/autocorrelation.h"
#include "support/sites.h"

namespace edgewise {
namespace {

// Its rates are of one interval, so the test tenant's control delay is 15 + 5 + 15 + 20 s.
Site site_with_fresh_rates() {
  Site site = test_site(1);
  site.metrics.window_s = 0;
  return site;
}

Autocorrelation autocorrelation_of(const std::vector<std::optional<double>>& rates,
                                   Seconds interval_s = minute_s) {
  return autocorrelation_at_delay(site_with_fresh_rates(), history_of_rates(rates, interval_s), 0);
}

TEST(ControlDelay, GrowsByHalfOfWhatTheRatesWindowAdds) {
  Site site = test_site(1);
  site.metrics.window_s = 15 + 300;
  EXPECT_EQ(control_delay_s(site, site.tenants.front()), 55 + 150);
}

TEST(Autocorrelation, IsOneForSteadyDemandAndZeroForLoneSpikes) {
  EXPECT_EQ(autocorrelation_of({5, 5, 5, 5}).value, 1);
  EXPECT_EQ(autocorrelation_of({0, 9, 0, 0, 9, 0}).value, 0);
  EXPECT_FALSE(autocorrelation_of({0, 9, 0, 0, 9, 0}).reacting_works());
  EXPECT_EQ(autocorrelation_of({0, 2, 2, 2, 2, 0}).value, 0.75);
  EXPECT_EQ(autocorrelation_of({0, 0, 0}).value, std::nullopt);
}

TEST(Autocorrelation, LeavesOutGapsAndTakesTheNearestLag) {
  EXPECT_EQ(autocorrelation_of({5, 5, std::nullopt, 1, 1}).value, 1);
  const Autocorrelation fine = autocorrelation_of({0, 9, 0, 9, 0, 9}, 30);
  EXPECT_EQ(fine.control_delay_s, 55);
  EXPECT_EQ(fine.lag_s, 60);
  EXPECT_EQ(fine.value, 1);
  EXPECT_EQ(autocorrelation_of({1, 2}, hour_s).lag_s, hour_s);
}

// One pod is always enough, but for one held-out hour, which needs the most that is allowed: 3.
TEST(ControlErrors, OfOneUnforeseenStep) {
  std::vector<std::optional<double>> hourly(48, 1);
  hourly[40] = 100;
  Scenario scenario{.site = site_with_fresh_rates(), .history = history_of_rates(hourly, hour_s)};
  scenario.held_out = held_out_window(scenario.history, 38 * hour_s);
  Tenant& tenant = scenario.site.tenants.front();
  tenant.max_replicas = 3;
  tenant.service.startup_max_s = 25;

  const ControlErrors errors = control_errors(scenario, 0, SteadyLoad(scenario.site, tenant, 1),
                                              std::vector<double>(600, 2));
  EXPECT_DOUBLE_EQ(errors.latency.shortfall, 2.0 / 600);
  EXPECT_DOUBLE_EQ(errors.latency.surplus, 2.0 / 600);
  EXPECT_DOUBLE_EQ(errors.estimation.shortfall, 0.1);
  EXPECT_DOUBLE_EQ(errors.estimation.surplus, 0.9);
  EXPECT_DOUBLE_EQ(errors.generalisation.shortfall, 0.2);
  EXPECT_DOUBLE_EQ(errors.generalisation.surplus, 0);
}

}  // namespace
}  // namespace edgewise
