#include "live/apply/released_manifests.h"

#include <fmt/format.h>

namespace edgewise {
namespace {

// A class and its quota are named edgewise.NAMESPACE.DEPLOYMENT.
constexpr std::string_view class_prefix = "edgewise.";
constexpr const char* selecting_label = "edgewise-deployment";

// Empty if it is no such name.
std::string deployment_of_class(const std::string& name) {
  std::string deployment = name.starts_with(class_prefix) ? name.substr(class_prefix.size()) : "";
  const std::size_t dot = deployment.find('.');
  return dot == std::string::npos ? "" : deployment.replace(dot, 1, "/");
}

class ReleasedManifests {
 public:
  ReleasedManifests(Kubernetes& kubernetes, Writer& writer, const ClusterCopy& cluster,
                    Restoration& restoration)
      : kubernetes_(&kubernetes),
        writer_(&writer),
        cluster_(&cluster),
        restoration_(&restoration) {}

  void remove() {
    report_patched_templates();
    remove_quotas();
    remove_classes();
    for (const std::string& deployment : touched_) {
      const auto workload = cluster_->snapshot.workloads.find(deployment);
      if (workload != cluster_->snapshot.workloads.end() && workload->second.hpa() != nullptr) {
        leave(workload->second.hpa()->changeable.title(),
              "an earlier release's manifests wrote or added it, and stored no original; apply "
              "your own again, or delete it if you had none");
      }
    }
    for (const ClusterBudget& budget : cluster_->budgets) {
      if (part_of(budget.spec, {"selector", "matchLabels"}).contains(selecting_label)) {
        leave(fmt::format("PodDisruptionBudget {}/{}", budget.kubernetes_namespace, budget.name),
              "an earlier release's manifests added it; delete it unless you want it");
      }
    }
  }

 private:
  void leave(const std::string& title, std::string_view why) {
    restoration_->left.push_back(fmt::format("{}: {}", title, why));
  }

  // Nothing if it may not be read.
  std::optional<Json> list(const std::string& path) {
    auto [items, is_forbidden] = kubernetes_->list_if_allowed(path);
    if (is_forbidden) {
      restoration_->warnings.push_back(fmt::format(
          "{} may not be listed, so what an earlier release left there is not seen", path));
      return std::nullopt;
    }
    return std::optional<Json>(std::in_place, std::move(items));
  }

  void delete_object(const std::string& title, const std::string& path, const Json& object) {
    const WriteResult result =
        writer_->send_alone(WriteRequest::remove(path, text_of(object, {"metadata", "uid"})));
    if (result.ok_or_gone()) {
      restoration_->restored.push_back(title + ", by deleting it");
    } else {
      leave(title, result.message);
    }
  }

  void report_patched_templates() {
    for (const auto& [name, deployment] : cluster_->deployment_objects) {
      const Json& pod = part_of(deployment, {"spec", "template"});
      if (deployment_of_class(text_of(pod, {"spec", "priorityClassName"})) == name ||
          !label_of(pod, selecting_label).empty()) {
        touched_.insert(name);
        leave("Deployment " + name,
              "an earlier release's patch-pods.sh set its priority class, and perhaps its CPU "
              "request, affinity and spread, and stored no originals; apply your own manifest "
              "again, and remove priorityClassName if that has none");
      }
    }
  }

  void remove_quotas() {
    for (const Json& quota : list("/api/v1/resourcequotas").value_or(Json())) {
      const std::string deployment = deployment_of_class(name_of(quota));
      if (!deployment.empty() && !annotation_of(quota, "edgewise/most-pods").empty()) {
        touched_.insert(deployment);
        delete_object("ResourceQuota " + full_name_of(quota),
                      fmt::format("/api/v1/namespaces/{}/resourcequotas/{}", namespace_of(quota),
                                  name_of(quota)),
                      quota);
      }
    }
  }

  // Without its class, a template's new pods would be refused. A ReplicaSet with no pods is only
  // history. Nothing if a kind may not be read.
  std::optional<std::map<std::string, std::string>> users_of_classes() {
    std::map<std::string, std::string> users;
    for (const auto& [kind, path] : {std::pair{"Deployment", "/apis/apps/v1/deployments"},
                                     {"StatefulSet", "/apis/apps/v1/statefulsets"},
                                     {"DaemonSet", "/apis/apps/v1/daemonsets"},
                                     {"ReplicaSet", "/apis/apps/v1/replicasets"},
                                     {"CronJob", "/apis/batch/v1/cronjobs"},
                                     {"Job", "/apis/batch/v1/jobs"},
                                     {"Rollout", "/apis/argoproj.io/v1alpha1/rollouts"}}) {
      const std::optional<Json> objects = list(path);
      if (!objects) {
        return std::nullopt;
      }
      for (const Json& object : *objects) {
        const Json& spec = part_of(object, "spec");
        const Json& owner =
            spec.contains("jobTemplate") ? part_of(spec, {"jobTemplate", "spec"}) : spec;
        if (kind != std::string_view("ReplicaSet") || part_of(spec, "replicas") != 0) {
          users.try_emplace(text_of(owner, {"template", "spec", "priorityClassName"}),
                            fmt::format("{} {}", kind, full_name_of(object)));
        }
      }
    }
    return users;
  }

  void remove_classes() {
    const std::string path = "/apis/scheduling.k8s.io/v1/priorityclasses";
    std::vector<Json> classes;
    for (const Json& object : list(path).value_or(Json())) {
      if (!deployment_of_class(name_of(object)).empty() &&
          part_of(object, "preemptionPolicy") == "Never") {
        classes.push_back(object);
      }
    }
    const auto users = classes.empty() ? std::nullopt : users_of_classes();
    for (const Json& object : classes) {
      const std::string name = name_of(object);
      touched_.insert(deployment_of_class(name));
      if (!users) {
        leave("PriorityClass " + name, "it cannot be told whether a template names it");
      } else if (users->contains(name)) {
        leave("PriorityClass " + name,
              fmt::format("the template of {} still names it; run this again once none does",
                          users->at(name)));
      } else {
        delete_object("PriorityClass " + name, fmt::format("{}/{}", path, name), object);
      }
    }
  }

  Kubernetes* kubernetes_;
  Writer* writer_;
  const ClusterCopy* cluster_;
  Restoration* restoration_;
  std::set<std::string> touched_;  // Deployments, as NAMESPACE/NAME
};

}  // namespace

void remove_released_manifests(Kubernetes& kubernetes, Writer& writer, const ClusterCopy& cluster,
                               Restoration& restoration) {
  ReleasedManifests(kubernetes, writer, cluster, restoration).remove();
}

}  // namespace edgewise
