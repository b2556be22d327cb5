#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "policy/forecast/quantile_fit.h"
#include "support/sites.h"

namespace edgewise {
namespace {

Signal signal_by_minute(int minutes, const std::function<double(int)>& value) {
  Signal signal{.interval_s = minute_s};
  for (int minute = 0; minute < minutes; ++minute) {
    signal.actual.push_back(value(minute));
    signal.local_ends.push_back(minute_s * (minute + 1));
  }
  signal.sampled = signal.actual;
  return signal;
}

std::vector<double> forecasts_at(double quantile, const Signal& signal, const Horizon& horizon) {
  const Json memory = tracker_state_after(signal);
  const std::array quantiles{quantile};
  return forecasts_of(signal, memory, horizon,
                      fit_quantiles(signal, memory, horizon, quantiles).front());
}

TEST(Forecast, OfNoiseIsItsQuantile) {
  std::mt19937 random(1);
  const Signal noise = signal_by_minute(3000, [&](int) { return random() % 1000 / 10.0; });
  for (const double quantile : {0.6, 0.9}) {
    const std::vector<double> forecasts = forecasts_at(quantile, noise, {0, minute_s});
    double covered = 0;
    for (std::size_t at = 0; at + 1 < forecasts.size(); ++at) {
      covered += noise.actual[at + 1] <= forecasts[at] ? 1 : 0;
    }
    EXPECT_NEAR(covered / 2999, quantile, 0.02);
  }
}

TEST(Forecast, RisesBeforeAnHourlyBurstAndNotBetweenThem) {
  const Signal timer = signal_by_minute(2880, [](int at) { return at % 60 / 5 == 6 ? 100 : 5; });
  const std::vector<double> forecasts = forecasts_at(0.9, timer, {0, 2 * minute_s});
  EXPECT_GT(forecasts[2820 + 29], 90);
  EXPECT_LT(forecasts[2820 + 15], 15);
}

TEST(Forecast, KeepsTheSitesClockAcrossAChangeOfIt) {
  Site site = test_site(1);
  site.timezone = "Europe/Berlin";
  History history = history_of_rates({1, 1}, day_s);
  history.start = 1'711'756'800;  // 2024-03-30T00:00Z; the clocks go forward 25 hours later
  const Signal signal = rate_signal(site, history, 0);
  EXPECT_EQ(std::fmod(signal.local_ends.front(), day_s), hour_s + 15);
  EXPECT_EQ(std::fmod(signal.local_ends.back(), day_s), 2 * hour_s);
}

}  // namespace
}  // namespace edgewise
