#include "survey/demand_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text_table.h"
#include "model/spelling.h"
#include "readers/demand/demand_file.h"
#include "readers/site/history_fields.h"

namespace edgewise {
namespace {

bool is_listed_or_any(const std::vector<std::string>& list, std::string_view name) {
  return list.empty() || std::ranges::find(list, name) != list.end();
}

template <typename Value>
const Value* given_for(const std::map<std::string, Value>& given,
                       const SurveyedWorkload& deployment) {
  auto found = given.find(deployment.full_name());
  found = found == given.end() ? given.find(deployment.name) : found;
  return found == given.end() ? nullptr : &found->second;
}

template <typename Value>
void check_tenant_names(const char* flag, const std::map<std::string, Value>& given,
                        const Inventory& inventory, const SurveyOptions& options) {
  for (const auto& entry : given) {
    const std::string& name = entry.first;
    const auto matches =
        std::ranges::count_if(inventory.workloads, [&](const SurveyedWorkload& one) {
          return is_listed_or_any(options.choices.namespaces, one.kubernetes_namespace) &&
                 (one.name == name || one.full_name() == name);
        });
    if (std::ranges::any_of(options.known.tenants, [&](const auto& known) {
          return known.first == name || known.first.ends_with('/' + name);
        })) {
      throw InputError(fmt::format("{}: '{}': the file has this tenant; edit its `demand` there",
                                   flag, excerpt(name)));
    }
    if (matches != 1) {
      throw InputError(
          fmt::format("{}: '{}': {} Deployments have this name; write NAMESPACE/DEPLOYMENT of one",
                      flag, excerpt(name), matches));
    }
  }
}

}  // namespace

DemandOrigin file_origin(const std::filesystem::path& file, const SurveyOptions& options,
                         std::vector<std::string>& warnings) {
  if (!std::filesystem::is_regular_file(file)) {
    throw InputError(fmt::format("--demand: {}: no such file; check the path", file.string()));
  }
  const std::string path = yaml_string(path_seen_from(options.folder, file));
  try {
    const DemandReading reading =
        read_demand(file, {.notation = {.zone = options.zone, .has_keys = true}});
    for (const std::string& note : reading.notes) {
      warnings.push_back(fmt::format("{}: {}", file.string(), note));
    }
    return {.keys = {{"file", path,
                      fmt::format("{} to {}", format_timestamp(reading.counts.start),
                                  format_timestamp(reading.counts.end()))}},
            .span = Lookback{reading.counts.end(), reading.counts.end() - reading.counts.start}};
  } catch (const InputError& error) {
    warnings.emplace_back(error.what());
    return {
        .keys = {entry_to_fill_in("file", path, "it cannot be read yet; see the warning above")}};
  }
}

DemandFinder::DemandFinder(const Inventory& inventory, const SurveyOptions& options,
                           Prometheus* prometheus, const Lookback& lookback,
                           std::vector<std::string>& warnings)
    : options_(&options), prometheus_(prometheus), lookback_(lookback), warnings_(&warnings) {
  check_tenant_names("--query", options.queries, inventory, options);
  check_tenant_names("--demand", options.files, inventory, options);
  if (prometheus != nullptr) {
    search_.emplace(*prometheus, inventory, options.choices.presets, lookback, options.holdout);
  }
}

std::optional<DemandOrigin> DemandFinder::find(const SurveyedWorkload& workload) {
  if (const KnownTenant* known = options_->known.tenant(workload.full_name())) {
    return origin_of_known(workload, *known);
  }
  if (!is_listed_or_any(options_->choices.namespaces, workload.kubernetes_namespace) ||
      options_->known.no_tenants.contains(workload.full_name())) {
    return std::nullopt;
  }
  if (const auto* file = given_for(options_->files, workload)) {
    return file_origin(*file, *options_, *warnings_);
  }
  if (prometheus_ == nullptr) {
    return std::nullopt;
  }
  if (const auto* query = given_for(options_->queries, workload)) {
    if (auto origin = try_query(query_for(*query, workload))) {
      origin->is_given = true;
      return origin;
    }
    throw InputError(
        fmt::format("--query: tenant {} has no data from {} to {} for the query {}; check its "
                    "metric and labels",
                    workload.full_name(), format_timestamp(lookback_.end - lookback_.length_s),
                    format_timestamp(lookback_.end), on_one_line(query_for(*query, workload))));
  }
  // A workload in kube-system is a tenant only if a flag names it or its namespace.
  if (options_->choices.namespaces.empty() && workload.kubernetes_namespace == "kube-system") {
    return std::nullopt;
  }
  return search_for(workload);
}

// It has no keys if nothing is found, so that the file's stay.
DemandOrigin DemandFinder::origin_of_known(const SurveyedWorkload& workload,
                                           const KnownTenant& known) {
  if (std::filesystem::is_regular_file(known.file)) {
    std::vector<std::string> told_by_plan;
    return {.span = file_origin(known.file, *options_, told_by_plan).span};
  }
  if (prometheus_ == nullptr || known.own_query == "") {
    return {};
  }
  std::optional<DemandOrigin> origin;
  if (!known.own_query || known.has_preset) {
    origin = search_for(workload);
  }
  if (known.own_query && (!origin || origin->query != *known.own_query)) {
    const auto preset = origin ? origin->preset : std::nullopt;
    if ((origin = try_query(*known.own_query))) {
      origin->preset = preset;
    }
  }
  if (!origin) {
    warnings_->push_back(fmt::format(
        "{}: Prometheus has none of its demand, so what was measured stays", known.name));
    return {};
  }
  origin->span = {known.end.value_or(lookback_.end),
                  known.history_s.value_or(origin->span->length_s)};
  return *origin;
}

std::optional<DemandOrigin> DemandFinder::search_for(const SurveyedWorkload& workload) {
  if (const std::string& any = options_->choices.any_query; !any.empty()) {
    return try_query_for_any(any, workload);
  }
  const auto found = search_->find(workload);
  return found ? std::optional(preset_origin(*found, workload)) : std::nullopt;
}

DemandOrigin DemandFinder::query_origin(const std::string& query, std::string how,
                                        Seconds history_s) const {
  return {.keys = {{"query", yaml_string(query)},
                   {"unit", "rate", std::move(how)},
                   {"history", format_duration(history_s)}},
          .query = query,
          .span = Lookback{lookback_.end, history_s}};
}

std::optional<DemandOrigin> DemandFinder::try_query(const std::string& query) {
  return has_data(*prometheus_, query, lookback_)
             ? std::optional(query_origin(query, "", lookback_.length_s))
             : std::nullopt;
}

// A query that goes by the Service alone counts the requests of all the workloads behind it.
std::optional<DemandOrigin> DemandFinder::try_query_for_any(const std::string& query,
                                                            const SurveyedWorkload& workload) {
  const bool goes_by_service =
      query.find("$deployment") == std::string::npos && query.find("$service") != std::string::npos;
  if (!goes_by_service || workload.services.empty()) {
    return try_query(query_for(query, workload));
  }
  const double share = search_->share_of(workload, workload.services.front());
  if (share == 0) {
    return std::nullopt;
  }
  return try_query(share == 1 ? query_for(query, workload)
                              : fmt::format("{:.6g} * ({})", share, query_for(query, workload)));
}

// The query gives zero for the time before a workload existed. That is not low demand, so the
// history is cut.
DemandOrigin DemandFinder::preset_origin(const DemandSearch::Found& found,
                                         const SurveyedWorkload& workload) {
  Seconds history_s = lookback_.length_s;
  if (found.since) {
    const Seconds age_s = hour_s * std::ceil((lookback_.end - *found.since) / hour_s);
    history_s = std::min(history_s, std::max(age_s, plan_needs.whole_s + hour_s));
    warnings_->push_back(fmt::format("{} has run only since about {}, so the history is cut to {}",
                                     workload.full_name(), format_timestamp(*found.since),
                                     format_duration(history_s)));
  }
  DemandOrigin origin = query_origin(
      found.queries.arrivals(),
      fmt::format("as {} counts it{}", found.queries.preset().name,
                  found.queries.is_shared() ? "; its share of what it serves with others" : ""),
      history_s);
  origin.preset = found.queries;
  return origin;
}

std::vector<std::string> DemandFinder::series_left_out(const Views<SurveyedWorkload>& with_demand) {
  const bool tried_presets = search_ && options_->choices.any_query.empty();
  return tried_presets ? search_->series_left_out(with_demand) : std::vector<std::string>();
}

}  // namespace edgewise
