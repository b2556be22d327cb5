#pragma once

#include <string>
#include <string_view>

namespace edgewise {

// A regular expression for the names of a Deployment's or a Rollout's pods, past ones included.
std::string pod_name_pattern(std::string_view workload);
// Whether the pods of the two have names that cannot be told apart.
bool have_like_pod_names(std::string_view workload, std::string_view other);

// PromQL for cAdvisor's series of those pods. `container` may be empty.
std::string cpu_query(std::string_view kubernetes_namespace, std::string_view workload,
                      std::string_view container = "");
std::string cpu_by_pod_query(std::string_view kubernetes_namespace, std::string_view workload);
std::string pods_query(std::string_view kubernetes_namespace, std::string_view workload);
std::string cpu_counters(std::string_view kubernetes_namespace, std::string_view workload);
// The most bytes that one of them used in the last two minutes.
std::string peak_memory_query(std::string_view kubernetes_namespace, std::string_view workload);

// The same for the pods of a CronJob's Jobs.
std::string cron_cpu_query(std::string_view kubernetes_namespace, std::string_view cron_job);
std::string cron_pods_query(std::string_view kubernetes_namespace, std::string_view cron_job);

// It has a value whenever cAdvisor sees any pod there.
std::string containers_query(std::string_view kubernetes_namespace);

// PromQL for kube-state-metrics' counts of pods.
std::string replicas_query(std::string_view kubernetes_namespace, std::string_view deployment);
std::string active_pods_query(std::string_view kubernetes_namespace, std::string_view cron_job);

}  // namespace edgewise
