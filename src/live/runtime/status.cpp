#include "live/runtime/status.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace edgewise {
namespace {

class MetricsPage {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  // A name that ends in _total is a counter's.
  void add(const std::string& name, const char* help, double value, Labels labels = {}) {
    prometheus::MetricFamily& family = families_[name];
    family.name = "edgewise_" + name;
    family.help = help;
    family.type =
        name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    family.metric.push_back({.label = std::move(labels), .counter = {value}, .gauge = {value}});
  }

  std::string text() const {
    std::vector<prometheus::MetricFamily> all;
    all.reserve(families_.size());
    for (const auto& [name, family] : families_) {
      all.push_back(family);
    }
    return prometheus::TextSerializer().Serialize(all);
  }

 private:
  std::map<std::string, prometheus::MetricFamily> families_;
};

void add_tenant_metrics(const TenantStatus& tenant, MetricsPage& page) {
  const MetricsPage::Labels labels{{"tenant", tenant.name}};
  page.add("replicas", "Replicas asked for", tenant.replicas, labels);
  page.add("ready_replicas", "Pods that are ready", tenant.ready, labels);
  if (tenant.wanted) {
    page.add("wanted_replicas", "The count, or HPA minimum, last decided", tenant.wanted->first,
             labels);
  }
  page.add("no_data_total", "Steps without fresh data",
           static_cast<double>(tenant.steps_without_data), labels);
  page.add("requests_total", "Requests seen so far", tenant.requests, labels);
  page.add("late_requests_total", "Those answered too slowly", tenant.late, labels);
  page.add("lost_requests_total", "Those lost", tenant.lost, labels);
  page.add("slo_budget_spent_ratio", "So far; above 1 the SLO is missed", tenant.budget_spent(),
           labels);
  if (tenant.planned_budget_spent) {
    page.add("planned_slo_budget_spent_ratio", "In the worst days that the plan was fitted on",
             *tenant.planned_budget_spent, labels);
  }
}

void add_energy_metrics(const Status& status, MetricsPage& page) {
  const EnergyStatus& energy = status.energy;
  page.add("saved_joules", "Against every server on, by the site file's watts",
           energy.saved.joules);
  if (energy.planned_saved_joules) {
    page.add("planned_saved_joules", "What the fitted window saved in as much time",
             *energy.planned_saved_joules);
  }
  if (status.would_save) {
    page.add("would_save_joules", "What the plan saves in a replay of the live demand",
             status.would_save->joules);
  }
  if (!energy.meter) {
    return;
  }
  page.add("metered_joules_total", "By the servers' meters", energy.meter->metered_joules);
  page.add("modelled_joules_total", "By the model, for the same time, servers and load",
           energy.meter->modelled_joules);
  page.add("planned_joules_total", "What the fitted window used in as much time",
           energy.meter->planned_joules);
  if (const auto& now = energy.meter->now) {
    page.add("metered_watts", "By the servers' meters", now->metered);
    page.add("modelled_watts", "By the model, for the same servers and load", now->modelled);
  }
}

void add_server_metrics(const ServerStatus& server, MetricsPage& page) {
  page.add("server_state", "1 for each server's state", 1,
           {{"server", server.name}, {"state", server.state}});
  if (server.wake.boot_s) {
    page.add("server_boot_seconds", "From its last start to Ready", *server.wake.boot_s,
             {{"server", server.name}});
  }
  if (server.would_be_off) {
    page.add("would_be_off", "1 if it is off in the plan's replay of the live demand",
             *server.would_be_off ? 1 : 0, {{"server", server.name}});
  }
}

// The keys are NAME_kwh, NAME_money and NAME_co2_kg.
void add_saving_keys(const std::string& name, const Saving& saving, const EnergyStatus& energy,
                     Json& json) {
  json[name + "_kwh"] = saving.joules / joules_per_kwh;
  if (energy.has_price) {
    json[name + "_money"] = saving.money;
    json["currency"] = energy.currency;
  }
  if (energy.has_co2) {
    json[name + "_co2_kg"] = saving.co2_kg;
  }
}

void add_energy_keys(const Status& status, Json& json) {
  const EnergyStatus& energy = status.energy;
  json["run_s"] = std::round(energy.seconds_run);
  add_saving_keys("saved", energy.saved, energy, json);
  if (energy.planned_saved_joules) {
    json["planned_saved_kwh"] = *energy.planned_saved_joules / joules_per_kwh;
  }
  if (status.would_save) {
    add_saving_keys("would_save", *status.would_save, energy, json);
  }
  if (const std::optional<MeterStatus>& meter = energy.meter) {
    json["meter"] = {{"metered_s", std::round(meter->seconds)},
                     {"metered_kwh", meter->metered_joules / joules_per_kwh},
                     {"modelled_kwh", meter->modelled_joules / joules_per_kwh},
                     {"planned_kwh", meter->planned_joules / joules_per_kwh},
                     {"servers_read", meter->now ? meter->now->servers_read : 0}};
  }
}

Json slo_to_json(const TenantStatus& tenant) {
  Json json = {{"slo_met", nullptr},
               {"budget_spent", tenant.budget_spent()},
               {"requests", std::round(tenant.requests)},
               {"slo", {{"latency_s", tenant.slo.latency_s}, {"within", tenant.slo.within}}}};
  if (tenant.is_measured()) {
    json["slo_met"] = tenant.budget_spent() <= 1;
    json["within"] = std::max(0.0, 1 - (tenant.late + tenant.lost) / tenant.requests);
  }
  return json;
}

}  // namespace

Saving& Saving::operator+=(const Saving& more) {
  joules += more.joules;
  money += more.money;
  co2_kg += more.co2_kg;
  return *this;
}

Json server_to_json(const ServerStatus& server) {
  Json json = {{"state", server.state},
               {"why", server.why},
               {"wake_test", wake_result_names()[static_cast<std::size_t>(server.wake.result)]}};
  if (server.wake.boot_s) {
    json["boot_s"] = *server.wake.boot_s;
  }
  if (server.would_be_off) {
    json["would_be_off"] = *server.would_be_off;
  }
  return json;
}

double TenantStatus::budget_spent() const {
  return std::max((late + lost) / std::max(1.0, requests * (1 - slo.within)),
                  lost / std::max(1.0, requests * slo.loss));
}

Json tenants_to_json(const std::vector<TenantStatus>& tenants) {
  Json all = Json::object();
  for (const TenantStatus& tenant : tenants) {
    Json& json = all[tenant.name] = {
        {"replicas", tenant.replicas}, {"ready", tenant.ready}, {"reason", tenant.reason}};
    if (tenant.wanted) {
      json["want"] = {{"min", tenant.wanted->first}, {"max", tenant.wanted->second}};
    }
  }
  return all;
}

Json status_to_json(const Status& status) {
  Json json = {{"role", status.role}, {"applies", status.applies}, {"plan", status.plan}};
  add_energy_keys(status, json);
  json.update({{"servers", Json::object()},
               {"tenants", tenants_to_json(status.tenants)},
               {"problems", Json::array()}});
  for (const ServerStatus& server : status.servers) {
    json["servers"][server.name] = server_to_json(server);
  }
  for (const TenantStatus& tenant : status.tenants) {
    json["tenants"][tenant.name].update(slo_to_json(tenant));
  }
  for (const JournalEntry& problem : status.problems) {
    json["problems"].push_back(
        {{"code", problem.code}, {"name", problem.subject.name}, {"message", problem.message}});
  }
  return json;
}

std::string metrics_text(const Status& status) {
  MetricsPage page;
  page.add("info", "The role of this copy, and its plan", 1,
           {{"role", status.role}, {"plan", status.plan}});
  page.add("steps_total", "Steps that ended in a decision", static_cast<double>(status.steps));
  page.add("api_calls_total", "Calls to the API server, but for the Lease's",
           static_cast<double>(status.api_calls));
  page.add("prometheus_calls_total", "Calls to Prometheus",
           static_cast<double>(status.prometheus_calls));
  add_energy_metrics(status, page);
  for (const TenantStatus& tenant : status.tenants) {
    add_tenant_metrics(tenant, page);
  }
  for (const ServerStatus& server : status.servers) {
    add_server_metrics(server, page);
  }
  for (const auto& [subject, code, message, is_problem] : status.problems) {
    page.add("problem", "1 for each thing that is wrong now", 1,
             {{"code", code},
              {"kind", subject.kind},
              {"object", subject.kubernetes_namespace + '/' + subject.name}});
  }
  for (const auto& [code, count] : status.counts) {
    page.add("events_total", "Actions and problems", static_cast<double>(count), {{"code", code}});
  }
  return page.text();
}

}  // namespace edgewise
