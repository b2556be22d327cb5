#include "readers/site/workload_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/names.h"
#include "model/spelling.h"
#include "readers/site/demand_fields.h"
#include "readers/table/dashboard_cell.h"
#include "readers/usage/usage_file.h"

namespace edgewise {
namespace {

constexpr std::size_t most_workload_groups = 500;
constexpr std::size_t most_site_usage_samples = 50'000'000;

// The cores that a value of 1 stands for.
double parse_cpu_unit(std::string_view text) {
  const std::map<std::string_view, double> words = {
      {"cores", 1}, {"core", 1}, {"millicores", 1e-3}, {"m", 1e-3}, {"percent", 0.01}, {"%", 0.01}};
  if (const auto word = words.find(text); word != words.end()) {
    return word->second;
  }
  double cores = 0;
  try {
    if (text.ends_with("MHz")) {
      cores = 1 / parse_number(text.substr(0, text.size() - 3));
    } else if (text.ends_with('m')) {
      cores = parse_number(text.substr(0, text.size() - 1)) / 1000;
    } else {
      cores = text.ends_with('%') ? parse_percent(text) : parse_number(text);
    }
  } catch (const ValueError&) {
    cores = 0;
  }
  if (cores <= 0 || cores > 1e6) {
    throw ValueError(
        "write cores, millicores or percent; what a value of 1 is, such as 20m; or for a file in "
        "MHz "
        "the clock of one core, such as 2600MHz");
  }
  return cores;
}

// The bytes that a value of 1 stands for: "Mi", "MiB", "1Mi" and "1048576" are the same.
double parse_memory_unit(std::string_view text) {
  const std::map<std::string_view, double> units = {{"", 1},        {"bytes", 1},   {"k", 1e3},
                                                    {"K", 1e3},     {"M", 1e6},     {"G", 1e9},
                                                    {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}};
  const std::size_t digits = std::min(text.find_first_not_of("0123456789. "), text.size());
  const auto unit =
      units.find(text.substr(digits, text.size() - digits - (text.ends_with('B') ? 1 : 0)));
  const double count = digits > 0 ? parse_number(text.substr(0, digits)) : 1;
  if (unit == units.end() || count <= 0 || count > 1e15) {
    throw ValueError("write what a value of 1 is, such as bytes, Ki, Mi, Gi or 80Mi");
  }
  return count * unit->second;
}

Series series_in_unit(const packing::Usage& usage, std::size_t workload, double unit) {
  Series series{.start = usage.start, .interval_s = usage.interval_s};
  for (const float value : usage.of(workload, usage.whole())) {
    series.values.push_back(std::isnan(value) ? std::nullopt : std::optional(value * unit));
  }
  return series;
}

std::optional<packing::Usage> read_group_usage(const Field& group, const std::string& resource,
                                               const Notation& notation,
                                               const std::filesystem::path& folder,
                                               Scenario& scenario) {
  const Field field = group[resource];
  const auto file = field.text();
  if (!file) {
    return std::nullopt;
  }
  try {
    packing::Usage usage =
        read_usage({.path = folder / *file,
                    .column = group[resource + "_column"].text(),
                    .resource = resource,
                    .notation = notation,
                    .encoding = group["encoding"].text().value_or(""),
                    .interval_s = group["interval"].read(parse_duration, "1s", "1d")},
                   scenario.warnings);
    if (const auto gaps = describe_gaps(usage)) {
      scenario.warnings.push_back(fmt::format("{}: {}", field.path(), *gaps));
    }
    return usage;
  } catch (const InputError& error) {
    field.reject(error.what());
    return std::nullopt;
  }
}

std::optional<WorkloadGroup> read_workload_group(const Field& field,
                                                 const std::filesystem::path& folder,
                                                 Scenario& scenario, std::size_t& samples) {
  field.allow_keys({"name", "cpu", "memory", "cpu_unit", "memory_unit", "cpu_column",
                    "memory_column", "interval", "encoding", "date_order", "repeated_hour",
                    "decimal", "align"});
  const auto name = field.required("name", "vms").read(parse_name);
  const double given_cpu_unit = field["cpu_unit"].read(parse_cpu_unit).value_or(1);
  const double memory_unit = field["memory_unit"].read(parse_memory_unit).value_or(1);
  const bool aligns_start = field["align"].choice({"time", "start"}) == 1;
  const Field origin = field.required("cpu", "vms-cpu.csv");
  const Notation notation =
      read_demand_options(field, scenario.site.timezone, notation_keys()).notation;
  const auto cpu = read_group_usage(field, "cpu", notation, folder, scenario);
  auto memory = read_group_usage(field, "memory", notation, folder, scenario);
  if (!name || !cpu || (field["memory"].present() && !memory)) {
    return std::nullopt;
  }
  if (cpu->unit == "%" && !field["cpu_unit"].present()) {
    origin.reject(
        "ambiguous: its cells are percent of what? Set `cpu_unit` to what 1% is, such as 10m for "
        "one core or 40m for four");
    return std::nullopt;
  }
  if (!cpu->unit.empty() && cpu->unit != cores_unit && !field["cpu_unit"].present()) {
    origin.reject(
        fmt::format("its cells are in '{}'; set `cpu_unit` to what 1 of that is, such as 20m, or "
                    "for MHz to the clock of one core, such as 2600MHz",
                    excerpt(cpu->unit)));
    return std::nullopt;
  }
  // Cells such as 1.3 GHz are read in Hz, and `cpu_unit` is that of a value in MHz.
  const double named_cpu_unit = given_cpu_unit * (cpu->unit == "Hz" ? 1e-6 : 1);
  const double cpu_unit = cpu->unit == cores_unit ? 1 : named_cpu_unit;
  samples += cpu->values.size();
  if (samples > most_site_usage_samples) {
    origin.reject(fmt::format(
        "the workloads are past the limit of {} samples; export them at a longer interval",
        most_site_usage_samples));
    return std::nullopt;
  }
  try {
    if (memory) {
      align_usage(*memory, *field["memory"].text(), *cpu, *origin.text());
    }
  } catch (const InputError& error) {
    field["memory"].reject(error.what());
    return std::nullopt;
  }
  WorkloadGroup group{.name = *name,
                      .span = {.field = field, .origin = origin, .aligns_start = aligns_start}};
  group.span.counts = {.start = cpu->start, .interval_s = cpu->interval_s};
  group.span.counts.values.assign(cpu->samples, 0.0);
  for (std::size_t at = 0; at < cpu->workloads(); ++at) {
    group.workloads.push_back(
        {.name = cpu->names[at],
         .cores = series_in_unit(*cpu, at, cpu_unit),
         .memory_bytes = memory ? series_in_unit(*memory, at, memory->unit == "B" ? 1 : memory_unit)
                                : Series()});
  }
  return group;
}

}  // namespace

std::optional<std::vector<WorkloadGroup>> read_workload_groups(const Field& field,
                                                               const std::filesystem::path& folder,
                                                               Scenario& scenario) {
  std::vector<WorkloadGroup> groups;
  std::size_t samples = 0;
  const std::vector<Field> items = field.items(most_workload_groups);
  for (const Field& item : items) {
    auto group = read_workload_group(item, folder, scenario, samples);
    if (group && std::ranges::find(groups, group->name, &WorkloadGroup::name) != groups.end()) {
      item["name"].reject("the name is repeated; give each item its own");
    } else if (group) {
      groups.push_back(std::move(*group));
    }
  }
  return groups.size() == items.size() ? std::optional(std::move(groups)) : std::nullopt;
}

std::vector<Workload> join_workload_groups(std::vector<WorkloadGroup> groups,
                                           std::span<const DemandSource> spans) {
  std::map<std::string, int> uses;
  for (const WorkloadGroup& group : groups) {
    for (const Workload& workload : group.workloads) {
      ++uses[workload.name];
    }
  }
  std::vector<Workload> workloads;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    for (Workload& workload : groups[at].workloads) {
      workload.cores.start = spans[at].counts.start;
      workload.memory_bytes.start = spans[at].counts.start;
      if (uses[workload.name] > 1) {
        workload.name = fmt::format("{}/{}", groups[at].name, workload.name);
      }
      workloads.push_back(std::move(workload));
    }
  }
  return workloads;
}

}  // namespace edgewise
