#include "live/tape.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/json_text.h"
#include "formats/text_file.h"
#include "live/journal.h"
#include "model/errors.h"
#include "policy/controller.h"
#include "policy/scale/hpa.h"

namespace edgewise {
namespace {

constexpr int tape_version = 1;

std::vector<std::string_view> server_state_names() {
  return {"on", "booting", "off"};
}

Json advice_to_json(const Advice& advice) {
  Json json = {{"reason", advice.reason}};
  if (const auto* replicas = std::get_if<Replicas>(&advice.order)) {
    json["replicas"] = replicas->count;
  } else if (const auto* hpa = std::get_if<HpaSpec>(&advice.order)) {
    json["hpa"] = hpa_settings(static_cast<int>(hpa->metrics.front().target), hpa->min_replicas,
                               hpa->behavior);
  }
  if (advice.ceiling) {
    json["ceiling"] = *advice.ceiling;
  }
  return json;
}

Json decision_to_json(const Site& site, const Decision& decision) {
  Json json = {{"tenants", Json::array()}, {"power", power_to_json(site, decision.power)}};
  std::ranges::transform(decision.tenants, std::back_inserter(json["tenants"]), advice_to_json);
  return json;
}

Json seen_tenant_to_json(const TenantObservation& tenant) {
  Json json = {{"replicas", tenant.replicas},
               {"ready", tenant.ready},
               {"starting", tenant.starting},
               {"pending", tenant.pending}};
  if (const TenantSample* sample = tenant.sample) {
    json["sample"] = {{"end", sample->end},
                      {"length_s", sample->length_s},
                      {"arrivals", sample->arrivals},
                      {"lost", sample->lost},
                      {"late", sample->late},
                      {"pod_cores", sample->pod_cores},
                      {"local_offset_s", sample->local_offset_s}};
    if (sample->mean_latency_s) {
      json["sample"]["mean_latency_s"] = *sample->mean_latency_s;
    }
  }
  return json;
}

Json seen_server_to_json(const ServerObservation& server) {
  const auto& [cpu, memory, pods, extended] = server.reserved;
  return {{"state", server_state_names()[static_cast<std::size_t>(server.state)]},
          {"cordoned", server.cordoned},
          {"failed", server.failed},
          {"kept_on", server.kept_on},
          {"is_needed", server.is_needed},
          {"reserved", {cpu, memory, pods}},
          {"extended", extended},
          {"pods", server.pods}};
}

TenantSample sample_from_json(const Json& json) {
  TenantSample sample{.end = number_at(json, "end", -never, never),
                      .length_s = number_at(json, "length_s", 1e-3, day_s),
                      .arrivals = number_at(json, "arrivals", 0, never),
                      .lost = number_at(json, "lost", 0, never),
                      .late = number_at(json, "late", 0, never),
                      .pod_cores = numbers_at(json, "pod_cores"),
                      .local_offset_s = number_at(json, "local_offset_s", -never, never)};
  if (json.contains("mean_latency_s")) {
    sample.mean_latency_s = number_at(json, "mean_latency_s", 0, never);
  }
  return sample;
}

ServerObservation seen_server_from_json(const Json& json, std::size_t tenants) {
  const auto [cpu, memory, all_pods] = json.at("reserved").get<std::array<std::int64_t, 3>>();
  auto pods = json.at("pods").get<std::vector<int>>();
  pods.resize(tenants);
  return {.state = static_cast<ServerState>(choice_at(json, "state", server_state_names())),
          .cordoned = value_at(json, "cordoned") == true,
          .reserved = {cpu, memory, all_pods, json.value("extended", Resources().extended)},
          .pods = std::move(pods),
          .failed = value_at(json, "failed") == true,
          .kept_on = value_at(json, "kept_on") == true,
          .is_needed = part_of(json, "is_needed") == true};
}

bool decides_the_same(Controller& controller, const Site& site, const Json& step) {
  std::vector<TenantSample> samples(site.tenants.size());
  std::vector<TenantObservation> tenants;
  for (TenantSample& sample : samples) {
    const Json& json = step.at("tenants").at(tenants.size());
    const auto count = [&](const char* key) { return integer_at(json, key, 0, most_replicas); };
    sample = json.contains("sample") ? sample_from_json(json["sample"]) : TenantSample();
    tenants.push_back({json.contains("sample") ? &sample : nullptr, count("replicas"),
                       count("ready"), count("starting"), count("pending")});
  }
  std::vector<ServerObservation> servers;
  while (servers.size() < site.servers.size()) {
    servers.push_back(seen_server_from_json(step.at("servers").at(servers.size()), tenants.size()));
  }
  const Decision& decision =
      controller.step({tenants, servers}, number_at(step, "now", -never, never));
  return decision_to_json(site, decision) == value_at(step, "decision");
}

}  // namespace

Json power_to_json(const Site& site, const PowerAdvice& power) {
  Json json = {{"reason", power.reason}};
  for (const ServerOrder& order : power.orders) {
    json[order.action == ServerOrder::Action::start ? "start" : "drain"].push_back(
        site.servers[order.server].name);
  }
  return json;
}

Tape::Tape(const std::filesystem::path& path) : file_(path, std::ios::app) {
  if (!file_) {
    throw InputError(fmt::format("--record: cannot write {}; name another file", path.string()));
  }
}

void Tape::start(const StandalonePlan& plan, const Json& state) {
  const Json line = {{"version", tape_version}, {"plan", plan.fingerprint}, {"state", state}};
  file_ << compact_text(line) << '\n' << std::flush;
}

void Tape::add(const Site& site, const Observation& observation, const Decision& decision,
               Seconds now) {
  Json line = {{"now", now}, {"tenants", Json::array()}, {"servers", Json::array()}};
  std::ranges::transform(observation.tenants, std::back_inserter(line["tenants"]),
                         seen_tenant_to_json);
  std::ranges::transform(observation.servers, std::back_inserter(line["servers"]),
                         seen_server_to_json);
  line["decision"] = decision_to_json(site, decision);
  file_ << compact_text(line) << '\n' << std::flush;
}

TapeCheck check_tape(const StandalonePlan& plan, const std::filesystem::path& path) {
  TapeCheck check;
  std::optional<Controller> controller;
  int number = 0;
  const auto take = [&](const Json& line) {
    if (line.contains("state")) {
      integer_at(line, "version", 1, tape_version);
      controller.reset();
      if (value_at(line, "plan") == plan.fingerprint) {
        controller.emplace(plan.site, plan.policy, line["state"]);
      }
    } else if (controller) {
      ++check.steps;
      if (!decides_the_same(*controller, plan.site, line) && check.different++ == 0) {
        check.first_different_line = number;
      }
    }
  };
  TextStream(path).for_each_run_of_lines([&](std::string_view lines) {
    while (!lines.empty()) {
      try {
        ++number;
        take(parse_json(take_line(lines)));
      } catch (const std::exception& error) {
        throw InputError(fmt::format("{}:{}: {}; give a file that --record wrote", path.string(),
                                     number, error.what()));
      }
    }
  });
  if (check.steps == 0) {
    throw InputError(fmt::format("{}: it has no step under this plan; give the plan that was run",
                                 path.string()));
  }
  return check;
}

}  // namespace edgewise
