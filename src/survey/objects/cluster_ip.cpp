#include "survey/objects/cluster_ip.h"

#include <fmt/format.h>

#include <algorithm>

namespace edgewise {
namespace {

constexpr const char* service_upstream = "nginx.ingress.kubernetes.io/service-upstream";
constexpr const char* native_lb = "traefik.ingress.kubernetes.io/service.nativelb";

// By a mesh, by Knative, or by OpenFaaS, whose provider picks an endpoint for each call.
bool has_its_own_balancer(const SurveyedWorkload& workload) {
  const Json& labels = workload.new_pod.labels;
  return labels.contains("serving.knative.dev/revision") || labels.contains("faas_function") ||
         std::ranges::any_of(workload.containers, [](const ClusterContainer& container) {
           return container.name == "istio-proxy" || container.name == "linkerd-proxy";
         });
}

bool is_backend_of(const Json& ingress, const Json& service) {
  const auto names_it = [&](const Json& backend) {
    return text_of(backend, {"service", "name"}) == name_of(service);
  };
  bool is_named = names_it(part_of(ingress, {"spec", "defaultBackend"}));
  for (const Json& rule : part_of(ingress, {"spec", "rules"})) {
    for (const Json& path : part_of(rule, {"http", "paths"})) {
      is_named = is_named || names_it(part_of(path, "backend"));
    }
  }
  return is_named && namespace_of(ingress) == namespace_of(service);
}

// The entries that name the Service, in the list `backends` of each of the routes' `rules`.
Views<Json> references_to(const Json& service, const Json& routes, const char* rules,
                          const char* backends) {
  Views<Json> found;
  for (const Json& route : routes) {
    for (const Json& rule : part_of(route, {"spec", rules})) {
      for (const Json& backend : part_of(rule, backends)) {
        const std::string space = text_of(backend, {"namespace"});
        if (text_of(backend, {"name"}) == name_of(service) &&
            (space.empty() ? namespace_of(route) : space) == namespace_of(service)) {
          found.push_back(&backend);
        }
      }
    }
  }
  return found;
}

std::string why_through(const Json& service, const Inventory& inventory, std::string_view preset) {
  const auto may_come_by = [&](std::string_view gateway) {
    return preset.empty() || preset == gateway;
  };
  const Views<Json> by_traefik =
      references_to(service, inventory.ingress_routes, "routes", "services");
  bool has_gateway =
      !by_traefik.empty() ||
      !references_to(service, inventory.gateway_routes, "rules", "backendRefs").empty();
  for (const Json& ingress : inventory.ingresses) {
    if (!is_backend_of(ingress, service)) {
      continue;
    }
    has_gateway = true;
    if (may_come_by("ingress-nginx") && annotation_of(ingress, service_upstream) == "true") {
      return fmt::format("the Ingress {} has service-upstream", name_of(ingress));
    }
  }
  const auto is_native = [](const Json* entry) { return part_of(*entry, "nativeLB") == true; };
  if (may_come_by("traefik") &&
      (annotation_of(service, native_lb) == "true" || std::ranges::any_of(by_traefik, is_native))) {
    return fmt::format("Traefik has nativeLB for the Service {}", name_of(service));
  }
  if (preset.empty() && !has_gateway) {
    return fmt::format("no gateway or mesh leads to the Service {}", name_of(service));
  }
  return "";
}

}  // namespace

std::string why_balanced_by_connection(const Inventory& inventory, const SurveyedWorkload& workload,
                                       std::string_view preset) {
  if (has_its_own_balancer(workload)) {
    return "";
  }
  // A second Service with no gateway is often only there for metrics.
  std::string why;
  for (const Json& service : inventory.services) {
    if (namespace_of(service) != workload.kubernetes_namespace ||
        std::ranges::count(workload.services, name_of(service)) == 0 ||
        text_of(service, {"spec", "clusterIP"}) == "None") {
      continue;
    }
    const std::string own = why_through(service, inventory, preset);
    if (own.empty() && preset.empty()) {
      return "";
    }
    why = why.empty() ? own : why;
  }
  return why;
}

}  // namespace edgewise
