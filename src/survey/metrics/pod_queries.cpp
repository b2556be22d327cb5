#include "survey/metrics/pod_queries.h"

#include <fmt/format.h>

#include "model/names.h"

namespace edgewise {
namespace {

// A pod is named WORKLOAD-HASH-, cut to this length, and five random characters.
constexpr std::size_t longest_stem = 58;
constexpr std::size_t longest_hash = 10;

// Without the container's filter, the pod's own series counts again.
std::string container_cpu_rates(std::string_view kubernetes_namespace, std::string_view workload,
                                std::string_view container) {
  return fmt::format(
      R"(rate(container_cpu_usage_seconds_total{{namespace="{}",pod=~"{}",{}}}[2m]))",
      kubernetes_namespace, pod_name_pattern(workload),
      container.empty() ? R"(container!="",container!="POD")"
                        : fmt::format(R"(container="{}")", container));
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
  return fmt::format("sum(max by (pod, container) ({}))",
                     container_cpu_rates(kubernetes_namespace, workload, container));
}

std::string cpu_by_pod_query(std::string_view kubernetes_namespace, std::string_view workload) {
  return fmt::format("sum by (pod) (max by (pod, container) ({}))",
                     container_cpu_rates(kubernetes_namespace, workload, ""));
}

std::string pods_query(std::string_view kubernetes_namespace, std::string_view workload) {
  return fmt::format("count(count by (pod) ({}))",
                     container_cpu_rates(kubernetes_namespace, workload, ""));
}

}  // namespace edgewise
