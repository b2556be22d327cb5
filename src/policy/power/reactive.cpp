// `reactive`: a node scaler that goes by what is reserved and used now.
#include <fmt/format.h>

#include <cmath>

#include "policy/power/server_selection.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {
namespace {

class Reactive : public NodeScaler {
 public:
  Reactive(const Site& site, const Json& settings, const Json& state)
      : selection_(site, settings, state) {}

  PowerAdvice step(const Observation& observation, Seconds now) override {
    const double cores = selection_.cores_in_use(observation);
    return selection_.step(observation, {cores, cores}, now);
  }
  Json state() const override { return selection_.state(); }

 private:
  ServerSelection selection_;
};

Json fit_reactive(const SitePast& past, Effort effort) {
  std::vector<int> delays_s{300, 900, 1800, 3600};
  const auto shortest_s = static_cast<int>(std::ceil(past.site().min_off_s));
  if (std::erase_if(delays_s, [&](int delay_s) { return delay_s <= shortest_s; }) > 0) {
    delays_s.insert(delays_s.begin(), shortest_s);
  }
  const auto settings = [&](const ParameterSearch::Parameters& parameters) {
    return Json{{"delay_s", delays_s[parameters[0]]}};
  };
  return tune_power(past,
                    {.method = "reactive",
                     .value_counts = {static_cast<int>(delays_s.size())},
                     .likely = {delays_s.front() < 900 ? 1 : 0},
                     .settings = settings},
                    effort);
}

std::string describe_reactive(const Json& settings) {
  return fmt::format(
      "A server is started when {} is free, and drained and switched off "
      "once it has been spare for {}. {}",
      describe_lack_of_headroom(settings), format_duration(settings["delay_s"]),
      describe_efficiency(settings));
}

}  // namespace

PowerMethod reactive_power() {
  return {.name = "reactive",
          .meaning = "servers follow the present load",
          .fit = fit_reactive,
          .describe = describe_reactive,
          .start = start_new<Reactive>};
}

}  // namespace edgewise
