#include "formats/tenant_fields.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "formats/hpa_fields.h"
#include "formats/names.h"

namespace edgewise {
namespace {

void read_startup(const Field& field, Service& service) {
  const auto duration = [](const Field& value) { return value.read(parse_duration, "0s", "1d"); };
  if (field.present() && !field.is_map()) {
    service.startup_min_s = service.startup_max_s = duration(field).value_or(0);
    return;
  }
  field.allow_keys({"min", "max"});
  const auto least = field["min"].present() ? duration(field["min"]) : service.startup_min_s;
  const auto most = field["max"].present() ? duration(field["max"]) : service.startup_max_s;
  if (least && most && *least > *most) {
    field.reject(fmt::format("min ({}) is above max ({}); give both, in that order",
                             format_duration(*least), format_duration(*most)));
  }
  service.startup_min_s = least.value_or(0);
  service.startup_max_s = most.value_or(0);
}

Service read_service(const Field& field, std::vector<std::string>& assumed) {
  const std::vector<std::string_view> keys = {
      "cpu_per_request", "cv", "io_wait", "concurrency", "queue", "timeout", "startup", "balancer"};
  field.allow_keys(keys, {"idle_cpu", "startup_cpu"});
  for (const std::string_view key : keys) {
    if (!field[key].present()) {
      assumed.push_back(field[key].path());
    }
  }
  constexpr int longest_queue = 10'000'000;
  Service service;
  const Field cpu = field.required("cpu_per_request", "40ms");
  service.cpu_per_request_s = cpu.read(parse_duration, "1us", "1h").value_or(0);
  service.cv = field["cv"].read(parse_number, "0", "20").value_or(service.cv);
  service.io_wait_s = field["io_wait"].read(parse_duration, "0s", "1h").value_or(service.io_wait_s);
  service.concurrency =
      field["concurrency"].integer(1, longest_queue).value_or(service.concurrency);
  service.queue = field["queue"].integer(1, longest_queue).value_or(service.queue);
  service.timeout_s =
      field["timeout"].read(parse_duration, "1ms", "1y").value_or(service.timeout_s);
  read_startup(field["startup"], service);
  service.balancer = static_cast<Balancer>(field["balancer"].choice(balancer_names()).value_or(0));

  // Next to cpu_request, `40m` looks like millicores, but as a duration it is minutes.
  if (service.cpu_per_request_s >= minute_s && cpu.text()->ends_with('m')) {
    cpu.reject(
        fmt::format("this is a time, so it would be minutes; write {0}s, or {1}s if that is meant",
                    *cpu.text(), service.cpu_per_request_s));
  }
  return service;
}

PodSize read_pod_size(const Field& field) {
  field.allow_keys({"cpu_request", "cpu_limit", "memory"});
  const auto cpu = [](const Field& value) { return value.read(parse_cpu, "1m", "10000"); };
  PodSize pod{.cpu_request = cpu(field.required("cpu_request", "500m")).value_or(0),
              .memory = field.required("memory", "128Mi").read(parse_memory).value_or(0)};
  const auto limit = field["cpu_limit"].text();
  if (limit && limit != "none" && limit != "None") {
    pod.cpu_limit = cpu(field["cpu_limit"]);
  }
  if (pod.cpu_limit && *pod.cpu_limit < pod.cpu_request) {
    field["cpu_limit"].reject(
        fmt::format("below cpu_request; write at least {}, or none", format_cpu(pod.cpu_request)));
  }
  return pod;
}

Slo read_slo(const Field& field) {
  field.allow_keys({"latency", "within", "loss"}, {"window"});
  Slo slo;
  slo.latency_s = field.required("latency", "500ms").read(parse_duration, "1us", "1y").value_or(0);
  slo.within = field["within"].read(parse_share, "0%", "100%").value_or(slo.within);
  slo.loss = field["loss"].read(parse_percent, "0%", "100%").value_or(slo.loss);
  return slo;
}

void read_replica_bounds(const Field& field, Tenant& tenant) {
  field.allow_keys({"min", "max"});
  tenant.min_replicas = field["min"].integer(1, most_replicas).value_or(tenant.min_replicas);
  tenant.max_replicas = field["max"].integer(1, most_replicas).value_or(tenant.max_replicas);
  if (tenant.min_replicas > tenant.max_replicas) {
    field["min"].reject(
        fmt::format("above replicas.max ({}); lower it or raise that", tenant.max_replicas));
  }
}

void read_current(const Field& field, Tenant& tenant) {
  field.allow_keys({"hpa", "replicas"});
  if (field["hpa"].present() && field["replicas"].present()) {
    field["replicas"].reject("`hpa` is given too; keep one (with --set, replace all of `current`)");
  }
  tenant.current = read_current_hpa(field["hpa"]);
  if (const auto replicas = field["replicas"].integer(1, most_replicas)) {
    tenant.current = CurrentReplicas{*replicas};
    if (*replicas < tenant.min_replicas || *replicas > tenant.max_replicas) {
      field["replicas"].reject(fmt::format("outside the tenant's `replicas`, {} to {}; widen those",
                                           tenant.min_replicas, tenant.max_replicas));
    }
  }
}

void read_kubernetes_names(const Field& field, Tenant& tenant, std::vector<std::string>& warnings) {
  field.allow_keys({"namespace", "deployment"}, {"hpa", "container"});
  tenant.kubernetes_namespace =
      field["namespace"].read(parse_namespace).value_or(tenant.kubernetes_namespace);
  const Field deployment = field["deployment"];
  tenant.deployment = deployment.read(parse_deployment).value_or(kubernetes_spelling(tenant.name));
  if (deployment.present() || tenant.deployment == tenant.name) {
    return;
  }
  if (tenant.deployment.empty()) {
    deployment.reject("missing, and the tenant's name is no Kubernetes name; add it");
  }
  warnings.push_back(fmt::format("the Deployment of '{}' is taken to be '{}'; set {} if it is not",
                                 tenant.name, tenant.deployment, deployment.path()));
}

void reject_clashes(const Field& field, const Tenant& tenant, const std::vector<Tenant>& earlier) {
  for (const Tenant& other : earlier) {
    if (tenant.name.empty()) {
      return;
    }
    if (other.name == tenant.name) {
      field["name"].reject("two tenants have this name; give each its own");
      return;
    }
    if (other.deployment == tenant.deployment &&
        other.kubernetes_namespace == tenant.kubernetes_namespace) {
      field["kubernetes"]["deployment"].reject(
          fmt::format("'{}' has the same Deployment; give each tenant its own", other.name));
      return;
    }
  }
}

Json current_to_json(const Tenant& tenant) {
  if (const auto* fixed = std::get_if<CurrentReplicas>(&tenant.current)) {
    return {{"replicas", fixed->replicas}};
  }
  const auto& current = std::get<CurrentHpa>(tenant.current);
  Json hpa = {{"target", fmt::format("{}%", current.target_percent)}};
  if (current.behavior) {
    hpa["behavior"] = behavior_to_json(*current.behavior);
  }
  return {{"hpa", hpa}};
}

}  // namespace

void read_tenant(const Field& field, Scenario& scenario) {
  field.allow_keys(
      {"name", "priority", "demand", "service", "pod", "replicas", "slo", "current", "kubernetes"},
      {"servers", "spread", "min_available", "queries", "observed"});
  std::vector<Tenant>& tenants = scenario.site.tenants;
  Tenant tenant;
  tenant.name = field.required("name", "checkout").read(parse_name).value_or("");
  tenant.priority =
      field["priority"].integer(1, 1'000'000).value_or(static_cast<int>(tenants.size()) + 1);
  tenant.service =
      read_service(field.required("service", "{cpu_per_request: 40ms}"), scenario.assumed);
  tenant.pod =
      read_pod_size(field.required("pod", "{cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}"));
  tenant.slo = read_slo(field.required("slo", "{latency: 500ms}"));
  read_replica_bounds(field["replicas"], tenant);
  read_current(field["current"], tenant);
  read_kubernetes_names(field["kubernetes"], tenant, scenario.warnings);
  reject_clashes(field, tenant, tenants);
  if (tenant.service.concurrency > tenant.service.queue) {
    scenario.warnings.push_back(
        fmt::format("{} runs at most {} requests a pod, because service.queue counts running ones "
                    "too; raise it",
                    tenant.name, tenant.service.queue));
  }
  tenants.push_back(std::move(tenant));
}

Json tenant_to_json(const Tenant& tenant) {
  const Service& service = tenant.service;
  const PodSize& pod = tenant.pod;
  return {{"name", tenant.name},
          {"priority", tenant.priority},
          {"service",
           {{"cpu_per_request", fmt::format("{:.12g}ms", 1e3 * service.cpu_per_request_s)},
            {"cv", service.cv},
            {"io_wait", format_duration(service.io_wait_s)},
            {"concurrency", service.concurrency},
            {"queue", service.queue},
            {"timeout", format_duration(service.timeout_s)},
            {"startup",
             {{"min", format_duration(service.startup_min_s)},
              {"max", format_duration(service.startup_max_s)}}},
            {"balancer", balancer_names()[static_cast<int>(service.balancer)]}}},
          {"pod",
           {{"cpu_request", format_cpu(pod.cpu_request)},
            {"cpu_limit", pod.cpu_limit ? format_cpu(*pod.cpu_limit) : "none"},
            {"memory", format_memory(pod.memory)}}},
          {"replicas", {{"min", tenant.min_replicas}, {"max", tenant.max_replicas}}},
          {"slo",
           {{"latency", format_duration(tenant.slo.latency_s)},
            {"within", format_percent(tenant.slo.within)},
            {"loss", format_percent(tenant.slo.loss)}}},
          {"current", current_to_json(tenant)},
          {"kubernetes",
           {{"namespace", tenant.kubernetes_namespace}, {"deployment", tenant.deployment}}}};
}

}  // namespace edgewise
