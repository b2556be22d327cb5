#include "readers/site/history_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "io/timestamps.h"
#include "readers/site/holdout.h"
#include "readers/site/workload_fields.h"

namespace edgewise {
namespace {

constexpr double most_days = 800;
constexpr double most_tenant_days = 10'000;
constexpr std::size_t most_intervals = 30'000'000;
constexpr double most_requests = 1e11;

// Series that have no times of their own, or are told to, start with the others.
void align_starts(std::vector<DemandSource>& sources) {
  const auto timed = std::ranges::find(sources, false, &DemandSource::is_constant);
  if (timed == sources.end()) {
    return;
  }
  UnixTime latest = timed->counts.start;
  for (DemandSource& source : sources) {
    source.counts.start = source.aligns_start ? timed->counts.start : source.counts.start;
    latest = source.is_constant ? latest : std::max(latest, source.counts.start);
  }
  for (DemandSource& source : sources) {
    source.counts.start = source.is_constant ? latest : source.counts.start;
  }
}

// To the nearest minute, the unit in which results are kept.
Seconds start_in(const History& history, const Holdout& holdout) {
  const Seconds exact = holdout.start ? *holdout.start - history.start
                                      : history.length_s * (1 - holdout.share) - holdout.length_s;
  return std::round(exact / minute_s) * minute_s;
}

std::string describe_length(Seconds length_s) {
  if (length_s >= day_s) {
    return fmt::format("{:g} day{}", std::floor(100 * length_s / day_s) / 100,
                       length_s < 1.01 * day_s ? "" : "s");
  }
  return fmt::format("{:g} hours", std::floor(100 * length_s / hour_s) / 100);
}

// The span that all the series cover, if it is long enough and within the limits.
std::optional<History> common_history(const std::vector<DemandSource>& sources,
                                      const HistoryNeed& need) {
  const DemandSource& last_to_start = *std::ranges::max_element(
      sources, {}, [](const DemandSource& source) { return source.counts.start; });
  const DemandSource& first_to_end = *std::ranges::min_element(
      sources, {}, [](const DemandSource& source) { return source.counts.end(); });
  History history{.start = last_to_start.counts.start,
                  .length_s = first_to_end.counts.end() - last_to_start.counts.start};
  const std::string span = fmt::format("from {} to {}", format_timestamp(history.start),
                                       format_timestamp(first_to_end.counts.end()));
  if (history.length_s <= 0) {
    last_to_start.origin.reject(fmt::format(
        "it starts at {}, after {} ends; give files of the same days, or set `align: start`",
        format_timestamp(history.start), first_to_end.field.path()));
    return std::nullopt;
  }
  if (history.length_s < need.whole_s) {
    first_to_end.origin.reject(fmt::format(
        "too little history: the tenants have {} in common ({}); `{}` needs {}, so export more",
        describe_length(history.length_s), span, need.command, describe_length(need.whole_s)));
    return std::nullopt;
  }
  const double days = history.length_s / day_s;
  if (days > most_days || days * static_cast<double>(sources.size()) > most_tenant_days) {
    first_to_end.origin.reject(fmt::format(
        "{} of history ({}) is past the limit of {} days, or {} summed over tenants; shorten it",
        describe_length(history.length_s), span, most_days, most_tenant_days));
    return std::nullopt;
  }
  double requests = 0;
  for (const DemandSource& source : sources) {
    history.demand.emplace_back(source.counts, history.start, source.scale);
    requests += history.demand.back().requests_between(0, history.length_s);
    if (!std::isfinite(requests) || requests > most_requests) {
      source.field.reject(fmt::format(
          "the site is past the limit of {:g} requests; check `scale`, and that the file holds "
          "counts and not a running total",
          most_requests));
      return std::nullopt;
    }
  }
  return history;
}

bool check_windows(const Field& holdout, const Scenario& scenario, const HistoryNeed& need) {
  const History& history = scenario.history;
  const Window& held_out = scenario.held_out;
  if (held_out.start < 0 || held_out.end - held_out.start < minute_s) {
    holdout.reject(fmt::format("the held-out window must start inside the history, from {} to {}",
                               format_timestamp(history.start),
                               format_timestamp(history.start + history.length_s)));
    return false;
  }
  const Seconds fitted_s = past_of(history, held_out).length_s;
  if (fitted_s < need.fitted_s) {
    holdout.reject(fmt::format("it leaves {} to fit on; `{}` needs {}, so hold out less",
                               describe_length(fitted_s), need.command,
                               describe_length(need.fitted_s)));
    return false;
  }
  return true;
}

void check_gaps(const DemandSource& source, const Demand& demand, const HistoryNeed& need,
                Scenario& scenario) {
  const Window& held_out = scenario.held_out;
  const Field file = source.origin;
  if (demand.known_share(held_out.start, held_out.end) == 0) {
    file.reject("it has no value in the held-out window; fill the gap or move `holdout`");
  } else if (need.fitted_s > 0 && demand.known_share(hour_s, held_out.warm_up) == 0) {
    file.reject("it has no value in the fitted window; fill the gap or move `holdout`");
  } else if (const double known = demand.known_share(0, held_out.end); known < 1) {
    scenario.warnings.push_back(
        fmt::format("{} has gaps in {:.3g}% of the history (coverage {:.4g}%); the last rate goes "
                    "on through them, unscored",
                    source.field.path(), 100 * (1 - known), 100 * known));
  }
}

}  // namespace

void read_history(const Field& root, const std::vector<Field>& tenants, const DemandPlaces& places,
                  const HistoryNeed& need, Scenario& scenario) {
  const std::string& zone = scenario.site.timezone;
  const Holdout holdout = read_holdout(root["holdout"], zone);
  std::vector<DemandSource> sources;
  std::vector<std::optional<Series>> replica_histories;
  std::size_t intervals = 0;
  for (const Field& tenant : tenants) {
    replica_histories.push_back(read_pod_counts(tenant, tenant["replica_history"], places, zone));
    if (auto source = read_demand_source(tenant, places, zone, scenario.warnings)) {
      intervals += source->counts.values.size();
      sources.push_back(std::move(*source));
    }
    if (intervals > most_intervals) {
      sources.back().origin.reject(fmt::format(
          "the tenants so far are past the limit of {} intervals; set a longer `interval`",
          most_intervals));
      return;
    }
  }
  auto groups = read_workload_groups(root["workloads"], places.folder, scenario);
  if (!groups || (sources.empty() && groups->empty()) || sources.size() < tenants.size()) {
    return;
  }
  std::ranges::transform(*groups, std::back_inserter(sources), &WorkloadGroup::span);
  align_starts(sources);
  auto history = common_history(sources, need);
  if (!history) {
    return;
  }
  scenario.workloads =
      join_workload_groups(std::move(*groups), std::span(sources).subspan(tenants.size()));
  history->demand.erase(history->demand.begin() + std::ssize(tenants), history->demand.end());
  scenario.history = std::move(*history);
  scenario.held_out = held_out_window(scenario.history, start_in(scenario.history, holdout));
  if (check_windows(root["holdout"], scenario, need)) {
    for (std::size_t tenant = 0; tenant < tenants.size(); ++tenant) {
      check_gaps(sources[tenant], scenario.history.demand[tenant], need, scenario);
      if (const std::optional<Series>& counts = replica_histories[tenant];
          counts && check_coverage(tenants[tenant]["replica_history"], *counts, scenario)) {
        scenario.history.replicas.emplace(tenant, Demand(*counts, scenario.history.start, 1));
      }
    }
  }
}

}  // namespace edgewise
