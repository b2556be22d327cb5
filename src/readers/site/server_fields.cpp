#include "readers/site/server_fields.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "model/names.h"
#include "readers/site/resource_fields.h"

namespace edgewise {
namespace {

double parse_load(const std::string& key) {
  const char* const remedy =
      "its key is the share of the CPU in use; write 0% to 100%, as in {10%: 72W}";
  double load = 0;
  try {
    load = parse_share(key);
  } catch (const ValueError&) {
    throw ValueError(remedy);
  }
  if (load < 0 || load > 1) {
    throw ValueError(remedy);
  }
  return load;
}

// A table that is copied whole has the two ends as well, which are `idle` and `peak`.
std::vector<WattsAtLoad> read_power_curve(const Field& field, Watts idle, Watts peak) {
  constexpr std::size_t most_points = 101;
  if (field.present() && !field.is_map()) {
    field.reject("write the watts at each load, such as {10%: 72W, 50%: 101W}");
    return {};
  }
  const std::vector<std::string> keys = unique_keys(field);
  if (keys.size() > most_points) {
    field.reject(fmt::format("a curve has at most {} points; leave some out", most_points));
    return {};
  }
  std::map<double, Watts> points;
  for (const std::string& key : keys) {
    field[key].read([&](std::string_view text) {
      const double load = parse_load(key);
      const Watts watts = parse_power(text);
      if (watts < idle || watts > peak) {
        throw ValueError(fmt::format(
            "outside idle to peak ({}W to {}W); write the whole server's watts, or widen those",
            idle, peak));
      }
      if ((load == 0 && watts != idle) || (load == 1 && watts != peak)) {
        throw ValueError(fmt::format("this point is `{}`; make the two equal, or remove it",
                                     load == 0 ? "idle" : "peak"));
      }
      if (!points.emplace(load, watts).second) {
        throw ValueError("this load is given twice; keep one");
      }
      return true;
    });
  }
  std::vector<WattsAtLoad> curve;
  for (const auto& [load, watts] : points) {
    if (load > 0 && load < 1) {
      curve.push_back({load, watts});
    }
  }
  return curve;
}

PowerDraw read_power_draw(const Field& field) {
  field.allow_keys({"idle", "peak", "standby", "curve"});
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
  PowerDraw power{idle.value_or(0), peak.value_or(0), standby.value_or(0)};
  if (idle && peak && *idle <= *peak) {
    power.curve = read_power_curve(field["curve"], *idle, *peak);
  }
  return power;
}

void read_overhead(const Field& field, Server& server) {
  field.allow_keys({"cpu", "memory", "resources"});
  const Resources& all = server.capacity;
  server.overhead = {.cpu = field["cpu"].read(parse_cpu).value_or(0),
                     .memory = field["memory"].read(parse_memory).value_or(0),
                     .extended = read_extended_resources(field["resources"])};
  for (const auto& [name, amount] : server.overhead.extended) {
    if (amount > all.amount_of(name)) {
      field["resources"][name].reject(
          "more than the group's `resources` has; lower it or raise that");
    }
  }
  if (all.cpu > 0 && server.overhead.cpu >= all.cpu) {
    field["cpu"].reject(fmt::format("it leaves no CPU; write less than {}", format_cpu(all.cpu)));
  }
  if (all.memory > 0 && server.overhead.memory >= all.memory) {
    field["memory"].reject(
        fmt::format("it leaves no memory; write less than {}", format_memory(all.memory)));
  }
  server.capacity -= server.overhead;
}

Server read_server_kind(const Field& group, const std::vector<std::string_view>& tenants) {
  group.allow_keys({"name", "count", "nodes", "cpu", "memory", "max_pods", "power", "boot",
                    "shutdown", "keep_on", "dedicated", "speed", "overhead", "resources",
                    "labels"});
  Server server{.group = group["name"].read(parse_name).value_or(std::string(default_group_name))};
  Resources& capacity = server.capacity;
  capacity.cpu = group.required("cpu", "8").read(parse_cpu, "1m", "10000").value_or(0);
  capacity.memory = group.required("memory", "16Gi").read(parse_memory, "1Mi", "8Ei").value_or(0);
  capacity.extended = read_extended_resources(group["resources"]);
  server.labels = read_texts(group["labels"]);
  capacity.pods = group["max_pods"].integer(1, 10'000).value_or(capacity.pods);
  read_overhead(group["overhead"], server);
  server.power = read_power_draw(group.required("power", "{idle: 60W, peak: 160W}"));
  server.boot_s = group["boot"].read(parse_duration, "0s", "1d");
  server.shutdown_s =
      group["shutdown"].read(parse_duration, "0s", "1h").value_or(server.shutdown_s);
  server.keep_on = group["keep_on"].read(parse_yes_or_no).value_or(false);
  server.speed = group["speed"].read(parse_number, "0.01", "100").value_or(server.speed);
  if (const auto tenant = group["dedicated"].choice(tenants)) {
    server.dedicated = tenants[*tenant];
  }
  return server;
}

std::string numbered_name(std::string_view group, std::size_t number) {
  return fmt::format("{}-{}", group, number);
}

std::vector<std::string> read_server_names(const Field& group, std::string_view group_name) {
  const auto count = group["count"].integer(1, most_servers);
  std::vector<std::string> names;
  for (const Field& node : group["nodes"].items(most_servers)) {
    names.push_back(node.read(parse_deployment).value_or(""));
  }
  if (names.empty()) {
    while (std::ssize(names) < count.value_or(1)) {
      names.push_back(numbered_name(group_name, names.size() + 1));
    }
  } else if (count && *count != std::ssize(names)) {
    group["count"].reject(fmt::format("`nodes` names {}; keep one of the two keys", names.size()));
  }
  return names;
}

Json group_to_json(std::span<const Server> servers) {
  const auto watts = [](Watts power) { return fmt::format("{}W", power); };
  const Server& server = servers.front();
  Json group = {{"name", server.group}};
  std::vector<std::string> names;
  bool are_numbered = true;
  for (const Server& member : servers) {
    names.push_back(member.name);
    are_numbered = are_numbered && member.name == numbered_name(server.group, names.size());
  }
  if (are_numbered) {
    group["count"] = names.size();
  } else {
    group["nodes"] = names;
  }
  group["cpu"] = format_cpu(server.all_cpu());
  const Resources all = server.capacity + server.overhead + server.hosted;
  group["memory"] = format_memory(all.memory);
  group["max_pods"] = all.pods;
  group["power"] = {{"idle", watts(server.power.idle)},
                    {"peak", watts(server.power.peak)},
                    {"standby", watts(server.power.standby)}};
  for (const auto& point : server.power.curve) {
    group["power"]["curve"][format_percent(point.load)] = watts(point.watts);
  }
  if (server.shutdown_s != Server().shutdown_s) {
    group["shutdown"] = format_duration(server.shutdown_s);
  }
  if (server.boot_s) {
    group["boot"] = format_duration(*server.boot_s);
  }
  if (server.keep_on) {
    group["keep_on"] = true;
  }
  if (!server.dedicated.empty()) {
    group["dedicated"] = server.dedicated;
  }
  if (server.speed != 1) {
    group["speed"] = server.speed;
  }
  if (server.overhead != Resources{}) {
    group["overhead"] = {{"cpu", format_cpu(server.overhead.cpu)},
                         {"memory", format_memory(server.overhead.memory)}};
  }
  if (!server.overhead.extended.empty()) {
    group["overhead"]["resources"] = extended_resources_to_json(server.overhead.extended);
  }
  if (!all.extended.empty()) {
    group["resources"] = extended_resources_to_json(all.extended);
  }
  if (!server.labels.empty()) {
    group["labels"] = server.labels;
  }
  return group;
}

}  // namespace

std::vector<Server> read_servers(const Field& groups,
                                 const std::vector<std::string_view>& tenants) {
  std::vector<Server> servers;
  std::set<std::string> group_names;
  std::set<std::string> server_names;
  for (const Field& group : groups.items(most_servers)) {
    Server server = read_server_kind(group, tenants);
    const bool is_new = group_names.insert(server.group).second;
    if (!is_new) {
      group["name"].reject(
          fmt::format("two groups are named '{}'; give each its own name", server.group));
    }
    const std::vector<std::string> names = read_server_names(group, server.group);
    if (servers.size() + names.size() > most_servers) {
      group["count"].reject(fmt::format("a site has at most {} servers; split it", most_servers));
      break;
    }
    for (const std::string& name : names) {
      if (!server_names.insert(name).second && is_new && !name.empty()) {
        group["nodes"].reject(fmt::format("two servers are named '{}'; list each once", name));
      }
      server.name = name;
      servers.push_back(server);
    }
  }
  return servers;
}

Json servers_to_json(const std::vector<Server>& servers) {
  Json groups = Json::array();
  for (auto first = servers.begin(); first != servers.end();) {
    const auto end = std::find_if(
        first, servers.end(), [&](const Server& server) { return server.group != first->group; });
    groups.push_back(group_to_json({first, end}));
    first = end;
  }
  return groups;
}

}  // namespace edgewise
