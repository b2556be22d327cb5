#include "live/apply/step_runner.h"

#include <fmt/format.h>

#include <thread>

#include "io/json_text.h"
#include "io/text_table.h"
#include "outputs/plan/planned_changes.h"

namespace edgewise {
namespace {

constexpr const char* changed_meanwhile = "someone else has changed it meanwhile";

// By the rule of `kubectl rollout status`.
struct RolloutState {
  explicit RolloutState(const Json& deployment)
      : is_seen(part_of(deployment, {"status", "observedGeneration"}) >=
                part_of(deployment, {"metadata", "generation"})),
        wanted(deployment.at("spec").value("replicas", 1)),
        all(count(deployment, "replicas")),
        updated(count(deployment, "updatedReplicas")),
        available(count(deployment, "availableReplicas")) {}

  static int count(const Json& deployment, const char* key) {
    const Json& value = part_of(deployment, {"status", key});
    return value.is_number() ? value.get<int>() : 0;
  }
  int new_and_ready() const { return is_seen ? std::max(0, available - (all - updated)) : 0; }
  bool is_done() const {
    return is_seen && updated >= wanted && all == updated && available >= updated;
  }

  bool is_seen;
  int wanted;
  int all;
  int updated;
  int available;
};

std::string why_pods_are_refused(const Json& deployment) {
  for (const Json& condition : part_of(deployment, {"status", "conditions"})) {
    if (part_of(condition, "type") == "ReplicaFailure" && part_of(condition, "status") == "True") {
      return "; " + on_one_line(text_of(condition, {"message"}));
    }
  }
  return "";
}

}  // namespace

std::optional<WriteRequest> request_for(const Step& step, const Changeable& now) {
  const Changeable& object = step.object;
  if (step.action == Step::Action::add) {
    return WriteRequest::create(collection_path(object.kind, object.kubernetes_namespace),
                                hpa_object(object.kubernetes_namespace, object.name,
                                           step.deployment, step.record.written, step.record));
  }
  if (step.action == Step::Action::remove) {
    return WriteRequest::remove(object.path(), object.uid);
  }
  Json steps = now.patch_to(step.changes.written, step.record,
                            step.keeps_run_record ? now.by_run : ChangeRecord());
  return steps.empty() ? std::nullopt
                       : std::optional(WriteRequest::patch(object.path(), std::move(steps)));
}

// An HPA's resourceVersion also changes with its status, so a conflict is retried.
std::optional<std::string> StepRunner::remove(const Changeable& hpa) {
  constexpr int most_tries = 5;
  const std::string listing =
      fmt::format("{}?fieldSelector=metadata.name%3D{}",
                  collection_path(hpa.kind, hpa.kubernetes_namespace), hpa.name);
  for (int tries = 1;; ++tries) {
    const Json found = part_of(parse_json(kubernetes_->get(listing)), "items");
    if (found.empty()) {
      return std::nullopt;
    }
    const Changeable now = changeable_from(found.front(), hpa_kind);
    if (now.uid != hpa.uid || !now.is_added_and_unedited()) {
      return changed_meanwhile;
    }
    const WriteResult result =
        writer_->send_alone(WriteRequest::remove(now.path(), now.uid, now.resource_version));
    if (result.status != 409 || tries == most_tries) {
      return result.ok_or_gone() ? std::nullopt : result.failure();
    }
  }
}

// An earlier rollout may have taken long, so the object is read again.
std::optional<std::string> StepRunner::write(const Step& step) {
  if (step.action == Step::Action::remove) {
    return remove(step.object);
  }
  Changeable now = step.object;
  if (step.action == Step::Action::patch) {
    now =
        changeable_from(parse_json(kubernetes_->get(step.object.path())), step.object.kind.c_str());
    Fields expected = step.changes.original;
    expected.erase("replicas");  // an HPA that has just been removed may have moved it
    if (now.uid != step.object.uid || !now.fault.empty() ||
        !record_between(now.fields, expected).is_empty()) {
      return changed_meanwhile;
    }
  }
  const auto request = request_for(step, now);
  return request ? writer_->send_alone(*request).failure() : std::nullopt;
}

std::optional<std::string> StepRunner::await_rollout(const Changeable& deployment) {
  using Clock = std::chrono::steady_clock;
  int most_ready = -1;
  Clock::time_point last_progress = Clock::now();
  while (true) {
    const Json object = parse_json(kubernetes_->get(deployment.path()));
    const RolloutState state(object);
    if (state.is_done()) {
      progress_(fmt::format("  {} is rolled out", deployment.full_name()));
      return std::nullopt;
    }
    if (part_of(object, {"spec", "paused"}) == true) {
      return "its rollouts are paused, so its pods are as they were; resume them";
    }
    if (state.new_and_ready() > most_ready) {
      most_ready = state.new_and_ready();
      last_progress = Clock::now();
      progress_(fmt::format("  {}: {} of {} new pods are ready", deployment.full_name(), most_ready,
                            state.wanted));
    }
    const Seconds timeout_s = timeout_s_.value_or(
        std::min(day_s, object.at("spec").value("progressDeadlineSeconds", 10 * minute_s)));
    if (Clock::now() - last_progress > std::chrono::duration<double>(timeout_s)) {
      return fmt::format("it did not become ready: {} of {} new pods are, and no more for {}{}",
                         state.new_and_ready(), state.wanted, format_duration(timeout_s),
                         why_pods_are_refused(object));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }
}

std::optional<std::string> StepRunner::carry_out(const Step& step) try {
  if (auto failure = write(step)) {
    return failure;
  }
  return step.awaits_rollout ? await_rollout(step.object) : std::nullopt;
} catch (const std::runtime_error& error) {
  return error.what();
}

}  // namespace edgewise
