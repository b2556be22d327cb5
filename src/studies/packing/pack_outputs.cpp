#include "studies/packing/pack_outputs.h"

#include <fmt/format.h>

#include "io/csv_text.h"
#include "io/json_or_null.h"
#include "io/json_text.h"
#include "io/number_text.h"
#include "io/timestamps.h"
#include "model/spelling.h"
#include "packing/placement/rebalance.h"
#include "studies/packing/placement_file.h"

namespace edgewise::packing {
namespace {

Json overloads_json(const Overloads& overload) {
  return {{"fitted", overload.fitted},
          {"held_out", json_or_null(overload.held_out)},
          {"next_day", json_or_null(overload.next_day)}};
}

Json trial_json(const Trial& trial) {
  Json json = {{"method", name_of(trial.method)}};
  if (trial.placed.threshold) {
    json["threshold"] = *trial.placed.threshold;
  }
  json["servers"] = trial.servers;
  json["overload"] = overloads_json(trial.overload);
  return json;
}

std::string trials_csv(const std::vector<Trial>& trials) {
  std::string csv =
      "method,threshold,servers,fitted_overload,next_day_overload,held_out_overload\n";
  for (const Trial& trial : trials) {
    csv += fmt::format(
        "{},{},{},{},{},{}\n", name_of(trial.method), csv_number_cell(trial.placed.threshold),
        trial.servers, csv_number_cell(trial.overload.fitted),
        csv_number_cell(trial.overload.next_day), csv_number_cell(trial.overload.held_out));
  }
  return csv;
}

std::string placement_csv(const PackResults& results) {
  std::string csv = results.before ? "workload,server,server_before\n" : "workload,server\n";
  for (std::size_t workload = 0; workload < results.workloads.size(); ++workload) {
    csv += fmt::format("{},{}", csv_text_cell(results.workloads[workload]),
                       results.chosen.placed.placement[workload]);
    if (results.before) {
      const int before = (*results.before)[workload];
      csv += before == unplaced ? "," : fmt::format(",{}", before);
    }
    csv += '\n';
  }
  return csv;
}

std::string loads_csv(const PackResults& results) {
  const Placement& placement = results.chosen.placed.placement;
  std::string csv = fmt::format("timestamp,window,resource,server_{}\n",
                                fmt::join(servers_in(placement), ",server_"));
  const auto add_window = [&](const char* window, const Loads& loads,
                              const std::vector<UnixTime>& times) {
    const Loads servers = server_loads(loads, placement);
    for (std::size_t sample = 0; sample < times.size(); ++sample) {
      for (std::size_t resource = 0; resource < loads.resources(); ++resource) {
        csv += fmt::format("{},{},{}", format_timestamp(times[sample]), window,
                           csv_text_cell(results.resources[resource]));
        for (std::size_t server = 0; server < servers.size(); ++server) {
          csv += fmt::format(",{:.5g}", servers.of(server, resource)[sample]);
        }
        csv += '\n';
      }
    }
  };
  add_window("fitted", results.loads.fitted, results.loads.fitted_times);
  add_window("held_out", results.loads.held_out, results.loads.held_out_times);
  return csv;
}

// A terminal shows the start of each server's list; the JSON and placement.csv have it all.
TextTable members_table(const PackResults& results) {
  constexpr std::size_t widest = 70;
  std::map<int, std::vector<std::string>> members;
  for (std::size_t workload = 0; workload < results.workloads.size(); ++workload) {
    members[results.chosen.placed.placement[workload]].push_back(
        excerpt(results.workloads[workload]));
  }
  TextTable table{.headings = {"Server", "Workloads", "Names"}};
  for (const auto& [server, names] : members) {
    std::string list = names.front();
    std::size_t shown = 1;
    for (; shown < names.size() && list.size() + names[shown].size() < widest; ++shown) {
      list += ", " + names[shown];
    }
    table.rows.push_back({std::to_string(server), std::to_string(names.size()),
                          shown < names.size() ? list + ", ..." : list});
  }
  return table;
}

std::string pack_text(const PackResults& results) {
  std::vector<Trial> trials = results.sweep;
  if (results.chosen.method != PlacementMethod::tdacp || trials.empty()) {
    trials = {results.chosen};
  }
  return fmt::format("{}\n{}\nCoverage: {} of the samples have a value.\n{}\n",
                     to_text(members_table(results)), to_text(trials_table(trials)),
                     share_text(results.coverage), pack_verdict(results));
}

Json pack_json(const PackResults& results) {
  const Trial& chosen = results.chosen;
  Json json = {{"version", placement_file_version}};
  json.update(trial_json(chosen));
  json["lower_bound"] = results.lower_bound;
  json["target"] = json_or_null(results.target);
  json["target_met"] = results.misses.empty();
  json["coverage"] = results.coverage;
  if (results.before) {
    json["moves"] = count_moves(*results.before, chosen.placed.placement);
    json["before"] = {{"servers", count_servers(*results.before)},
                      {"overload", overloads_json(overloads_of(results.loads, *results.before))}};
  }
  for (const auto& [servers, overload] : chosen.placed.validated) {
    json["validation"].push_back({{"servers", servers}, {"overload", overload}});
  }
  for (const Trial& trial : results.sweep) {
    json["sweep"].push_back(trial_json(trial));
  }
  json["placement"] = placement_to_json(results.workloads, chosen.placed.placement);
  return json;
}

OutputFiles pack_files(const PackResults& results) {
  return {{"placement.csv", placement_csv(results)},
          {"loads.csv", loads_csv(results)},
          {"methods.csv", trials_csv(results.every_method)},
          {"thresholds.csv", trials_csv(results.sweep)},
          {"report.html", to_html(pack_report(results))}};
}

}  // namespace

TextTable trials_table(const std::vector<Trial>& trials) {
  TextTable table{.headings = {"Method", "Servers", "Overload: fitted", "next day", "held out"}};
  for (const auto& [method, placed, servers, overload] : trials) {
    table.rows.push_back({placed.threshold
                              ? fmt::format("{} {:g}", name_of(method), *placed.threshold)
                              : std::string(name_of(method)),
                          std::to_string(servers), share_text(overload.fitted),
                          share_text(overload.next_day), share_text(overload.held_out)});
  }
  return table;
}

std::string pack_verdict(const PackResults& results) {
  const Trial& chosen = results.chosen;
  std::string verdict = fmt::format("{} on {}; the lower bound is {}.",
                                    count_text(results.workloads.size(), "workload"),
                                    count_text(chosen.servers, "server"), results.lower_bound);
  if (results.before) {
    verdict +=
        fmt::format(" That takes {}, from {} with {} overload.",
                    count_text(count_moves(*results.before, chosen.placed.placement), "move"),
                    count_text(count_servers(*results.before), "server"),
                    share_text(overload(results.loads.fitted, *results.before)));
  }
  if (chosen.overload.next_day) {
    verdict +=
        fmt::format(" The next day's overload was {}.", share_text(chosen.overload.next_day));
  }
  return verdict;
}

CommandOutputs pack_outputs(const PackResults& results) {
  return {pack_text(results), pack_json(results), [&] { return pack_files(results); }};
}

std::string oversized_json(const std::vector<std::string>& names) {
  return json_text({{"version", placement_file_version},
                    {"servers", nullptr},
                    {"target_met", false},
                    {"oversized", names}});
}

}  // namespace edgewise::packing
