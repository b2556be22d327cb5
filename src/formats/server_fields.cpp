#include "formats/server_fields.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "formats/names.h"

namespace edgewise {
namespace {

constexpr int most_servers = 2000;

PowerDraw read_power_draw(const Field& field) {
  field.allow_keys({"idle", "peak", "standby"});
  const auto watts = [](const Field& value) { return value.read(parse_power, "0W", "1000kW"); };
  const auto idle = watts(field.required("idle", "60W"));
  const auto peak = watts(field.required("peak", "160W"));
  const auto standby = watts(field["standby"]);
  if (idle && peak && *peak < *idle) {
    field["peak"].reject(fmt::format("below idle; write at least {}W", *idle));
  }
  if (idle && standby && *standby > *idle) {
    field["standby"].reject(fmt::format("above idle; write at most {}W", *idle));
  }
  return {.idle = idle.value_or(0), .peak = peak.value_or(0), .standby = standby.value_or(0)};
}

Server read_server_kind(const Field& group) {
  group.allow_keys({"name", "count", "cpu", "memory", "max_pods", "power", "boot"},
                   {"nodes", "keep_on", "dedicated", "speed", "overhead"});
  Server server{.group = group["name"].read(parse_name).value_or("edge")};
  Resources& capacity = server.capacity;
  capacity.cpu = group.required("cpu", "8").read(parse_cpu, "1m", "10000").value_or(0);
  capacity.memory = group.required("memory", "16Gi").read(parse_memory, "1Mi", "1Pi").value_or(0);
  capacity.pods = group["max_pods"].integer(1, 10'000).value_or(capacity.pods);
  server.power = read_power_draw(group.required("power", "{idle: 60W, peak: 160W}"));
  server.boot_s = group["boot"].read(parse_duration, "0s", "1d");
  return server;
}

}  // namespace

std::vector<Server> read_servers(const Field& groups) {
  std::vector<Server> servers;
  std::set<std::string> names;
  for (const Field& group : groups.items(most_servers)) {
    Server server = read_server_kind(group);
    if (!names.insert(server.group).second) {
      group["name"].reject(
          fmt::format("two groups are named '{}'; give each its own name", server.group));
    }
    const int count = group["count"].integer(1, most_servers).value_or(1);
    if (std::ssize(servers) + count > most_servers) {
      group["count"].reject(fmt::format("a site has at most {} servers; split it", most_servers));
      break;
    }
    for (int number = 1; number <= count; ++number) {
      server.name = fmt::format("{}-{}", server.group, number);
      servers.push_back(server);
    }
  }
  return servers;
}

Json servers_to_json(const std::vector<Server>& servers) {
  const auto watts = [](Watts power) { return fmt::format("{}W", power); };
  Json groups = Json::array();
  for (const Server& server : servers) {
    if (!groups.empty() && groups.back()["name"] == server.group) {
      groups.back()["count"] = groups.back()["count"].get<int>() + 1;
      continue;
    }
    groups.push_back({{"name", server.group},
                      {"count", 1},
                      {"cpu", format_cpu(server.capacity.cpu)},
                      {"memory", format_memory(server.capacity.memory)},
                      {"max_pods", server.capacity.pods},
                      {"power",
                       {{"idle", watts(server.power.idle)},
                        {"peak", watts(server.power.peak)},
                        {"standby", watts(server.power.standby)}}}});
    if (server.boot_s) {
      groups.back()["boot"] = format_duration(*server.boot_s);
    }
  }
  return groups;
}

}  // namespace edgewise
