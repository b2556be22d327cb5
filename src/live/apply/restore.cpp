#include "live/apply/restore.h"

#include <fmt/format.h>

#include "io/json_text.h"
#include "live/act/power_annotation.h"
#include "live/apply/leftover_metadata.h"
#include "live/apply/released_manifests.h"
#include "live/apply/restore_servers.h"
#include "live/apply/rollout_checks.h"
#include "live/apply/stop_controller.h"
#include "live/runtime/state_store.h"
#include "live/runtime/status_store.h"

namespace edgewise {
namespace {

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
    ServerRestorer servers(kubernetes_, *writer_, *options_, *progress_, restoration_);
    // Larger pods need the room that they had before. And once the controller is gone, nothing
    // would notice a server that did not come back.
    const bool waits = scope_->is_for_servers_only || !scope_->controller_to_stop.empty() ||
                       has_a_request_to_raise(cluster);
    off_ = servers.bring_back(cluster.nodes, waits);
    if (scope_->is_for_servers_only) {
      end_extra_pods(cluster);
    } else {
      restore_workloads(cluster);
    }
    // A controller that goes on must still know which servers have failed.
    if (!scope_->is_for_servers_only && restoration_.left.empty()) {
      servers.forget_wake_tests();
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
    // A user who may not create pods learns nothing from this.
    if (const WriteResult result = dry_run_pod(kubernetes_, deployment, {});
        !result.ok() && result.message.find("cannot create resource") == std::string::npos) {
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
  std::vector<std::string> off_;  // the nodes that are not back
};

}  // namespace

Restoration restore_cluster(const ClusterAccess& access, const LiveOptions& options,
                            const RestoreOptions& scope, const ProgressLine& progress) {
  return Restorer(access, options, scope, progress).restore();
}

}  // namespace edgewise
