#include "readers/site/demand_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/timestamps.h"
#include "model/spelling.h"
#include "readers/demand/demand_file.h"
#include "readers/demand/demand_unit.h"

namespace edgewise {
namespace {

constexpr UnixTime nominal_start = 1'704'067'200;  // Monday, 2024-01-01

// Requests a second, from 50, 50/s or 3000 req/min.
double parse_request_rate(std::string_view text) {
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const auto meaning =
      end == text.size() ? ValueMeaning{DemandUnit::rate} : meaning_of_name(text.substr(end));
  if (end == 0 || !meaning || meaning->unit != DemandUnit::rate) {
    throw ValueError("write requests a second, such as 50, or with a unit, such as 3000/min");
  }
  return parse_number(text.substr(0, end)) / meaning->per_s;
}

std::optional<DemandReading> constant_demand(const Field& field) {
  const auto rate = field["rate"].read(parse_request_rate, "0", "1000000000");
  const auto duration_s = field.required("duration", "7d").read(parse_duration, "1m", "800d");
  if (!rate || !duration_s) {
    return std::nullopt;
  }
  DemandReading reading{.counts = {.start = nominal_start, .interval_s = minute_s}};
  reading.counts.values.assign(std::llround(*duration_s / minute_s), *rate * minute_s);
  return reading;
}

// The answer is saved under `name`.
std::optional<DemandReading> queried_demand(const Field& field, std::string name,
                                            const DemandOptions& options,
                                            const DemandFetcher& fetch) {
  DemandQuery query{.tenant = std::move(name), .options = options};
  query.history_s = field["history"].read(parse_duration, "1m", "800d").value_or(query.history_s);
  query.end = field["end"].read(
      [&](std::string_view text) { return parse_timestamp(text, options.notation.zone); });
  return field["query"].read([&](std::string_view text) {
    query.query = text;
    return fetch(query);
  });
}

std::optional<DemandReading> demand_from_file(const Field& file, const DemandOptions& options,
                                              const std::filesystem::path& folder) {
  try {
    return file.read([&](std::string_view name) { return read_demand(folder / name, options); });
  } catch (const InputError& error) {
    file.reject(error.what());
    return std::nullopt;
  }
}

// Rejects the keys that belong to another origin.
std::string_view origin_key(const Field& field) {
  const std::string_view not_file = field["query"].present() ? "query" : "rate";
  const std::string_view origin =
      field["file"].present() || !field[not_file].present() ? "file" : not_file;
  const std::initializer_list<std::pair<std::string_view, std::string_view>> owners = {
      {"query", "query"},
      {"history", "query"},
      {"end", "query"},
      {"rate", "rate"},
      {"duration", "rate"}};
  for (const auto& [key, owner] : owners) {
    if (owner != origin && field[key].present()) {
      field[key].reject(fmt::format(
          "it does not go with `{}`; give one of `file`, `query` and `rate` (with --set, replace "
          "all of `demand`)",
          origin));
    }
  }
  return origin;
}

}  // namespace

std::vector<std::string_view> demand_option_keys() {
  std::vector<std::string_view> keys{"column", "unit", "encoding", "interval"};
  std::ranges::copy(notation_keys(), std::back_inserter(keys));
  return keys;
}

Seconds parse_interval(std::string_view text) {
  const Seconds interval_s = parse_duration(text);
  if (interval_s < 1e-3 || interval_s > 31 * day_s) {
    throw ValueError("out of range; write a value from 1ms to 31d");
  }
  return interval_s;
}

void set_demand_option(DemandOptions& options, std::string_view key, std::string_view text) {
  if (key == "column") {
    options.column = text;
  } else if (key == "unit") {
    options.unit = static_cast<DemandUnit>(place_among(text, demand_unit_names()));
  } else if (key == "encoding") {
    options.encoding = text;
  } else if (key == "interval") {
    options.interval_s = parse_interval(text);
  } else {
    options.notation.set(key, text);
  }
}

DemandOptions read_demand_options(const Field& field, const std::string& zone,
                                  const std::vector<std::string_view>& keys) {
  DemandOptions options;
  options.notation.zone = zone;
  for (const std::string_view key : keys) {
    field[key].read([&](std::string_view text) {
      set_demand_option(options, key, text);
      return true;
    });
  }
  return options;
}

std::optional<Series> read_pod_counts(const Field& owner, const Field& field,
                                      const DemandPlaces& places, const std::string& zone,
                                      bool is_sparse) {
  if (!field.present()) {
    return std::nullopt;
  }
  std::vector<std::string_view> option_keys = demand_option_keys();
  std::erase(option_keys, "unit");
  std::vector<std::string_view> keys = {"file", "query", "history", "end"};
  std::ranges::copy(option_keys, std::back_inserter(keys));
  field.allow_keys(keys);
  const std::string_view origin = origin_key(field);
  DemandOptions options = read_demand_options(field, zone, option_keys);
  options.unit = DemandUnit::rate;
  options.is_sparse = is_sparse;
  auto reading =
      origin == "query"
          ? queried_demand(field, owner["name"].text().value_or("") + replica_history_suffix,
                           options, places.fetch)
          : demand_from_file(field.required("file", "replicas.csv"), options, places.folder);
  return reading ? std::optional(std::move(reading->counts)) : std::nullopt;
}

std::optional<DemandSource> read_demand_source(const Field& tenant, const DemandPlaces& places,
                                               const std::string& zone,
                                               std::vector<std::string>& warnings) {
  const Field field = tenant.required("demand", "{file: checkout.csv}");
  std::vector<std::string_view> keys = {"file", "query",    "history", "end",
                                        "rate", "duration", "scale",   "align"};
  std::ranges::copy(demand_option_keys(), std::back_inserter(keys));
  field.allow_keys(keys);
  const std::string_view origin = origin_key(field);
  DemandSource source{.field = field,
                      .origin = field.required(origin, "checkout.csv"),
                      .scale = field["scale"].read(parse_number, "1e-9", "1e9").value_or(1),
                      .aligns_start = field["align"].choice({"time", "start"}) == 1,
                      .is_constant = origin == "rate"};
  const DemandOptions options = read_demand_options(field, zone, demand_option_keys());
  std::optional<DemandReading> reading;
  if (source.is_constant) {
    reading = constant_demand(field);
  } else if (origin == "query") {
    reading = queried_demand(field, tenant["name"].text().value_or(""), options, places.fetch);
  } else {
    reading = demand_from_file(source.origin, options, places.folder);
  }
  if (!reading) {
    return std::nullopt;
  }
  for (const std::string& note : reading->notes) {
    warnings.push_back(fmt::format("{}: {}", field.path(), note));
  }
  source.counts = std::move(reading->counts);
  return source;
}

bool check_coverage(const Field& field, const Series& counts, Scenario& scenario, Seconds slack_s,
                    std::string_view rest) {
  const UnixTime start = scenario.history.start;
  const UnixTime end = start + scenario.history.length_s;
  if (counts.end() <= start || counts.start >= end) {
    field.reject("it has none of the demand's days; give the same days");
    return false;
  }
  if (counts.start > start + slack_s || counts.end() < end - slack_s) {
    scenario.warnings.push_back(fmt::format(
        "{} has values only from {} to {}; for the rest of the history {}", field.path(),
        format_timestamp(counts.start), format_timestamp(counts.end()), rest));
  }
  return true;
}

}  // namespace edgewise
