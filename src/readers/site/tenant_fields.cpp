#include "readers/site/tenant_fields.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "model/names.h"
#include "policy/registry.h"
#include "readers/demand/demand_unit.h"
#include "readers/site/hpa_fields.h"
#include "readers/site/placement_fields.h"
#include "readers/site/resource_fields.h"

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
  std::vector<std::string_view> known = keys;
  known.insert(known.end(),
               {"io_cv", "idle_cpu", "startup_cpu", "shutdown", "connection_lifetime"});
  field.allow_keys(known);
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
  service.io_cv = field["io_cv"].read(parse_number, "0", "20").value_or(service.io_cv);
  service.concurrency =
      field["concurrency"].integer(1, longest_queue).value_or(service.concurrency);
  service.queue = field["queue"].integer(1, longest_queue).value_or(service.queue);
  service.timeout_s =
      field["timeout"].read(parse_duration, "1ms", "1y").value_or(service.timeout_s);
  read_startup(field["startup"], service);
  service.balancer = static_cast<Balancer>(field["balancer"].choice(balancer_names()).value_or(0));
  const Field lifetime = field["connection_lifetime"];
  service.connection_lifetime_s =
      lifetime.read(parse_duration, "1s", "1y").value_or(service.connection_lifetime_s);
  if (service.balancer == Balancer::connections && !lifetime.present()) {
    assumed.push_back(lifetime.path());
  }
  service.shutdown_s =
      field["shutdown"].read(parse_duration, "0s", "1d").value_or(service.shutdown_s);
  service.idle_cpu = field["idle_cpu"].read(parse_cpu, "0", "10000").value_or(0);
  service.startup_cpu = field["startup_cpu"].read(parse_cpu, "0", "10000").value_or(0);

  // Next to cpu_request, `40m` looks like millicores, but as a duration it is minutes.
  if (service.cpu_per_request_s >= minute_s && cpu.text()->ends_with('m')) {
    cpu.reject(
        fmt::format("this is a time, so it would be minutes; write {0}s, or {1}s if that is meant",
                    *cpu.text(), service.cpu_per_request_s));
  }
  return service;
}

PodSize read_pod_size(const Field& field) {
  field.allow_keys(
      {"cpu_request", "cpu_limit", "memory", "resources", "min_cpu_request", "guaranteed"});
  const auto cpu = [](const Field& value) { return value.read(parse_cpu, "0", "10000"); };
  const auto request = cpu(field.required("cpu_request", "500m"));
  PodSize pod{.cpu_request = request.value_or(0),
              .memory = field.required("memory", "128Mi").read(parse_memory).value_or(0),
              .extended = read_extended_resources(field["resources"]),
              .min_cpu_request = cpu(field["min_cpu_request"])};
  if (request && pod.min_cpu_request > request) {
    field["min_cpu_request"].reject(
        fmt::format("above cpu_request; write at most {}", format_cpu(*request)));
  }
  const auto limit = field["cpu_limit"].text();
  if (limit && limit != "none" && limit != "None") {
    pod.cpu_limit = field["cpu_limit"].read(parse_cpu, "1m", "10000");
  }
  pod.guaranteed = field["guaranteed"].read(parse_yes_or_no).value_or(false);
  if (pod.guaranteed && request && pod.cpu_limit != request) {
    field["guaranteed"].reject(
        "a Guaranteed pod's cpu_limit is its cpu_request; make them equal, or write false");
  }
  return pod;
}

// An init container may reserve more than the others may use, so it is their requests that count.
void check_cpu_limit(const Field& field, const Tenant& tenant) {
  Millicores running = tenant.containers.empty() ? tenant.pod.cpu_request : 0;
  for (const auto& [name, request] : tenant.containers) {
    running += request;
  }
  if (tenant.pod.cpu_limit && *tenant.pod.cpu_limit < running) {
    field.reject(fmt::format("below cpu_request; write at least {}, or none", format_cpu(running)));
  }
}

Slo read_slo(const Field& field) {
  field.allow_keys({"latency", "within", "loss", "window"});
  Slo slo;
  slo.latency_s = field.required("latency", "500ms").read(parse_duration, "1us", "1y").value_or(0);
  slo.within = field["within"].read(parse_share, "0%", "100%").value_or(slo.within);
  slo.loss = field["loss"].read(parse_percent, "0%", "100%").value_or(slo.loss);
  slo.window_s = field["window"].read(parse_duration, "1m", "1y");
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

void read_containers(const Field& field, Tenant& tenant) {
  Millicores all = 0;
  tenant.container_names = field.keys();
  for (const std::string& name : tenant.container_names) {
    const auto parse = [&](std::string_view text) {
      parse_deployment(name);
      return parse_cpu(text);
    };
    if (const Millicores request = field[name].read(parse, "0", "10000").value_or(0); request > 0) {
      all += tenant.containers[name] = request;
    }
  }
  if (all > tenant.pod.cpu_request) {
    field.reject(fmt::format(
        "they request {} in all, which is more than pod.cpu_request; correct one of the two",
        format_cpu(all)));
  }
}

void read_kubernetes_names(const Field& field, Tenant& tenant, std::vector<std::string>& warnings) {
  field.allow_keys({"namespace", "deployment", "hpa", "budget", "container", "container_share",
                    "containers", "cpu_metric", "min_replicas", "seen"});
  read_containers(field["containers"], tenant);
  const Field metric = field["cpu_metric"];
  metric.allow_keys({"place", "type"});
  tenant.cpu_metric_place = metric["place"].integer(1, 1000).value_or(1);
  tenant.cpu_metric_is_of_a_container =
      metric["type"].choice({"Resource", "ContainerResource"}) == 1;
  tenant.hpa_min_replicas = field["min_replicas"].integer(1, most_replicas);
  tenant.seen = read_texts(field["seen"]);
  tenant.hpa_name = field["hpa"].read(parse_deployment).value_or("");
  tenant.budget_name = field["budget"].read(parse_deployment).value_or("");
  tenant.container = field["container"].read(parse_deployment).value_or("");
  tenant.container_share = field["container_share"].read(parse_share, "1%", "1000000%").value_or(1);
  if (field["container_share"].present() && !field["container"].present()) {
    field["container_share"].reject("it is the share of `container`; name that too");
  }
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

// The demand's query, if that gives requests a second.
std::string default_arrivals(const Field& demand) {
  const std::string query = demand["query"].text().value_or("");
  if (period_of_query(query)) {
    return "";
  }
  if (const auto unit = demand["unit"].text()) {
    return unit == "rate" ? query : "";
  }
  try {
    return unit_of_query(query) == DemandUnit::counter ? "" : query;
  } catch (const ValueError&) {
    return "";  // reported where the demand is read
  }
}

TenantQueries read_queries(const Field& tenant) {
  const Field field = tenant["queries"];
  field.allow_keys({"arrivals", "lost", "late", "latency"});
  return {.arrivals = field["arrivals"].text().value_or(default_arrivals(tenant["demand"])),
          .lost = field["lost"].text().value_or(""),
          .late = field["late"].text().value_or(""),
          .latency = field["latency"].text().value_or("")};
}

Observed read_observed(const Field& field) {
  field.allow_keys({"latency", "within", "mean_replicas", "within_latency", "rate", "memory"});
  return {.mean_latency_s = field["latency"].read(parse_duration, "1us", "1y"),
          .within = field["within"].read(parse_share, "0%", "100%"),
          .mean_replicas = field["mean_replicas"].read(parse_number, "0.001", "100000"),
          .within_latency_s = field["within_latency"].read(parse_duration, "1us", "1y"),
          .rate = field["rate"].read(parse_number, "1e-9", "1e9"),
          .peak_memory = field["memory"].read(parse_memory)};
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

// The keys that most sites do without are written only where they say something.
void add_optional_keys(const Tenant& tenant, Json& json) {
  const auto add = [&](bool is_given, const char* place, Json value) {
    if (is_given) {
      json[Json::json_pointer(place)] = std::move(value);
    }
  };
  const auto add_text = [&](const char* place, const std::string& text) {
    add(!text.empty(), place, text);
  };
  const Service& service = tenant.service;
  add(service.io_cv > 0, "/service/io_cv", service.io_cv);
  add(service.idle_cpu > 0, "/service/idle_cpu", format_cpu(service.idle_cpu));
  add(service.startup_cpu > 0, "/service/startup_cpu", format_cpu(service.startup_cpu));
  add(service.shutdown_s != Service().shutdown_s, "/service/shutdown",
      format_duration(service.shutdown_s));
  add(service.balancer == Balancer::connections, "/service/connection_lifetime",
      format_duration(service.connection_lifetime_s));
  add(tenant.slo.window_s.has_value(), "/slo/window",
      format_duration(tenant.slo.window_s.value_or(0)));
  add_text("/kubernetes/hpa", tenant.hpa_name);
  add_text("/kubernetes/budget", tenant.budget_name);
  add_text("/kubernetes/container", tenant.container);
  add(tenant.container_share != 1, "/kubernetes/container_share",
      format_percent(tenant.container_share));
  for (const std::string& name : tenant.container_names) {
    json["kubernetes"]["containers"][name] =
        format_cpu(tenant.containers.contains(name) ? tenant.containers.at(name) : 0);
  }
  add(tenant.cpu_metric_place > 1, "/kubernetes/cpu_metric/place", tenant.cpu_metric_place);
  add(tenant.cpu_metric_is_of_a_container, "/kubernetes/cpu_metric/type", "ContainerResource");
  add(tenant.hpa_min_replicas.has_value(), "/kubernetes/min_replicas",
      tenant.hpa_min_replicas.value_or(0));
  add(!tenant.seen.empty(), "/kubernetes/seen", tenant.seen);
  const PodSize& pod = tenant.pod;
  add(!pod.extended.empty(), "/pod/resources", extended_resources_to_json(pod.extended));
  add(pod.min_cpu_request.has_value(), "/pod/min_cpu_request",
      format_cpu(pod.min_cpu_request.value_or(0)));
  add(pod.guaranteed, "/pod/guaranteed", true);
  add_text("/scale", tenant.scale);
  add_placement_to_json(tenant, json);
  add_text("/queries/arrivals", tenant.queries.arrivals);
  add_text("/queries/lost", tenant.queries.lost);
  add_text("/queries/late", tenant.queries.late);
  add_text("/queries/latency", tenant.queries.latency);
  const auto& [latency_s, within, replicas, within_latency_s, rate, memory] = tenant.observed;
  add(latency_s.has_value(), "/observed/latency", format_duration(latency_s.value_or(0)));
  add(within.has_value(), "/observed/within", format_percent(within.value_or(0)));
  add(replicas.has_value(), "/observed/mean_replicas", replicas.value_or(0));
  add(within_latency_s.has_value(), "/observed/within_latency",
      format_duration(within_latency_s.value_or(0)));
  add(rate.has_value(), "/observed/rate", rate.value_or(0));
  add(memory.has_value(), "/observed/memory", format_memory(memory.value_or(0)));
}

}  // namespace

void read_tenant(const Field& field, const std::vector<std::string_view>& all_names,
                 Scenario& scenario) {
  field.allow_keys({"name", "priority", "demand", "service", "pod", "replicas", "slo", "current",
                    "kubernetes", "servers", "spread", "min_available", "queries", "observed",
                    "scale", "replica_history", "anti_affinity", "topology_spread", "drain"});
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
  const std::vector<std::string_view> scalers = names_of(scaling_methods());
  if (const auto method = field["scale"].choice(scalers)) {
    tenant.scale = scalers[*method];
  }
  read_placement(field, all_names, scenario, tenant);
  read_current(field["current"], tenant);
  tenant.queries = read_queries(field);
  tenant.observed = read_observed(field["observed"]);
  if (field["replica_history"].present() && !tenant.is_kept() && !field["observed"].present()) {
    field["replica_history"].reject(
        "it is replayed only with `scale: keep`, or to check `observed`; add one, or remove this");
  }
  read_kubernetes_names(field["kubernetes"], tenant, scenario.warnings);
  reject_clashes(field, tenant, tenants);
  check_cpu_limit(field["pod"]["cpu_limit"], tenant);
  if (tenant.pod.cpu_limit && tenant.service.idle_cpu >= *tenant.pod.cpu_limit) {
    field["service"]["idle_cpu"].reject("it leaves no CPU for requests; write less than cpu_limit");
  }
  if (tenant.service.concurrency > tenant.service.queue) {
    scenario.warnings.push_back(
        fmt::format("{} runs at most {} requests a pod, because service.queue counts running ones "
                    "too; raise it",
                    tenant.name, tenant.service.queue));
  }
  // Such as `500m`, which is minutes, for `500ms`.
  if (tenant.slo.latency_s > tenant.service.timeout_s) {
    scenario.warnings.push_back(
        fmt::format("the slo.latency of {} is {:g} s, but its requests are lost after a "
                    "service.timeout of {:g} s; check both",
                    tenant.name, tenant.slo.latency_s, tenant.service.timeout_s));
  }
  tenants.push_back(std::move(tenant));
}

Json tenant_to_json(const Tenant& tenant) {
  const Service& service = tenant.service;
  const PodSize& pod = tenant.pod;
  Json json = {{"name", tenant.name},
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
  add_optional_keys(tenant, json);
  return json;
}

}  // namespace edgewise
