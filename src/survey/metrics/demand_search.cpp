#include "survey/metrics/demand_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "io/text_table.h"
#include "io/timestamps.h"
#include "model/names.h"
#include "survey/metrics/pod_queries.h"

namespace edgewise {
namespace {

// Knative names a revision's Deployment REVISION-deployment, unless that would be too long.
std::string revision_of(const SurveyedWorkload& workload) {
  const std::string labelled = text_of(workload.new_pod.labels, {"serving.knative.dev/revision"});
  return labelled.empty() ? boost::replace_last_copy(workload.name, "-deployment", "")
                          : kubernetes_spelling(labelled);
}

bool is_behind(const SurveyedWorkload& workload, const std::string& kubernetes_namespace,
               const std::string& service) {
  return workload.kubernetes_namespace == kubernetes_namespace &&
         std::ranges::count(workload.services, service) > 0;
}

}  // namespace

DemandSearch::DemandSearch(Prometheus& prometheus, const Inventory& inventory,
                           std::vector<std::string> presets, const Lookback& lookback,
                           const Holdout& holdout)
    : prometheus_(&prometheus),
      inventory_(&inventory),
      presets_(views_of(all_presets())),
      lookback_(lookback),
      holdout_(holdout),
      routes_(routes_in(inventory)) {
  std::erase_if(presets_, [&](const Preset* preset) {
    return !presets.empty() && std::ranges::find(presets, preset->name) == presets.end();
  });
}

// The windows overlap, so that a series is found however briefly it was there.
const std::vector<DemandSearch::CountedSeries>& DemandSearch::series_of(const Preset& preset) {
  const auto [known, is_new] = series_.try_emplace(&preset);
  if (!is_new) {
    return known->second;
  }
  const QueryRange range = coarse_range_of(lookback_);
  const std::string namespace_label(preset.namespace_label);
  const std::string name_label(preset.name_label);
  const std::string query = fmt::format(
      "sum by ({}{}{}) (rate({}{{{}}}[{}]))", namespace_label, namespace_label.empty() ? "" : ", ",
      name_label, preset.arrivals, preset.matchers, format_duration(2 * range.step_s));
  for (LabelledSeries& series : prometheus_->range(query, range)) {
    if (!series.times.empty() && !series.labels[name_label].empty()) {
      known->second.push_back(
          {series.labels[namespace_label], series.labels[name_label],
           series.times.front() - range.step_s,
           std::ranges::any_of(series.values, [](const auto& rate) { return rate > 0; })});
    }
  }
  return known->second;
}

double DemandSearch::mean_pods(const SurveyedWorkload& workload) {
  const auto [known, is_new] = pods_seen_.try_emplace(&workload);
  if (is_new) {
    const std::string& space = workload.kubernetes_namespace;
    const auto seen = span_with_data(*prometheus_, containers_query(space), lookback_);
    const Lookback fitted = windows_of(seen.value_or(lookback_), holdout_).fitted;
    const QueryRange range = coarse_range_of(fitted);
    for (const LabelledSeries& series :
         prometheus_->range(pods_query(space, workload.name), range)) {
      for (const auto& pods : series.values) {
        known->second += pods.value_or(0) * range.step_s / fitted.length_s;
      }
    }
  }
  return known->second;
}

// A Service sends each pod the same share. Pods are counted over the fitted window if Prometheus
// has them for every running workload behind the Service, and otherwise as they are today.
double DemandSearch::share_of(const SurveyedWorkload& workload, const std::string& service) {
  Views<SurveyedWorkload> behind = views_of(inventory_->workloads);
  std::erase_if(behind, [&](const SurveyedWorkload* other) {
    return !is_behind(*other, workload.kubernetes_namespace, service);
  });
  if (behind.size() < 2) {
    return 1;
  }
  const bool history_shows_all = std::ranges::all_of(behind, [&](const SurveyedWorkload* other) {
    return other->replicas == 0 || mean_pods(*other) > 0;
  });
  const auto pods_of = [&](const SurveyedWorkload& one) {
    return history_shows_all ? mean_pods(one) : one.replicas;
  };
  double all = 0;
  for (const SurveyedWorkload* other : behind) {
    all += pods_of(*other);
  }
  return all > 0 ? pods_of(workload) / all : 1 / static_cast<double>(behind.size());
}

std::vector<DemandPart> DemandSearch::parts_of(const SurveyedWorkload& workload,
                                               SeriesName series_name) {
  switch (series_name) {
    case SeriesName::workload:
      return {{name_pattern(workload.name)}};
    case SeriesName::function:
      return {{name_pattern(workload.name + '.' + workload.kubernetes_namespace)}};
    case SeriesName::revision:
      return {{name_pattern(revision_of(workload))}};
    case SeriesName::pod:
      return {{pod_name_pattern(workload.name)}};
    default:
      break;
  }
  std::map<std::string, double> own_shares;
  for (const std::string& service : workload.services) {
    own_shares[workload.kubernetes_namespace + '/' + service] = share_of(workload, service);
  }
  std::vector<DemandPart> parts;
  for (const Route& route : routes_) {
    double share = 0;
    for (const auto& [service, its_share] : route.shares) {
      share += own_shares.contains(service) ? its_share * own_shares[service] : 0;
    }
    if (route.series_name == series_name && share > 0) {
      parts.push_back({route.pattern, share});
    }
  }
  return parts;
}

Views<DemandSearch::CountedSeries> DemandSearch::matches(const Preset& preset,
                                                         const SurveyedWorkload& workload) {
  Views<CountedSeries> found;
  if (series_of(preset).empty()) {
    return found;
  }
  for (const DemandPart& part : parts_of(workload, preset.series_name)) {
    const std::regex pattern(part.pattern);
    for (const CountedSeries& series : series_of(preset)) {
      // std::regex recurses on each character, and no name of Kubernetes' making is this long.
      constexpr std::size_t longest_name = 2000;
      if ((preset.namespace_label.empty() ||
           series.kubernetes_namespace == workload.kubernetes_namespace) &&
          series.name.size() <= longest_name && std::regex_match(series.name, pattern)) {
        found.push_back(&series);
      }
    }
  }
  return found;
}

UnixTime DemandSearch::has_run_since(const SurveyedWorkload& workload, UnixTime first_request) {
  const auto pods = prometheus_->range(pods_query(workload.kubernetes_namespace, workload.name),
                                       coarse_range_of(lookback_));
  if (!pods.empty() && !pods.front().times.empty()) {
    return std::min(first_request, pods.front().times.front());
  }
  const std::string created = text_of(workload.deployment, {"metadata", "creationTimestamp"});
  return created.empty() ? 0 : std::min(first_request, parse_timestamp(created, "UTC"));
}

std::optional<DemandSearch::Found> DemandSearch::find(const SurveyedWorkload& workload) {
  for (const Preset* preset : presets_) {
    const Views<CountedSeries> own = matches(*preset, workload);
    if (own.empty()) {
      continue;
    }
    Found found{{*preset, workload.kubernetes_namespace, parts_of(workload, preset->series_name)}};
    const UnixTime first = std::ranges::min(own, {}, &CountedSeries::first)->first;
    const UnixTime oldest = std::ranges::min(series_of(*preset), {}, &CountedSeries::first).first;
    const Seconds slack_s = 2 * coarse_range_of(lookback_).step_s;
    if (first > oldest + slack_s) {
      const UnixTime since = has_run_since(workload, first);
      found.since = since > oldest + slack_s ? std::optional(since) : std::nullopt;
    }
    return found;
  }
  return std::nullopt;
}

std::vector<std::string> DemandSearch::series_left_out(const Views<SurveyedWorkload>& tenants) {
  std::set<std::string> names;
  for (const Preset* preset : presets_) {
    std::set<const CountedSeries*> taken;
    for (const SurveyedWorkload* tenant : tenants) {
      std::ranges::copy(matches(*preset, *tenant), std::inserter(taken, taken.end()));
    }
    for (const CountedSeries& series : series_of(*preset)) {
      if (series.has_requests && !taken.contains(&series)) {
        names.insert(fmt::format("{}{}{} ({})", on_one_line(series.kubernetes_namespace),
                                 series.kubernetes_namespace.empty() ? "" : "/",
                                 on_one_line(series.name), preset->name));
      }
    }
  }
  return {names.begin(), names.end()};
}

std::string query_for(std::string query, const SurveyedWorkload& workload) {
  boost::replace_all(query, "$namespace", workload.kubernetes_namespace);
  boost::replace_all(query, "$deployment", workload.name);
  boost::replace_all(query, "$service",
                     workload.services.empty() ? workload.name : workload.services.front());
  return query;
}

}  // namespace edgewise
