#include "packing/placement/methods.h"

#include <algorithm>

#include "model/errors.h"
#include "model/spelling.h"
#include "packing/placement/greedy.h"
#include "packing/placement/rebalance.h"
#include "packing/placement/server_count.h"
#include "packing/placement/soft_peak.h"
#include "packing/placement/tdacp.h"

namespace edgewise::packing {
namespace {

Placed best_of_thresholds(const Loads& loads, const PlacementOptions& options) {
  Placed best;
  for (const double threshold : options.thresholds) {
    Placement placement = place_by_correlation(loads, threshold, options.apart);
    if (!best.threshold || count_servers(placement) < count_servers(best.placement)) {
      best = {.placement = std::move(placement), .threshold = threshold};
    }
  }
  return best;
}

Placement soft_peak_within_target(const Loads& loads, int servers,
                                  const PlacementOptions& options) {
  const auto fitted_on = [&](int count) {
    return place_by_soft_peak(loads, count, options.apart, options.seed);
  };
  // Balancing can miss the tight fit of a few large, steady workloads, which first fit finds.
  Placement by_peaks = place_by_quantile(loads, 1, options.apart);
  const int peak_servers = count_servers(by_peaks);
  if (servers >= peak_servers && overload(loads, fitted_on(peak_servers)) > 0) {
    return by_peaks;
  }
  Placement placement = fitted_on(servers);
  while (overload(loads, placement) > options.overload && servers < std::ssize(loads)) {
    placement = fitted_on(++servers);
  }
  return placement;
}

Placed soft_peak_as_asked(const Loads& loads, const PlacementOptions& options) {
  const ServerCount count =
      options.servers ? ServerCount{.servers = *options.servers}
                      : choose_server_count(loads, options.overload, options.apart, options.seed);
  Placed placed{.validated = count.validated};
  if (options.from) {
    placed.placement =
        rebalance(loads, *options.from, options.apart,
                  {.servers = std::min(count.servers, static_cast<int>(loads.size())),
                   .overload = options.overload,
                   .most_moves = options.most_moves,
                   .seed = options.seed});
  } else if (options.servers) {
    placed.placement = place_by_soft_peak(loads, count.servers, options.apart, options.seed);
  } else {
    placed.placement = soft_peak_within_target(loads, count.servers, options);
  }
  return placed;
}

}  // namespace

std::vector<std::string_view> placement_method_names() {
  return {"peak", "p95", "tdacp", "best-fit", "soft-peak"};
}

std::string_view name_of(PlacementMethod method) {
  return placement_method_names()[static_cast<std::size_t>(method)];
}

PlacementMethod placement_method_named(std::string_view name) {
  const std::vector<std::string_view> names = placement_method_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw ValueError("unknown method; " + suggest(name, names));
  }
  return static_cast<PlacementMethod>(found - names.begin());
}

Placed place(const Loads& loads, const PlacementOptions& options) {
  switch (options.method) {
    case PlacementMethod::peak:
      return {.placement = place_by_quantile(loads, 1, options.apart)};
    case PlacementMethod::p95:
      return {.placement = place_by_quantile(loads, 0.95, options.apart)};
    case PlacementMethod::tdacp:
      return best_of_thresholds(loads, options);
    case PlacementMethod::best_fit:
      return {.placement = place_by_best_fit(loads, options.apart)};
    case PlacementMethod::soft_peak:
      break;
  }
  return soft_peak_as_asked(loads, options);
}

}  // namespace edgewise::packing
