#include <fmt/format.h>

#include "outputs/findings/method_meanings.h"
#include "outputs/plan/planned_changes.h"
#include "outputs/report/sections.h"
#include "policy/registry.h"

namespace edgewise {
namespace {

std::string describe_growth(const HpaRules& rules) {
  std::vector<std::string> limits;
  limits.reserve(rules.policies.size());
  for (const HpaPolicy& policy : rules.policies) {
    const bool in_pods = policy.kind == HpaPolicy::Kind::pods;
    limits.push_back(
        fmt::format("+{}{} in {}s", policy.value, in_pods ? "" : "%", policy.period_s));
  }
  return fmt::format("{}", fmt::join(limits, " or "));
}

}  // namespace

std::optional<ReportSection> settings_section(const Scenario& scenario,
                                              const Evaluation& evaluation) {
  const Site& site = scenario.site;
  const Policy& policy = evaluation.verdict().policy;
  TextTable table{.headings = {"Tenant", "Method", "CPU request", "HPA min", "Max", "Target",
                               "Up window", "Down window", "Growth"}};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const std::optional<HpaSpec> planned = planned_hpa(site, policy, tenant);
    const Millicores request = policy.cpu_requests[tenant];
    const HpaSpec hpa = planned.value_or(HpaSpec());
    std::vector<std::string> row{site.tenants[tenant].name, policy.scale[tenant].method,
                                 format_cpu(request)};
    if (planned) {
      row.insert(row.end(), {std::to_string(hpa.min_replicas), std::to_string(hpa.max_replicas)});
    }
    if (hpa.min_replicas < hpa.max_replicas) {
      row.insert(
          row.end(),
          {format_cpu(hpa.metrics.front().target * std::max<Millicores>(1, request) / 100),
           format_duration(hpa.behavior ? hpa.behavior->up.window_s : 0),
           format_duration(hpa.behavior ? hpa.behavior->down.window_s : default_down_window_s),
           hpa.behavior ? describe_growth(hpa.behavior->up) : "Kubernetes' default"});
    }
    row.resize(table.headings.size(), "-");
    table.rows.push_back(std::move(row));
  }
  ReportSection section{.heading = "Settings", .tables = {table}};
  section.paragraphs.push_back(
      method_named(power_methods(), policy.power.method).describe(policy.power.settings));
  if (const auto methods = scalers_and_meanings(policy); !methods.empty()) {
    section.paragraphs.push_back(
        fmt::format("Tenants are scaled by {}.", fmt::join(methods, "; ")));
  }
  if (!policy.fallback_hpas.empty()) {
    section.paragraphs.emplace_back(
        "Where a tenant's method sets the replicas itself, the HPA below is the tuned one that "
        "`apply` installs, for when no controller runs.");
  }
  return section;
}

}  // namespace edgewise
