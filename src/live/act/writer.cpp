#include "live/act/writer.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "cluster/prometheus/client.h"
#include "io/json_text.h"
#include "io/text_table.h"
#include "io/timestamps.h"

namespace edgewise {
namespace {

// Not every error's body is JSON.
std::string message_in(const HttpResponse& response) {
  constexpr std::size_t longest = 300;
  const Json status = Json::parse(response.body, nullptr, false);
  std::string message = text_of(status, {"message"});
  for (const Json& cause : part_of(status, {"details", "causes"})) {
    message += ' ' + text_of(cause, {"message"});
  }
  return fmt::format("{}: {}", response.status,
                     on_one_line((message.empty() ? response.body : message).substr(0, longest)));
}

std::string api_version_of(const std::string& kind) {
  static const std::map<std::string, std::string> versions{
      {"Node", "v1"},
      {"ConfigMap", "v1"},
      {"Deployment", "apps/v1"},
      {"HorizontalPodAutoscaler", "autoscaling/v2"},
      {"Lease", "coordination.k8s.io/v1"}};
  return versions.at(kind);
}

WriteResult exchange(Kubernetes& kubernetes, const WriteRequest& request,
                     std::string_view more_parameters) {
  HttpResponse response = kubernetes.send(
      {.method = request.method,
       .url = fmt::format("{}?fieldManager=edgewise&fieldValidation=Strict{}", request.path,
                          more_parameters),
       .headers = {fmt::format("Content-Type: application/{}", request.content_type)},
       .body = compact_text(request.body)});
  WriteResult result{.status = response.status, .retry_after_s = response.retry_after_s};
  result.message = result.ok() ? "" : message_in(response);
  result.body = std::move(response.body);
  return result;
}

}  // namespace

WriteRequest WriteRequest::merge(std::string path, Json patch) {
  return {"PATCH", std::move(path), "merge-patch+json", std::move(patch)};
}

WriteRequest WriteRequest::patch(std::string path, Json steps) {
  return {"PATCH", std::move(path), "json-patch+json", std::move(steps)};
}

WriteRequest WriteRequest::create(std::string collection, Json object) {
  return {"POST", std::move(collection), "json", std::move(object)};
}

WriteRequest WriteRequest::remove(std::string path, const std::string& uid,
                                  const std::string& version) {
  Json options = Json::object();
  if (!uid.empty()) {
    options["preconditions"]["uid"] = uid;
  }
  if (!version.empty()) {
    options["preconditions"]["resourceVersion"] = version;
  }
  return {"DELETE", std::move(path), "json", std::move(options)};
}

WriteRequest WriteRequest::event(const JournalEntry& entry, const std::string& component) {
  const Subject& subject = entry.subject;
  const std::string now = format_timestamp(std::floor(time_now()));
  const std::string event_namespace =
      subject.kubernetes_namespace.empty() ? "default" : subject.kubernetes_namespace;
  return create(fmt::format("/api/v1/namespaces/{}/events", event_namespace),
                {{"metadata", {{"generateName", "edgewise-"}}},
                 {"involvedObject",
                  {{"apiVersion", api_version_of(subject.kind)},
                   {"kind", subject.kind},
                   {"namespace", subject.kubernetes_namespace},
                   {"name", subject.name},
                   {"uid", subject.uid}}},
                 {"type", entry.is_problem ? "Warning" : "Normal"},
                 {"reason", entry.code},
                 {"message", entry.message},
                 {"source", {{"component", component}}},
                 {"firstTimestamp", now},
                 {"lastTimestamp", now},
                 {"count", 1}});
}

WriteResult dry_run(Kubernetes& kubernetes, WriteRequest request) {
  // A deletion that has a body takes its options from there alone.
  if (request.method == std::string_view("DELETE")) {
    request.body["dryRun"] = Json::array({"All"});
  }
  return exchange(kubernetes, request, "&dryRun=All");
}

WriteResult send_without_lease(Kubernetes& kubernetes, const WriteRequest& request) {
  return exchange(kubernetes, request, "");
}

WriteResult Writer::send(const WriteRequest& request) {
  if (!lease_.is_held()) {
    return {.message = "this copy does not hold the Lease"};
  }
  if (given_up_) {
    return *given_up_;
  }
  try {
    WriteResult result = exchange(kubernetes_, request, "");
    if (result.retry_after_s > 0 && !request.path.ends_with("/eviction")) {
      given_up_ = {.message = result.message};
    }
    return result;
  } catch (const std::runtime_error& error) {
    return given_up_.emplace(WriteResult{.message = error.what()});
  }
}

// Every entry is in the log too, so only the first few become Events, and failures are ignored.
void Writer::publish(const std::vector<JournalEntry>& entries, const Subject& self) {
  constexpr std::size_t most_a_step = 20;
  for (const JournalEntry& entry :
       std::span(entries).first(std::min(entries.size(), most_a_step))) {
    send(WriteRequest::event(entry, self.name));
  }
}

}  // namespace edgewise
