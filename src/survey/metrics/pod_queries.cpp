#include "survey/metrics/pod_queries.h"

#include <fmt/format.h>

#include "model/names.h"

namespace edgewise {
namespace {

// A pod is named WORKLOAD-HASH-, cut to this length, and five random characters.
constexpr std::size_t longest_stem = 58;
constexpr std::size_t longest_hash = 10;

// Without the container's filter, the pod's own series counts again.
std::string container_series(std::string_view metric, std::string_view kubernetes_namespace,
                             std::string_view pod_pattern, std::string_view container = "") {
  return fmt::format(R"({}{{namespace="{}",pod=~"{}",{}}})", metric, kubernetes_namespace,
                     pod_pattern,
                     container.empty() ? R"(container!="",container!="POD")"
                                       : fmt::format(R"(container="{}")", container));
}

std::string container_cpu(std::string_view kubernetes_namespace, std::string_view pod_pattern,
                          std::string_view container = "") {
  return container_series("container_cpu_usage_seconds_total", kubernetes_namespace, pod_pattern,
                          container);
}

std::string cores_of_series(const std::string& series) {
  return fmt::format("sum(max by (pod, container) (rate({}[2m])))", series);
}

std::string pods_of_series(const std::string& series) {
  return fmt::format("count(count by (pod) (rate({}[2m])))", series);
}

// A Job is named after the minute for which it is due, and an indexed one's pods have their index.
// A long name loses its end, and with it the last dash.
std::string cron_pod_pattern(std::string_view cron_job) {
  return name_pattern(cron_job) + "-[0-9]+(-[0-9]+)?-?[^-]{5}";
}

}  // namespace

// The hash has no vowel, which keeps the pods of a DaemonSet such as WORKLOAD-agent out.
std::string pod_name_pattern(std::string_view workload) {
  const std::string stem = std::string(workload) + '-';
  if (stem.size() >= longest_stem) {
    return name_pattern(stem.substr(0, longest_stem)) + "[^-]{5}";
  }
  const std::size_t room = longest_stem - stem.size();
  return room > longest_hash
             ? name_pattern(stem) + "[^-aeiou]+-[^-]{5}"
             : fmt::format("{}([^-aeiou]+-|[^-aeiou]{{{}}})[^-]{{5}}", name_pattern(stem), room);
}

bool have_like_pod_names(std::string_view workload, std::string_view other) {
  const auto stem_of = [](std::string_view name) {
    return fmt::format("{}-", name).substr(0, longest_stem);
  };
  return workload != other && stem_of(workload) == stem_of(other);
}

std::string cpu_query(std::string_view kubernetes_namespace, std::string_view workload,
                      std::string_view container) {
  return cores_of_series(
      container_cpu(kubernetes_namespace, pod_name_pattern(workload), container));
}

std::string cpu_by_pod_query(std::string_view kubernetes_namespace, std::string_view workload) {
  return fmt::format("sum by (pod) (max by (pod, container) (rate({}[2m])))",
                     cpu_counters(kubernetes_namespace, workload));
}

std::string pods_query(std::string_view kubernetes_namespace, std::string_view workload) {
  return pods_of_series(cpu_counters(kubernetes_namespace, workload));
}

std::string cpu_counters(std::string_view kubernetes_namespace, std::string_view workload) {
  return container_cpu(kubernetes_namespace, pod_name_pattern(workload));
}

// A container that has restarted has several series for a while.
std::string peak_memory_query(std::string_view kubernetes_namespace, std::string_view workload) {
  return fmt::format("max(sum by (pod) (max by (pod, container) (max_over_time({}[2m]))))",
                     container_series("container_memory_working_set_bytes", kubernetes_namespace,
                                      pod_name_pattern(workload)));
}

std::string cron_cpu_query(std::string_view kubernetes_namespace, std::string_view cron_job) {
  return cores_of_series(container_cpu(kubernetes_namespace, cron_pod_pattern(cron_job)));
}

std::string cron_pods_query(std::string_view kubernetes_namespace, std::string_view cron_job) {
  return pods_of_series(container_cpu(kubernetes_namespace, cron_pod_pattern(cron_job)));
}

std::string containers_query(std::string_view kubernetes_namespace) {
  return fmt::format(R"(count(container_cpu_usage_seconds_total{{namespace="{}"}}))",
                     kubernetes_namespace);
}

std::string replicas_query(std::string_view kubernetes_namespace, std::string_view deployment) {
  return fmt::format(R"(max(kube_deployment_spec_replicas{{namespace="{}",deployment="{}"}}))",
                     kubernetes_namespace, deployment);
}

std::string active_pods_query(std::string_view kubernetes_namespace, std::string_view cron_job) {
  return fmt::format(
      R"(sum(max by (job_name) (kube_job_status_active{{namespace="{}",job_name=~"{}-[0-9]+"}})))",
      kubernetes_namespace, name_pattern(cron_job));
}

}  // namespace edgewise
