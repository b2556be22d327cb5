#include "readers/usage/usage_reply.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "io/json_text.h"
#include "model/spelling.h"
#include "readers/demand/demand_json.h"
#include "readers/table/time_grid.h"
#include "readers/usage/usage_table.h"

namespace edgewise {
namespace {

// A lone series goes by all its labels. The metric's name is never used, so that the replies for
// CPU and for memory agree.
std::vector<std::string> names_by_labels(const std::vector<LabelledSeries>& all) {
  std::map<std::pair<std::string, std::string>, std::size_t> uses;
  for (const LabelledSeries& series : all) {
    for (const auto& label : series.labels) {
      ++uses[label];
    }
  }
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const LabelledSeries& series : all) {
    std::vector<std::string> parts;
    for (const auto& label : series.labels) {
      if (label.first != "__name__" && (all.size() == 1 || uses[label] < all.size())) {
        parts.push_back(label.second);
      }
    }
    names.push_back(parts.empty() ? "value" : fmt::format("{}", fmt::join(parts, "/")));
    if (!taken.insert(names.back()).second) {
      throw ValueError(fmt::format("'{}': the name is repeated; query one series for each workload",
                                   excerpt(names.back())));
    }
  }
  return names;
}

packing::Usage usage_of_series(const std::vector<LabelledSeries>& all,
                               const std::vector<std::string>& names,
                               const std::filesystem::path& path) {
  std::vector<UnixTime> times;
  for (const LabelledSeries& series : all) {
    times.insert(times.end(), series.times.begin(), series.times.end());
  }
  if (times.empty()) {
    throw ValueError("it holds no sample; check the query, its range and `column`");
  }
  const TimeGrid grid =
      fit_time_grid(times, {.allows_repeats = true}, [&](std::size_t row, std::string_view remedy) {
        return InputError(
            fmt::format("{}: the sample at {}: {}", path.string(), times[row], remedy));
      });
  packing::Usage usage =
      blank_usage(names, grid.start, grid.interval_s, static_cast<double>(grid.slots), path);
  std::size_t row = 0;
  for (std::size_t workload = 0; workload < all.size(); ++workload) {
    for (const std::optional<double> value : all[workload].values) {
      if (value && (*value < 0 || *value > highest_usage)) {
        throw ValueError(
            fmt::format("'{}' at {}: {}: usage cannot be negative, or that large; check the query",
                        excerpt(names[workload]), times[row], *value));
      }
      float& slot = usage.of(workload)[grid.slot_of_row[row++]];
      slot = value ? static_cast<float>(*value) : slot;
    }
  }
  return usage;
}

}  // namespace

packing::Usage read_usage_reply(TextStream& stream, const UsageSource& source) {
  const std::vector<LabelledSeries> all =
      series_in_prometheus_reply(parse_json(stream.whole(json_limit_mib)));
  const std::vector<std::string> names = names_by_labels(all);
  if (std::ranges::any_of(all, [](const LabelledSeries& series) {
        const auto metric = series.labels.find("__name__");
        return metric != series.labels.end() && metric->second.ends_with("_total");
      })) {
    throw ValueError("it holds a counter, which is a running total; query its rate()");
  }
  if (!source.column) {
    return usage_of_series(all, names, stream.path());
  }
  const std::size_t chosen = std::ranges::find(names, *source.column) - names.begin();
  if (chosen == names.size()) {
    throw ValueError(
        fmt::format("no series is named '{}'; correct `column`", excerpt(*source.column)));
  }
  return usage_of_series({all[chosen]}, {names[chosen]}, stream.path());
}

}  // namespace edgewise
