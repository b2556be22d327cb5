// `forecast`: a node scaler that goes by two forecasts of the site's load. It starts a server for
// the load that will have come once the server is ready, and keeps one through any dip that is too
// short to pay for the next boot.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/power.h"
#include "policy/forecast/quantile_fit.h"
#include "policy/power/server_selection.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {
namespace {

// The load is the CPU work of the requests or, if that is more, the cores that the pods reserve.
// A pod counts by the resource of which it takes the largest share. Spare pods are no load.
std::vector<double> cores_reserved_a_pod(const Site& site) {
  Resources all;
  double cores = 0;
  for (const Server& server : site.servers) {
    all += server.capacity;
    cores += to_cores(server.capacity.cpu) * server.speed;
  }
  std::vector<double> reserved;
  for (const Tenant& tenant : site.tenants) {
    const double share =
        std::max({to_cores(tenant.pod.cpu_request) / to_cores(all.cpu),
                  static_cast<double>(tenant.pod.memory) / static_cast<double>(all.memory),
                  1 / static_cast<double>(all.pods)});
    reserved.push_back(share * cores);
  }
  return reserved;
}

struct LoadForecast {
  Horizon horizon;
  std::vector<double> weights;

  explicit LoadForecast(const Json& settings)
      : horizon{number_at(settings, "from_s", 0, 7 * day_s),
                number_at(settings, "to_s", 0, 7 * day_s)},
        weights(numbers_at(settings, "weights", FeatureTracker::feature_count)) {}

  double given(const FeatureTracker& tracker) const {
    return weighted_sum(tracker.features(horizon), weights);
  }
};

class ForecastNodeScaler : public NodeScaler {
 public:
  ForecastNodeScaler(const Site& site, const Json& settings, const Json& state)
      : site_(&site),
        selection_(site, settings, part_of(state, "switch"),
                   LoadForecast(value_at(settings, "keep")).horizon.to_s),
        reserved_a_pod_(cores_reserved_a_pod(site)),
        to_start_(value_at(settings, "start")),
        to_keep_(value_at(settings, "keep")),
        tracker_(value_at(state.is_null() ? settings : state, "memory")),
        seen_until_(state.is_null() ? 0 : number_at(state, "seen_until", -never, never)) {}

  PowerAdvice step(const Observation& observation, Seconds now) override {
    const double in_use = selection_.cores_in_use(observation);
    if (!learn_from(observation)) {
      return selection_.step(observation, {in_use, in_use}, now);
    }
    // A spike may be over before a server could help, but a load that lasts is never ignored.
    const double to_start =
        std::max(to_start_.given(tracker_), std::min(in_use, tracker_.recent_mean()));
    return selection_.step(observation,
                           {to_start, std::max({to_start, to_keep_.given(tracker_), in_use})}, now);
  }

  Json state() const override {
    return {
        {"switch", selection_.state()}, {"seen_until", seen_until_}, {"memory", tracker_.state()}};
  }

 private:
  // False unless every tenant has a sample.
  bool learn_from(const Observation& observation) {
    double work = 0;
    double reserved = 0;
    const TenantSample* sample = nullptr;
    for (std::size_t tenant = 0; tenant < observation.tenants.size(); ++tenant) {
      if (observation.tenants[tenant].deployment.is_absent) {
        continue;
      }
      sample = observation.tenants[tenant].sample;
      if (sample == nullptr) {
        return false;
      }
      work +=
          sample->arrivals / sample->length_s * site_->tenants[tenant].service.cpu_per_request_s;
      if (!observation.tenants[tenant].needed) {
        reserved += observation.tenants[tenant].replicas * reserved_a_pod_[tenant];
      }
    }
    if (sample != nullptr && sample->end > std::exchange(seen_until_, sample->end)) {
      tracker_.add(sample->end + sample->local_offset_s, sample->length_s,
                   std::max(work, reserved));
    }
    return sample != nullptr;
  }

  const Site* site_;
  ServerSelection selection_;
  std::vector<double> reserved_a_pod_;
  LoadForecast to_start_;
  LoadForecast to_keep_;
  FeatureTracker tracker_;
  Seconds seen_until_;
};

Signal load_signal(const SitePast& past) {
  const Site site = with_cpu_requests(past.site(), past.policy());
  const std::vector<double> reserved_a_pod = cores_reserved_a_pod(site);
  Signal load{.interval_s = site.metrics.interval_s};
  std::vector<double> reserved;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    Signal rates = rate_signal(site, past.history(), tenant);
    const Seconds cpu_s = site.tenants[tenant].service.cpu_per_request_s;
    const double cores_a_pod =
        has_spare_pods(site, past.policy(), tenant) ? 0 : reserved_a_pod[tenant];
    for (std::vector<double>* sums : {&load.actual, &load.sampled, &reserved}) {
      sums->resize(rates.actual.size());
    }
    for (std::size_t at = 0; at < rates.actual.size(); ++at) {
      load.actual[at] += rates.actual[at] * cpu_s;
      load.sampled[at] += rates.sampled[at] * cpu_s;
      const auto minute =
          static_cast<std::size_t>(load.interval_s * static_cast<double>(at) / minute_s);
      reserved[at] += past.replicas(tenant)[minute] * cores_a_pod;
    }
    load.local_ends = std::move(rates.local_ends);
  }
  for (std::size_t at = 0; at < reserved.size(); ++at) {
    load.actual[at] = std::max(load.actual[at], reserved[at]);
    load.sampled[at] = std::max(load.sampled[at], reserved[at]);  // a gap stays NaN
  }
  return load;
}

// Off for a time T, the boot included, a server saves energy if
// (T - boot) standby + boot peak < T idle.
Seconds break_even_s(const Server& server) {
  const double extra_joules = *server.boot_s * (boot_watts(server) - server.power.standby);
  return std::min(6 * hour_s, extra_joules / std::max(1e-3, watts_saved_when_off(server)));
}

// For the slowest of the servers that may go off.
std::pair<Horizon, Horizon> horizons_to_start_and_keep(const Site& site) {
  Seconds boot_s = 0;
  Seconds pays_after_s = 0;
  for (const Server& server : site.servers) {
    if (server.may_go_off()) {
      boot_s = std::max(boot_s, *server.boot_s);
      pays_after_s = std::max(pays_after_s, break_even_s(server));
    }
  }
  Seconds pods_s = site.metrics.interval_s;
  for (const Tenant& tenant : site.tenants) {
    pods_s = std::max(pods_s, pod_horizon(site, tenant).to_s);
  }
  const Seconds serves_after_s = boot_s + pods_s + site.metrics.interval_s;
  const Seconds off_s = std::max({boot_s, pays_after_s, site.min_off_s});
  return {{boot_s, serves_after_s}, {0, serves_after_s - boot_s + off_s}};
}

Json fit_forecast_power(const SitePast& past, Effort effort) {
  enum Parameter : std::uint8_t { start, keep, delay };
  static constexpr std::array start_quantiles{0.6, 0.8, 0.9, 0.97};
  static constexpr std::array keep_quantiles{0.5, 0.75, 0.9, 0.97};
  static constexpr std::array delays_s{60, 300, 900};
  const Signal signal = load_signal(past);
  const Json memory = tracker_state_after(signal);
  const std::pair<Horizon, Horizon> horizons = horizons_to_start_and_keep(past.site());
  const auto forecasts = [&](const Horizon& horizon, std::span<const double> quantiles) {
    std::vector<Json> each;
    for (const std::vector<double>& weights : fit_quantiles(signal, memory, horizon, quantiles)) {
      each.push_back({{"from_s", horizon.from_s},
                      {"to_s", horizon.to_s},
                      {"quantile", quantiles[each.size()]},
                      {"weights", weights}});
    }
    return each;
  };
  const std::vector<Json> to_start = forecasts(horizons.first, start_quantiles);
  const std::vector<Json> to_keep = forecasts(horizons.second, keep_quantiles);
  const auto settings = [&](const ParameterSearch::Parameters& parameters) {
    return Json{{"delay_s", delays_s[parameters[delay]]},
                {"start", to_start[parameters[start]]},
                {"keep", to_keep[parameters[keep]]},
                {"memory", memory}};
  };
  // Reservations have slack of their own, so a low quantile of them will do. Where spare pods
  // reserve nothing, the forecast is of the work itself, and the search starts from a higher one.
  int likely = 0;
  for (std::size_t tenant = 0; tenant < past.site().tenants.size(); ++tenant) {
    likely = has_spare_pods(past.site(), past.policy(), tenant) ? 2 : likely;
  }
  return tune_power(
      past,
      {.method = "forecast",
       .value_counts = {start_quantiles.size(), keep_quantiles.size(), delays_s.size()},
       .likely = {likely, likely, 1},
       .settings = settings},
      effort);
}

std::string describe_forecast_power(const Json& settings) {
  return fmt::format(
      "A server is started when the forecast for {} from now leaves {} free. "
      "It is drained and switched off once the forecast for the next {} has left it spare for {}. "
      "{}",
      format_duration(settings["start"]["from_s"]), describe_lack_of_headroom(settings),
      format_duration(std::round(settings["keep"]["to_s"].get<double>())),
      format_duration(settings["delay_s"]), describe_efficiency(settings));
}

}  // namespace

PowerMethod forecast_power() {
  return {.name = "forecast",
          .meaning = "servers follow a forecast of the load",
          .fit = fit_forecast_power,
          .describe = describe_forecast_power,
          .start = start_new<ForecastNodeScaler>,
          .reads = RequestMetrics::arrivals};
}

}  // namespace edgewise
