#include "outputs/readings/usage_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text_table.h"
#include "io/timestamps.h"
#include "model/spelling.h"

namespace edgewise {
namespace {

Json workload_summary(const std::string& name, std::span<const float> values) {
  double sum = 0;
  double known = 0;
  for (const float value : values) {
    if (!std::isnan(value)) {
      sum += value;
      ++known;
    }
  }
  return {{"name", name},
          {"coverage", packing::coverage(values)},
          {"mean", sum / known},
          {"peak", packing::known_peak(values)}};
}

}  // namespace

Json usage_summary(const packing::Usage& usage) {
  Json workloads = Json::array();
  for (std::size_t workload = 0; workload < usage.workloads(); ++workload) {
    workloads.push_back(workload_summary(usage.names[workload], usage.of(workload, usage.whole())));
  }
  return {{"format", "usage"},
          {"unit", usage.unit},
          {"interval_s", usage.interval_s},
          {"start", format_timestamp(usage.start)},
          {"end", format_timestamp(usage.time_of(usage.samples))},
          {"intervals", usage.samples},
          {"coverage", packing::coverage(usage.values)},
          {"workloads", std::move(workloads)}};
}

std::string usage_summary_text(const Json& summary) {
  constexpr std::size_t most_shown = 30;
  const auto coverage_of = [](const Json& part) {
    return fmt::format("{:.4g}%", 100 * part["coverage"].get<double>());
  };
  const Json& workloads = summary["workloads"];
  const std::string unit = summary["unit"];
  const std::string head = fmt::format(
      "Workloads  {}\nUnit       {}\nSpan       {} to {}\nIntervals  {} of {} (coverage {})\n\n",
      workloads.size(), unit.empty() ? "-" : excerpt(unit), summary["start"].get<std::string>(),
      summary["end"].get<std::string>(), summary["intervals"].get<std::size_t>(),
      format_duration(summary["interval_s"]), coverage_of(summary));

  TextTable table{.headings = {"Workload", "Coverage", "Mean", "Peak"}};
  for (std::size_t index = 0; index < std::min(workloads.size(), most_shown); ++index) {
    const Json& workload = workloads[index];
    table.rows.push_back({excerpt(workload["name"].get<std::string>()), coverage_of(workload),
                          fmt::format("{:.6g}", workload["mean"].get<double>()),
                          fmt::format("{:.6g}", workload["peak"].get<double>())});
  }
  const std::size_t hidden = workloads.size() - table.rows.size();
  return head + to_text(table) +
         (hidden > 0 ? fmt::format("--json has {} more workloads.\n", hidden) : "");
}

}  // namespace edgewise
