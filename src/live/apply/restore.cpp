#include "live/apply/restore.h"

#include <fmt/format.h>

#include <thread>

#include "cluster/kubernetes/wake_test_record.h"
#include "cluster/prometheus/client.h"
#include "io/json_text.h"
#include "live/act/power_annotation.h"
#include "live/act/power_hooks.h"
#include "live/apply/leftover_metadata.h"
#include "live/apply/released_manifests.h"
#include "live/apply/rollout_checks.h"
#include "live/apply/stop_controller.h"
#include "live/runtime/state_store.h"
#include "live/runtime/status_store.h"

namespace edgewise {
namespace {

// Gives why the server could not be started, or nothing. While a server is still shutting down, the
// hook reports that it is on, so the hook is called until that ends.
std::optional<std::string> start_by_hook(const ClusterNode& node, const PowerMark& mark,
                                         const LiveOptions& options, const ProgressLine& progress) {
  const auto is_shutting_down = [&](const HookObservation& hook) {
    return hook.result == HookObservation::Result::was_on && mark.is_down() &&
           time_now() - mark.stopped_at < options.shutdown_timeout_s;
  };
  HookObservation hook = call_power_hook(options, Hook::start, node.name);
  if (is_shutting_down(hook)) {
    progress(fmt::format("Waiting for {} to finish shutting down", node.name));
  }
  while (is_shutting_down(hook)) {
    std::this_thread::sleep_for(std::chrono::seconds(5));
    hook = call_power_hook(options, Hook::start, node.name);
  }
  return hook.result == HookObservation::Result::failed ? std::optional(hook.failure)
                                                        : std::nullopt;
}

std::optional<std::string> start_node(const ClusterNode& node, const LiveOptions& options,
                                      const ProgressLine& progress) {
  const auto mark = power_mark_of(node);
  if (!mark) {
    return fmt::format("its annotation {} cannot be read", power_annotation);
  }
  if (node.is_paused) {
    return "it is paused";
  }
  const bool was_stopped = mark->is_switched() || mark->stage == PowerMark::Stage::still_on;
  const bool may_be_off = mark->is_down() || (was_stopped && !node.is_ready);
  if (may_be_off && options.power_hook.empty() && !node.is_ready) {
    return "it is off; give --power-hook, or switch it on and run this again";
  }
  if (may_be_off && !options.power_hook.empty()) {
    return start_by_hook(node, *mark, options, progress);
  }
  return std::nullopt;
}

bool has_low_requests_from_git(const ClusterWorkload& workload) {
  return workload.deployment->changeable.by_apply.is_in_git;
}

// Changes that came with the manifests can only be undone in Git, so they stay. While Git keeps the
// requests low, the HPA's target that suits them stays too.
Overlay overlay_from_git(const ClusterWorkload& workload) {
  Overlay overlay = present_overlay(workload);
  if (has_low_requests_from_git(workload)) {
    return overlay;
  }
  return workload.scaler().by_apply.is_in_git
             ? Overlay{.hpa = overlay.hpa, .added_hpa = overlay.added_hpa}
             : Overlay();
}

bool has_a_request_to_raise(const ClusterCopy& cluster) {
  return std::ranges::any_of(cluster.snapshot.workloads, [](const auto& entry) {
    const ClusterWorkload& workload = entry.second;
    return workload.is_understood() &&
           std::ranges::any_of(steps_to(overlay_from_git(workload), workload, Pass::restore),
                               &Step::raises_a_request);
  });
}

bool is_last_for_its_object(const Step& step, const std::vector<Step>& steps) {
  return std::none_of(&step + 1, steps.data() + steps.size(),
                      [&](const Step& later) { return later.object.kind == step.object.kind; });
}

class Restorer {
 public:
  Restorer(const ClusterAccess& access, const LiveOptions& options, const RestoreOptions& scope,
           const ProgressLine& progress)
      : kubernetes_(access), options_(&options), scope_(&scope), progress_(&progress) {
    // A fault in the credentials shows here, and not as a wait for the Lease.
    kubernetes_.get("/api/v1/nodes?limit=1");
    if (const auto refusal = writer_.emplace(access, options).lease().wait_to_acquire()) {
      throw std::runtime_error(*refusal);
    }
  }

  Restoration restore() && {
    const ClusterCopy cluster(kubernetes_);
    restore_nodes(cluster);
    await_servers();
    if (scope_->is_for_servers_only) {
      end_extra_pods(cluster);
    } else {
      restore_workloads(cluster);
    }
    if (!scope_->controller_to_stop.empty() && restoration_.left.empty()) {
      report("the controller, by stopping it",
             stop_controller(kubernetes_, *writer_, options_->lease_namespace,
                             scope_->controller_to_stop));
    }
    // A controller that has lent the Lease goes on from its state.
    const bool is_to_go_on = !scope_->controller_to_stop.empty() && !restoration_.left.empty();
    if (!scope_->is_for_servers_only && !is_to_go_on) {
      forget_controller();
    }
    return std::move(restoration_);
  }

 private:
  void restore_workloads(const ClusterCopy& cluster) {
    StepRunner runner(kubernetes_, *writer_, options_->rollout_timeout_s, *progress_);
    for (const auto& [name, workload] : cluster.snapshot.workloads) {
      if (workload.deployment) {
        restore_workload(workload, cluster.deployment_objects.at(name), runner);
      }
    }
    for (const ClusterHpa& hpa : cluster.hpas) {
      const auto target = cluster.snapshot.workloads.find(hpa.target);
      if (target == cluster.snapshot.workloads.end() || target->second.deployment == nullptr ||
          target->second.hpa() != &hpa) {
        restore_lone_hpa(hpa, runner);
      }
    }
    end_extra_pods(cluster);
    remove_leftover_metadata(kubernetes_, *writer_, restoration_.warnings);
    remove_released_manifests(kubernetes_, *writer_, cluster, restoration_);
  }

  void forget_controller() {
    if (const WriteResult result = delete_state(*writer_, options_->lease_namespace);
        !result.ok_or_gone()) {
      restoration_.warnings.push_back("the controller's saved state stays: " + result.message);
    }
    if (const WriteResult result = delete_status(*writer_, options_->lease_namespace);
        !result.ok_or_gone()) {
      restoration_.warnings.push_back("the controller's last status stays: " + result.message);
    }
    writer_->lease().delete_when_done();
  }

  void report(const std::string& what, const std::optional<std::string>& fault) {
    (fault ? restoration_.left : restoration_.restored)
        .push_back(fault ? what + ": " + *fault : what);
    writer_->begin_step();
  }

  // While edgewise stays in the cluster, so does what its wake tests have shown.
  PowerMark mark_to_leave(const ClusterNode& node) const {
    const WakeTest wake = power_mark_of(node).value_or(PowerMark()).wake;
    const bool is_kept = scope_->is_for_servers_only && wake.result != WakeTest::Result::under_way;
    return {.wake = is_kept ? wake : WakeTest()};
  }

  // Removes the node's mark and cordon, and tells whether it did. If larger pods are waiting for a
  // node that is not Ready yet, its mark stays, so that a second `restore` waits for it too.
  bool uncordon(const std::string& name, bool must_be_ready) {
    const ClusterNode node = node_from(parse_json(kubernetes_.get("/api/v1/nodes/" + name)));
    if (node.is_ready || !must_be_ready) {
      report("Node " + name, write_power_mark(*writer_, node, mark_to_leave(node)).failure());
      return true;
    }
    return false;
  }

  void restore_nodes(const ClusterCopy& cluster) {
    // Once the controller is gone, nothing would notice a server that did not come back.
    const bool must_be_ready = scope_->is_for_servers_only || !scope_->controller_to_stop.empty() ||
                               has_a_request_to_raise(cluster);
    for (const ClusterNode& node : cluster.nodes) {
      if (node.power_mark.empty()) {
        if (!node.wake_test.empty() && !is_vouched_for(node) && !scope_->is_for_servers_only) {
          uncordon(node.name, false);
        }
        continue;
      }
      if (const auto fault = start_node(node, *options_, *progress_)) {
        report("Node " + node.name, fault);
        if (node.is_cordoned_by_edgewise) {
          off_.push_back(node.name);
        }
      } else if (!uncordon(node.name, must_be_ready && node.is_cordoned_by_edgewise)) {
        starting_.push_back(node.name);
      }
      if (const auto mark = power_mark_of(node);
          mark && mark->is_down() && node.is_ready &&
          cluster.snapshot.time - mark->since < options_->shutdown_timeout_s) {
        restoration_.warnings.push_back(fmt::format(
            "{} was told to stop moments ago and is still Ready; check that it stays on",
            node.name));
      }
    }
  }

  // Larger pods need the room that they had before.
  void await_servers() {
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::duration<double>(options_->boot_timeout_s);
    if (!starting_.empty()) {
      (*progress_)(fmt::format("Waiting for {} to be Ready", fmt::join(starting_, ", ")));
    }
    while (!starting_.empty() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::seconds(1));
      std::erase_if(starting_, [&](const std::string& node) { return uncordon(node, true); });
    }
    for (const std::string& node : starting_) {
      report("Node " + node, "it was started and is not Ready; run this again once it is");
      off_.push_back(node);
    }
  }

  // Reports what cannot be restored in the object, and tells whether the rest may be.
  bool report_what_stays(const Changeable& object) {
    if (!object.fault.empty()) {
      if (!object.records.empty()) {
        report(object.title(), "it " + object.fault);
      }
      return false;
    }
    if (object.by_apply.is_in_git) {
      report(
          object.title(),
          "its changes came with the plan's manifests; take that component out of your repository");
    }
    std::set<std::string> fields;
    std::ranges::copy(object.by_run.changed_since(object.fields),
                      std::inserter(fields, fields.end()));
    std::ranges::copy(object.edits_since_apply(), std::inserter(fields, fields.end()));
    if (!fields.empty()) {
      restoration_.kept.push_back(
          fmt::format("{}: {}{}", object.title(), fmt::join(fields, ", "),
                      object.by_apply.is_added ? ", and so the whole HPA" : ""));
    }
    return true;
  }

  // An HPA's percentage target is right only once its pods have their requests back, so no step
  // runs after one has failed.
  void run_steps(const std::vector<Step>& steps, StepRunner& runner) {
    std::string failed;
    for (const Step& step : steps) {
      const std::string title = step.object.title();
      if (!failed.empty()) {
        report(title, "it waits for " + failed);
        continue;
      }
      if (step.awaits_rollout) {
        (*progress_)("Restoring " + title);
      }
      if (const auto fault = runner.carry_out(step)) {
        report(title, *fault + "; once that is mended, run this again");
        failed = title;
      } else if (!step.keeps_run_record && is_last_for_its_object(step, steps)) {
        report(title + (step.action == Step::Action::remove ? ", by deleting it" : ""),
               std::nullopt);
      }
    }
  }

  // Others may have taken the quota that `run` freed.
  void warn_if_pods_are_refused(const std::vector<Step>& steps, const Json& deployment) {
    const bool adds_pods = std::ranges::any_of(steps, [](const Step& step) {
      return std::ranges::any_of(std::array{"replicas", "minReplicas"}, [&](const char* field) {
        return part_of(step.changes.written, field) > part_of(step.changes.original, field);
      });
    });
    if (!adds_pods) {
      return;
    }
    if (const WriteResult result = dry_run_pod(kubernetes_, deployment, {}); !result.ok()) {
      restoration_.warnings.push_back(
          fmt::format("Deployment {} gets more pods back, but a new one is refused: {}",
                      full_name_of(deployment), result.message));
    }
  }

  void restore_workload(const ClusterWorkload& workload, const Json& object, StepRunner& runner) {
    const bool may_touch_hpa =
        workload.hpa() == nullptr || report_what_stays(workload.hpa()->changeable);
    if (!report_what_stays(workload.deployment->changeable) || !may_touch_hpa) {
      if (!workload.deployment->changeable.records.empty() || !workload.scaler().records.empty()) {
        report(workload.deployment->changeable.title(),
               "it or its HPA cannot be understood, so both are left alone");
      }
      return;
    }
    if (has_owner_taken_count(workload)) {
      restoration_.kept.push_back(workload.deployment->changeable.title() + ": replicas");
    }
    if (const Changeable& scaler = workload.scaler(); has_low_requests_from_git(workload) &&
                                                      !scaler.by_apply.is_empty() &&
                                                      !scaler.by_apply.is_in_git) {
      report(scaler.title(),
             "its target stays while Git has its Deployment's requests low; run this again after "
             "that");
    }
    std::vector<Step> steps = steps_to(overlay_from_git(workload), workload, Pass::restore);
    if (std::ranges::any_of(steps, &Step::raises_a_request) && !off_.empty()) {
      report(workload.deployment->changeable.title(),
             fmt::format("its CPU requests stay low while {} is not on; run this again once it is",
                         fmt::join(off_, ", ")));
      steps = steps_to(present_overlay(workload), workload, Pass::restore);
    }
    if (!workload.deployment->changeable.edits_since_apply().empty() && workload.hpa() != nullptr &&
        workload.scaler().by_apply.written.contains("cpuMetric") &&
        !workload.scaler().by_apply.is_added) {
      restoration_.warnings.push_back(
          fmt::format("{} gets its own target back; check that it suits the CPU request that you "
                      "have set since",
                      workload.scaler().title()));
    }
    warn_if_pods_are_refused(steps, object);
    run_steps(steps, runner);
  }

  // Removes the extra pods of a drain that was cut short. An HPA that cannot scale down would keep
  // them for good.
  void end_extra_pods(const ClusterCopy& cluster) {
    for (const ClusterNode& node : cluster.nodes) {
      const PowerMark mark = power_mark_of(node).value_or(PowerMark());
      for (const auto& [name, surge] : mark.surges) {
        const auto found = cluster.snapshot.workloads.find(name);
        if (found == cluster.snapshot.workloads.end() || !found->second.is_understood() ||
            found->second.own_hpa() == nullptr) {
          continue;
        }
        const Changeable& deployment = found->second.deployment->changeable;
        const int count = found->second.deployment->replicas();
        if (count > surge.replicas && count <= surge.raised_to) {
          // The count alone is tested, as the records may have been put back by now.
          const Json steps = deployment.patch_with_count(surge.replicas);
          report("the extra pods of " + deployment.title(),
                 writer_->send(WriteRequest::patch(deployment.path(), steps)).failure());
        }
      }
    }
  }

  void restore_lone_hpa(const ClusterHpa& hpa, StepRunner& runner) {
    if (!report_what_stays(hpa.changeable) || hpa.changeable.by_apply.is_in_git) {
      return;
    }
    if (const auto step = step_to_restore(hpa)) {
      run_steps({*step}, runner);
    }
  }

  Kubernetes kubernetes_;
  const LiveOptions* options_;
  const RestoreOptions* scope_;
  const ProgressLine* progress_;
  std::optional<Writer> writer_;
  Restoration restoration_;
  std::vector<std::string> starting_;  // nodes that may not be Ready yet
  std::vector<std::string> off_;       // and those that will not be
};

}  // namespace

Restoration restore_cluster(const ClusterAccess& access, const LiveOptions& options,
                            const RestoreOptions& scope, const ProgressLine& progress) {
  return Restorer(access, options, scope, progress).restore();
}

}  // namespace edgewise
