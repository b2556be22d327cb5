#include "live/runtime/status_store.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "cluster/kubernetes/conventions.h"
#include "cluster/prometheus/client.h"
#include "io/json_text.h"
#include "io/subprocess.h"
#include "live/plans/config_maps.h"
#include "live/plans/followed_plan.h"
#include "model/errors.h"

namespace edgewise {
namespace {

constexpr int status_version = 1;
constexpr int steps_between_writes = 4;

std::string status_path(const std::string& in_namespace) {
  return config_maps_path(in_namespace) + '/' + status_name;
}

// One that is damaged is as good as none, since the next step writes it anew.
std::optional<PublishedStatus> status_in(const Json& config_map) try {
  const Json json = parse_json(text_of(config_map, {"data", "status"}));
  integer_at(json, "version", 1, status_version);
  return PublishedStatus{
      .kubernetes_namespace = namespace_of(config_map),
      .copy = text_of(json, {"copy"}),
      .time = number_at(json, "time", 0, never),
      .period_s = number_at(json, "period_s", 0, never),
      .is_deployed = !part_of(config_map, {"metadata", "ownerReferences"}).empty(),
      .status = value_at(json, "status"),
      .tallies = part_of(json, "tallies")};
} catch (const ValueError&) {
  return std::nullopt;
}

// What is worth a write before its time.
std::string outline_of(const Status& status) {
  std::string outline = status.role + status.plan;
  for (const ServerStatus& server : status.servers) {
    outline += server.state + (server.would_be_off.value_or(false) ? '-' : ' ');
  }
  for (const JournalEntry& problem : status.problems) {
    outline += problem.code + problem.subject.name;
  }
  return outline;
}

}  // namespace

// A step may wait for a slow server, and two machines' clocks may differ a little.
bool PublishedStatus::is_current(UnixTime now) const {
  constexpr Seconds slack_s = 30;
  return text_of(status, {"role"}) != "stopped" && now - time <= 2 * period_s + slack_s;
}

std::optional<PublishedStatus> read_status(Kubernetes& kubernetes,
                                           const std::string& in_namespace) {
  try {
    return status_in(read_config_map(kubernetes, in_namespace, status_name));
  } catch (const ValueError&) {
    return std::nullopt;
  }
}

std::vector<PublishedStatus> statuses_in_cluster(Kubernetes& kubernetes) {
  const Kubernetes::Listed listed = kubernetes.list_if_allowed(
      fmt::format("/api/v1/configmaps?fieldSelector=metadata.name%3D{}", status_name));
  std::vector<PublishedStatus> statuses;
  for (const Json& config_map : listed.items) {
    if (std::optional<PublishedStatus> status = status_in(config_map)) {
      statuses.push_back(std::move(*status));
    }
  }
  std::ranges::sort(statuses, std::greater(), &PublishedStatus::time);
  return statuses;
}

WriteResult delete_status(Writer& writer, const std::string& in_namespace) {
  return writer.send_alone(WriteRequest::remove(status_path(in_namespace), ""));
}

StatusPublisher::StatusPublisher(Kubernetes& kubernetes, Writer* writer, std::string in_namespace,
                                 std::string owner)
    : kubernetes_(&kubernetes),
      writer_(writer),
      namespace_(std::move(in_namespace)),
      owner_(std::move(owner)),
      copy_(fmt::format("{}, process {}", own_host_name(), getpid())) {}

Json StatusPublisher::last_tallies() {
  const std::optional<PublishedStatus> stored = read_status(*kubernetes_, namespace_);
  return stored ? stored->tallies : Json();
}

// Watching copies hold no Lease. The one that wrote last goes on, and the others wait until it
// falls silent.
bool StatusPublisher::is_another_copys_turn() {
  const std::optional<PublishedStatus> stored = read_status(*kubernetes_, namespace_);
  return stored && stored->copy != copy_ && stored->is_current(time_now());
}

WriteResult StatusPublisher::write(const Status& status, const Json& tallies, Seconds period_s) {
  const auto send = [&](const WriteRequest& request) {
    return writer_ != nullptr ? writer_->send(request) : send_without_lease(*kubernetes_, request);
  };
  const Json json = {{"version", status_version},        {"copy", copy_},
                     {"time", std::floor(time_now())},   {"period_s", period_s},
                     {"status", status_to_json(status)}, {"tallies", tallies}};
  Json object = {{"metadata", {{"name", status_name}}}, {"data", {{"status", compact_text(json)}}}};
  object["data"][follows_key] = status.follows;
  if (!owner_.empty()) {
    object["metadata"]["ownerReferences"] = owner_references(*kubernetes_, namespace_, owner_);
  }
  const WriteResult result = send(WriteRequest::merge(status_path(namespace_), object));
  return result.status == 404 ? send(WriteRequest::create(config_maps_path(namespace_), object))
                              : result;
}

void StatusPublisher::publish(const Status& status, const Json& tallies, Seconds interval_s) {
  const std::string outline = outline_of(status);
  if (std::exchange(last_outline_, outline) == outline &&
      ++steps_unwritten_ < steps_between_writes) {
    return;
  }
  steps_unwritten_ = 0;
  try {
    fault_.clear();
    if (writer_ != nullptr || !is_another_copys_turn()) {
      const WriteResult result = write(status, tallies, steps_between_writes * interval_s);
      // The other copy has created it in the same moment.
      fault_ = result.status == 409 ? "" : result.message;
    }
  } catch (const std::runtime_error& error) {
    fault_ = error.what();
  }
}

}  // namespace edgewise
