#include "live/runtime/status.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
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

}  // namespace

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
  Json json = {{"role", status.role},
               {"plan", status.plan},
               {"saved_kwh", status.saved_joules / joules_per_kwh},
               {"servers", Json::object()},
               {"tenants", tenants_to_json(status.tenants)},
               {"problems", Json::array()}};
  if (status.planned_saved_joules) {
    json["planned_saved_kwh"] = *status.planned_saved_joules / joules_per_kwh;
  }
  for (const ServerStatus& server : status.servers) {
    json["servers"][server.name] = {{"state", server.state}, {"why", server.why}};
  }
  for (const TenantStatus& tenant : status.tenants) {
    json["tenants"][tenant.name].update(
        {{"slo_met", tenant.budget_spent() <= 1}, {"budget_spent", tenant.budget_spent()}});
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
  page.add("saved_joules", "Against every server on, by the site file's watts",
           status.saved_joules);
  if (status.planned_saved_joules) {
    page.add("planned_saved_joules", "What the fitted window saved in as much time",
             *status.planned_saved_joules);
  }
  for (const TenantStatus& tenant : status.tenants) {
    add_tenant_metrics(tenant, page);
  }
  for (const ServerStatus& server : status.servers) {
    page.add("server_state", "1 for each server's state", 1,
             {{"server", server.name}, {"state", server.state}});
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
