#include "survey/presets.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

namespace edgewise {
namespace {

// A dot is all that a Kubernetes name can hold of a regular expression's signs.
std::string as_pattern(std::string_view name) {
  return boost::replace_all_copy(std::string(name), ".", "[.]");
}

// A pod is named DEPLOYMENT-HASH-SUFFIX. The hash has no vowel, which keeps the pods of a DaemonSet
// such as DEPLOYMENT-agent out. Without the container's filter, the pod's own series counts again.
std::string container_cpu_rates(std::string_view kubernetes_namespace, std::string_view deployment,
                                std::string_view container) {
  return fmt::format(
      R"(rate(container_cpu_usage_seconds_total{{namespace="{}",pod=~"{}-[^-aeiou]+-[^-]{{5}}",{}}}[2m]))",
      kubernetes_namespace, as_pattern(deployment),
      container.empty() ? R"(container!="",container!="POD")"
                        : fmt::format(R"(container="{}")", container));
}

}  // namespace

const std::vector<Preset>& all_presets() {
  static const std::vector<Preset> presets = [] {
    constexpr Preset nginx{"ingress-nginx",
                           "nginx_ingress_controller_requests",
                           "nginx_ingress_controller_requests",
                           "status",
                           "nginx_ingress_controller_request_duration_seconds",
                           1,
                           R"(namespace=~"$namespace",service=~"$service")"};
    constexpr Preset traefik{"traefik",
                             "traefik_service_requests_total",
                             "traefik_service_requests_total",
                             "code",
                             "traefik_service_request_duration_seconds",
                             1,
                             R"(service=~"$namespace-$service-[^-]+@kubernetes.*")"};
    constexpr Preset istio{
        "istio",
        "istio_requests_total",
        "istio_requests_total",
        "response_code",
        "istio_request_duration_milliseconds",
        1e3,
        R"(reporter="destination",destination_workload_namespace=~"$namespace",destination_workload=~"$deployment")"};
    constexpr Preset openfaas{"openfaas",
                              "gateway_function_invocation_started",
                              "gateway_function_invocation_total",
                              "code",
                              "gateway_functions_seconds",
                              1,
                              R"(function_name=~"$deployment[.]$namespace")"};
    constexpr Preset knative{"knative",
                             "revision_request_count",
                             "revision_request_count",
                             "response_code",
                             "revision_request_latencies",
                             1e3,
                             R"(namespace_name=~"$namespace",revision_name=~"$revision")"};
    // The Prometheus Operator puts `exported_` before a label that the scraped target has too.
    Preset operated_nginx = nginx;
    operated_nginx.labels = R"(exported_namespace=~"$namespace",exported_service=~"$service")";
    Preset operated_traefik = traefik;
    operated_traefik.labels = R"(exported_service=~"$namespace-$service-[^-]+@kubernetes.*")";
    Preset answered_openfaas = openfaas;
    answered_openfaas.arrivals = openfaas.answers;
    // Those that count at the pod come first: an ingress misses calls from inside the cluster.
    return std::vector{istio, knative,        openfaas, answered_openfaas,
                       nginx, operated_nginx, traefik,  operated_traefik};
  }();
  return presets;
}

std::vector<std::string_view> preset_names() {
  std::vector<std::string_view> names;
  for (const Preset& preset : all_presets()) {
    if (names.empty() || names.back() != preset.name) {
      names.push_back(preset.name);
    }
  }
  return names;
}

PresetQueries::PresetQueries(const Preset& preset, const ClusterDeployment& deployment)
    : preset_(&preset),
      labels_(preset.labels),
      applies_(!deployment.services.empty() || labels_.find("$service") == std::string::npos) {
  // Knative names a revision's Deployment REVISION-deployment.
  const std::string revision = boost::replace_last_copy(deployment.name, "-deployment", "");
  boost::replace_all(labels_, "$namespace", deployment.kubernetes_namespace);
  boost::replace_all(labels_, "$deployment", as_pattern(deployment.name));
  boost::replace_all(labels_, "$revision", as_pattern(revision));
  boost::replace_all(labels_, "$service", fmt::format("({})", fmt::join(deployment.services, "|")));
}

std::string PresetQueries::rate_of(std::string_view metric, std::string_view suffix,
                                   std::string_view more_labels, std::string_view window) const {
  return fmt::format("(rate({}{}{{{}{}}}[{}]))", metric, suffix, labels_, more_labels, window);
}

std::string PresetQueries::arrivals() const {
  return "sum" + rate_of(preset_->arrivals, "");
}

// An error counter that never fired has no series, and that is a true zero while others have one.
std::string PresetQueries::lost() const {
  return fmt::format(
      "sum{} or 0 * {}",
      rate_of(preset_->answers, "", fmt::format(R"(,{}=~"429|5..")", preset_->status_label)),
      arrivals());
}

std::string PresetQueries::late(const std::string& bucket) const {
  return fmt::format("sum{} - sum{}", rate_of(preset_->histogram, "_count"),
                     rate_of(preset_->histogram, "_bucket", fmt::format(R"(,le="{}")", bucket)));
}

std::string PresetQueries::latency(const std::string& window) const {
  const double units = preset_->histogram_units_a_second;
  return fmt::format("sum{} / sum{}{}", rate_of(preset_->histogram, "_sum", "", window),
                     rate_of(preset_->histogram, "_count", "", window),
                     units == 1 ? "" : fmt::format(" / {}", units));
}

std::string PresetQueries::buckets(const std::string& window) const {
  return "sum by (le) " + rate_of(preset_->histogram, "_bucket", "", window);
}

std::string query_for(std::string query, const ClusterDeployment& deployment) {
  boost::replace_all(query, "$namespace", deployment.kubernetes_namespace);
  boost::replace_all(query, "$deployment", deployment.name);
  boost::replace_all(query, "$service",
                     deployment.services.empty() ? deployment.name : deployment.services.front());
  return query;
}

std::string cpu_query(std::string_view kubernetes_namespace, std::string_view deployment,
                      std::string_view container) {
  return fmt::format("sum(max by (pod, container) ({}))",
                     container_cpu_rates(kubernetes_namespace, deployment, container));
}

std::string pods_query(std::string_view kubernetes_namespace, std::string_view deployment) {
  return fmt::format("count(count by (pod) ({}))",
                     container_cpu_rates(kubernetes_namespace, deployment, ""));
}

}  // namespace edgewise
