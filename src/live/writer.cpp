#include "live/writer.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "cluster/prometheus.h"
#include "formats/text_table.h"
#include "formats/timestamps.h"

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
      {"Deployment", "apps/v1"},
      {"HorizontalPodAutoscaler", "autoscaling/v2"},
      {"Lease", "coordination.k8s.io/v1"}};
  return versions.at(kind);
}

}  // namespace

Writer::Result Writer::send(const char* method, const std::string& path, const char* type,
                            const Json& body) {
  if (!lease_.is_held()) {
    return {.message = "this copy does not hold the Lease"};
  }
  if (given_up_) {
    return *given_up_;
  }
  try {
    const HttpResponse response =
        kubernetes_.send({.method = method,
                          .url = path + "?fieldManager=edgewise&fieldValidation=Strict",
                          .headers = {fmt::format("Content-Type: application/{}", type)},
                          .body = compact_text(body)});
    Result result{.status = response.status};
    result.message = result.ok() ? "" : message_in(response);
    if (response.retry_after_s > 0 && !path.ends_with("/eviction")) {
      given_up_ = {.message = result.message};
    }
    return result;
  } catch (const std::runtime_error& error) {
    return given_up_.emplace(Result{.message = error.what()});
  }
}

Writer::Result Writer::merge(const std::string& path, const Json& patch) {
  return send("PATCH", path, "merge-patch+json", patch);
}

Writer::Result Writer::patch(const std::string& path, const Json& steps) {
  return send("PATCH", path, "json-patch+json", steps);
}

Writer::Result Writer::create(const std::string& collection, const Json& object) {
  return send("POST", collection, "json", object);
}

// The log has them all, so a flood is cut short and a failure is let pass.
void Writer::publish(const std::vector<JournalEntry>& entries, const Subject& self) {
  constexpr std::size_t most_a_step = 20;
  const std::string now = format_timestamp(std::floor(time_now()));
  for (const JournalEntry& entry :
       std::span(entries).first(std::min(entries.size(), most_a_step))) {
    const Subject& subject = entry.subject;
    const std::string home =
        subject.kubernetes_namespace.empty() ? "default" : subject.kubernetes_namespace;
    create(fmt::format("/api/v1/namespaces/{}/events", home),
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
            {"source", {{"component", self.name}}},
            {"firstTimestamp", now},
            {"lastTimestamp", now},
            {"count", 1}});
  }
}

}  // namespace edgewise
