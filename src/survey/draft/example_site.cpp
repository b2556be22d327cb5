#include "survey/draft/example_site.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "io/timestamps.h"
#include "world/random.h"

namespace edgewise {
namespace {

constexpr const char* example_yaml =
#include "generated/example.yaml.inc"
    ;

constexpr UnixTime example_start = 1'704'240'000;  // Wednesday 3 January 2024
constexpr int example_days = 14;
constexpr int minutes_a_day = 1440;

// Requests a second in a minute of the example, before noise.
using DemandShape = std::function<double(int minute, RandomStream& random)>;

double hour_of_day(int minute) {
  return (minute % minutes_a_day) / 60.0;
}

double daily_cycle(int minute, RandomStream& /*random*/) {
  return 21 - 17 * std::cos(2 * std::numbers::pi * (hour_of_day(minute) - 4) / 24);
}

double office_hours(int minute, RandomStream& /*random*/) {
  const int days_since_monday = (minute / minutes_a_day + 2) % 7;
  const auto past = [&](double hour) {
    return 1 / (1 + std::exp(3 * (hour - hour_of_day(minute))));
  };
  return 0.5 + (days_since_monday < 5 ? 14 * (past(8) - past(17.5)) : 0);
}

double hourly_timer(int minute, RandomStream& /*random*/) {
  return minute % 60 < 6 ? 9 : 0.3;
}

// About six bursts a day, each building up and dying down over some minutes.
DemandShape random_bursts() {
  return [pressure = 0.0, level = 0.0](int /*minute*/, RandomStream& random) mutable {
    pressure =
        0.85 * pressure + (random.uniform() < 6.0 / minutes_a_day ? 15 + 10 * random.uniform() : 0);
    level += 0.4 * (pressure - level);
    return 2 + level;
  };
}

std::string generated_demand(const DemandShape& shape, RandomStream random) {
  std::string csv = "timestamp,requests\n";
  for (int minute = 0; minute < example_days * minutes_a_day; ++minute) {
    const double rate = shape(minute, random);
    const double noise = 0.95 + 0.1 * random.uniform();
    csv += fmt::format("{},{:.0f}\n", format_timestamp(example_start + minute * minute_s),
                       rate * noise * minute_s);
  }
  return csv;
}

}  // namespace

OutputFiles example_site(std::uint64_t seed) {
  const std::map<std::string, DemandShape> shapes = {{"shop", daily_cycle},
                                                     {"intranet", office_hours},
                                                     {"billing", hourly_timer},
                                                     {"alerts", random_bursts()}};
  OutputFiles files = {{"site.yaml", example_yaml}};
  for (const auto& [tenant, shape] : shapes) {
    files[fmt::format("generated-{}.csv", tenant)] =
        generated_demand(shape, {RandomStream::key_of(seed, tenant), 0, Purpose::sample});
  }
  return files;
}

}  // namespace edgewise
