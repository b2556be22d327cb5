#include <fmt/format.h>

#include <algorithm>

#include "cli/deliver.h"
#include "cli/flags/flag_value.h"
#include "cli/flags/pack_flags.h"
#include "io/number_text.h"
#include "packing/vector/bin_search.h"
#include "studies/packing/pack_outputs.h"
#include "studies/packing/vbp_file.h"
#include "studies/packing/vbp_outputs.h"

namespace edgewise {
namespace packing {
namespace {

void print_misses(const std::vector<std::string>& misses) {
  for (const std::string& miss : misses) {
    fmt::print(stderr, "{}\n", miss);
  }
}

std::string too_many_servers(int servers, int allowed) {
  return fmt::format("It takes {} servers, more than the {} of --servers.", servers, allowed);
}

ExitStatus refuse_oversized(const std::vector<std::string>& names, const CommonOptions& common) {
  fmt::print(stderr, "No placement: use larger servers, or take those workloads out.\n");
  if (common.json) {
    fmt::print("{}", oversized_json(names));
  }
  return ExitStatus::missed;
}

ExitStatus pack_instance(const PackFlags& flags, const CommonOptions& common) {
  std::vector<std::string> warnings;
  VbpResults results{.name = std::filesystem::path(*flags.instance).stem().string(),
                     .instance = read_vbp_file(*flags.instance, warnings)};
  print_warnings(warnings);
  const VectorInstance& instance = results.instance;
  std::vector<std::string> oversized;
  for (std::size_t item = 0; item < instance.items(); ++item) {
    if (!instance.holds(instance.size_of(item))) {
      oversized.push_back(std::to_string(item));
      fmt::print(stderr, "Item {} ({}) is larger than a bin ({}).\n", item,
                 fmt::join(instance.size_of(item), " "), fmt::join(instance.capacities, " "));
    }
  }
  if (!oversized.empty()) {
    return refuse_oversized(oversized, common);
  }
  const Placement greedy = pack_greedily(instance);
  results.greedy_bins = count_servers(greedy);
  results.lower_bound = fewest_bins(instance);
  results.placement = without_holes(
      search_fewer_bins(instance, greedy, std::max(results.lower_bound, flags.servers.value_or(0)),
                        usual_search_work * flags.effort.value_or(1), common.seed));
  deliver(common, vbp_outputs(results));
  if (const int bins = count_servers(results.placement); bins > flags.servers.value_or(bins)) {
    print_misses({too_many_servers(bins, *flags.servers)});
    return ExitStatus::missed;
  }
  return ExitStatus::done;
}

std::string describe_oversized(const Oversized& found, std::span<const Resource> resources,
                               const PackFlags& flags) {
  const Resource& resource = resources[found.resource];
  return fmt::format(
      "Workload '{}' is larger than a server: it peaks at {:g} in {}, and a server has {:g}",
      excerpt(resource.usage.names[found.workload]), found.peak, flags.usage.files[found.resource],
      resource.capacity);
}

// The target is a promise for the day after the fitted window; later days only earn a remark.
void check_overload(double target, PackResults& results) {
  const Overloads& overload = results.chosen.overload;
  const auto excess = [&](const char* window, std::optional<double> share) {
    return fmt::format("Overload {} is {}, above the target of {}", window, share_text(share),
                       format_percent(target));
  };
  if (overload.fitted > target) {
    results.misses.push_back(excess("in the fitted window", overload.fitted) +
                             "; it needs more servers or moves.");
  } else if (overload.next_day > target) {
    results.misses.push_back(
        excess("on the next day", overload.next_day) +
        (results.before ? "; more moves may help." : "; a lower target takes more servers."));
  } else if (overload.held_out > target) {
    results.remarks.push_back(excess("over the whole held-out window", overload.held_out) +
                              "; place again each day, with --from.");
  }
}

void check_result(const PlacementOptions& options, PackResults& results) {
  const Trial& chosen = results.chosen;
  if (chosen.servers > options.servers.value_or(chosen.servers)) {
    results.misses.push_back(too_many_servers(chosen.servers, *options.servers));
  }
  if (const auto pair = options.apart.broken_pair(chosen.placed.placement)) {
    results.misses.push_back(fmt::format("'{}' and '{}' still share a server; allow more moves.",
                                         excerpt(results.workloads[pair->first]),
                                         excerpt(results.workloads[pair->second])));
  }
  if (results.target) {
    check_overload(*results.target, results);
  } else if (options.method == PlacementMethod::soft_peak &&
             chosen.overload.fitted > options.overload) {
    check_overload(options.overload, results);
  }
  if (const auto added = options.from ? std::ranges::count(*options.from, unplaced) : 0) {
    results.remarks.push_back(fmt::format(
        "The earlier placement lacks {} of the workloads; placing those is no move.", added));
  }
}

PackResults study_packing(std::span<const Resource> resources, std::size_t split,
                          const PackFlags& flags, const CommonOptions& common) {
  const Usage& first = resources.front().usage;
  PlacementOptions options = placement_options(flags, first.names);
  options.seed = common.seed;
  PackResults results{.name = std::filesystem::path(flags.usage.files.front()).filename().string(),
                      .workloads = first.names,
                      .time_zone = flags.usage.timezone,
                      .coverage = 0,
                      .loads = SplitLoads(resources, split),
                      .usual_target = options.overload,
                      .before = options.from};
  if (results.loads.fitted_times.empty() ||
      (split < first.samples && results.loads.held_out_times.empty())) {
    throw InputError(fmt::format(
        "{}: the {} window has no time with a value for every resource; fill the gap, or move "
        "--holdout",
        flags.usage.files.front(), results.loads.fitted_times.empty() ? "fitted" : "held-out"));
  }
  for (std::size_t index = 0; index < resources.size(); ++index) {
    results.coverage +=
        coverage(resources[index].usage.values) / static_cast<double>(resources.size());
    results.resources.push_back(
        flags.usage.columns.empty()
            ? std::filesystem::path(flags.usage.files[index]).filename().string()
            : flags.usage.columns[index]);
  }
  results.lower_bound =
      std::max(fewest_servers(results.loads.fitted), options.apart.largest_group());
  if (flags.overload || (options.method == PlacementMethod::soft_peak && !options.servers)) {
    results.target = options.overload;
  }
  results.chosen = try_method(results.loads, options);
  check_result(options, results);

  if (common.output) {
    results.every_method = try_every_method(results.loads, options);
    options.thresholds = options.thresholds.size() > 1 ? options.thresholds : usual_thresholds();
  }
  if (options.thresholds.size() > 1) {
    results.sweep = sweep_thresholds(results.loads, options);
  }
  return results;
}

ExitStatus pack_usage(const PackFlags& flags, const CommonOptions& common) {
  std::vector<Resource> resources;
  resources.reserve(flags.capacities.size());
  for (const std::string& text : flags.capacities) {
    resources.push_back({.capacity = flag_value("--capacity", text, parse_capacity)});
  }
  SplitUsage loaded = load_usage(flags.usage);
  for (std::size_t index = 0; index < resources.size(); ++index) {
    resources[index].usage = std::move(loaded.resources[index]);
  }
  const Usage& first = resources.front().usage;
  std::vector<std::string> oversized;
  for (const Oversized& found : find_oversized(resources, {0, loaded.split})) {
    fmt::print(stderr, "{}.\n", describe_oversized(found, resources, flags));
    oversized.push_back(first.names[found.workload]);
  }
  if (!oversized.empty()) {
    return refuse_oversized(oversized, common);
  }

  PackResults results = study_packing(resources, loaded.split, flags, common);
  for (const Oversized& found : find_oversized(resources, {loaded.split, first.samples})) {
    results.misses.push_back(describe_oversized(found, resources, flags) +
                             ", in the held-out window.");
  }
  deliver(common, pack_outputs(results));
  print_warnings(results.remarks);
  print_misses(results.misses);
  return results.misses.empty() ? ExitStatus::done : ExitStatus::missed;
}

ExitStatus run_pack(const PackFlags& flags, const CommonOptions& common) {
  check_pack_flags(flags);
  if (common.output) {
    check_output_folder(*common.output);
  }
  return flags.instance ? pack_instance(flags, common) : pack_usage(flags, common);
}

}  // namespace
}  // namespace packing

Command pack_command() {
  const auto flags = std::make_shared<packing::PackFlags>();
  return {
      .name = "pack",
      .job = "Place workloads on the fewest servers that will hold them tomorrow",
      .flags = packing::pack_flags(*flags),
      .output = OutputFolder::optional,
      .run = [flags](const CommonOptions& common) { return packing::run_pack(*flags, common); }};
}

}  // namespace edgewise
