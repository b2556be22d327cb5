#include "live/status/site_status.h"

#include <fmt/format.h>

#include "cluster/prometheus/client.h"
#include "io/number_text.h"
#include "io/timestamps.h"
#include "live/act/power_annotation.h"
#include "live/runtime/status_store.h"

namespace edgewise {
namespace {

// Those that run come first, and of them one that acts.
std::optional<PublishedStatus> find_status(Kubernetes& kubernetes,
                                           const std::optional<std::string>& in_namespace) {
  if (in_namespace) {
    return read_status(kubernetes, *in_namespace);
  }
  const std::vector<PublishedStatus> all = statuses_in_cluster(kubernetes);
  const UnixTime now = time_now();
  const auto best = std::ranges::min_element(all, {}, [&](const PublishedStatus& one) {
    return std::pair(!one.is_current(now), text_of(one.status, {"role"}) == "watching");
  });
  if (best != all.end()) {
    return *best;
  }
  // The user may not be allowed to list ConfigMaps in every namespace.
  if (std::optional<PublishedStatus> usual = read_status(kubernetes, "edgewise")) {
    return usual;
  }
  return read_status(kubernetes, "default");
}

ServerStatus server_by_its_node(const ClusterNode& node) {
  const std::optional<PowerMark> mark = power_mark_of(node);
  if (mark && mark->keeps_cordoned()) {
    return {node.name, std::string(mark->stage_name()), "edgewise left it so", mark->wake};
  }
  ServerStatus status{node.name, "on", "no controller runs", mark.value_or(PowerMark()).wake};
  if (!node.is_ready || node.is_cordoned) {
    status.state = "unusable";
    status.why = node.is_ready ? "someone else cordoned it" : "it is not Ready";
  }
  return status;
}

std::string why_nothing_runs(const std::optional<PublishedStatus>& published) {
  if (!published) {
    return "no controller has published a status that you may read. It may be starting; one that "
           "you run by hand and that only watches needs --publish-status";
  }
  return fmt::format(
      "the controller {} at {}",
      text_of(published->status, {"role"}) == "stopped" ? "stopped" : "last reported",
      format_timestamp(published->time));
}

// What a silent controller said of the servers and of its problems may no longer hold.
void describe_without_controller(Kubernetes& kubernetes,
                                 const std::optional<PublishedStatus>& published, Json& json) {
  json["servers"] = Json::object();
  std::vector<std::string> left;
  for (const Json& object : kubernetes.list("/api/v1/nodes")) {
    const ClusterNode node = node_from(object);
    json["servers"][node.name] = server_to_json(server_by_its_node(node));
    if (node.is_cordoned_by_edgewise) {
      left.push_back(node.name);
    }
  }
  std::string message = why_nothing_runs(published);
  if (!left.empty()) {
    message += fmt::format(
        ", and nothing will bring back {}; start it again, or run `edgewise restore --power-hook "
        "PROGRAM`",
        list_text(left));
  }
  json["problems"] = {{{"code", "NoController"}, {"name", "edgewise"}, {"message", message}}};
}

void add_nodes_outside_the_plan(Kubernetes& kubernetes, Json& json) {
  for (const Json& object : kubernetes.list_if_allowed("/api/v1/nodes").items) {
    if (const ClusterNode node = node_from(object); !json["servers"].contains(node.name)) {
      ServerStatus server = server_by_its_node(node);
      server.why = "it is not in the plan; `edgewise init --update` adds it to the site file";
      json["servers"][node.name] = server_to_json(server);
    }
  }
}

}  // namespace

Json site_status(Kubernetes& kubernetes, const std::optional<std::string>& in_namespace) {
  const std::optional<PublishedStatus> published = find_status(kubernetes, in_namespace);
  const bool is_running = published && published->is_current(time_now());
  Json json = {{"version", 1}, {"running", is_running}};
  if (published) {
    json.update({{"namespace", published->kubernetes_namespace},
                 {"copy", published->copy},
                 {"time", format_timestamp(published->time)}});
    json.update(published->status);
  } else {
    json["tenants"] = Json::object();
  }
  if (is_running) {
    add_nodes_outside_the_plan(kubernetes, json);
  } else {
    describe_without_controller(kubernetes, published, json);
  }
  return json;
}

}  // namespace edgewise
