#pragma once

#include <optional>
#include <utility>

#include "live/runtime/journal.h"
#include "model/site.h"

namespace edgewise {

struct TenantStatus {
  std::string name;
  Slo slo;
  std::optional<double> planned_budget_spent;
  int replicas = 0;
  int ready = 0;
  std::optional<std::pair<int, int>> wanted;  // the least and the most
  std::string reason;
  std::int64_t steps_without_data = 0;
  double requests = 0;  // these three since edgewise was first run
  double late = 0;
  double lost = 0;

  double budget_spent() const;  // above 1, the SLO is missed
};

struct ServerStatus {
  std::string name;
  std::string state;
  std::string why;
};

// What the controller shows of itself after a step.
struct Status {
  std::string role = "starting";  // then watching, standing by or acting
  bool is_ready = false;
  std::string plan;  // its fingerprint
  std::int64_t steps = 0;
  std::int64_t api_calls = 0;
  std::int64_t prometheus_calls = 0;
  double saved_joules = 0;
  std::optional<double> planned_saved_joules;
  std::vector<TenantStatus> tenants;
  std::vector<ServerStatus> servers;
  std::vector<JournalEntry> problems;
  std::map<std::string, std::int64_t> counts;  // of the journal's entries, by code
};

Json tenants_to_json(const std::vector<TenantStatus>& tenants);
Json status_to_json(const Status& status);
std::string metrics_text(const Status& status);  // in Prometheus' format

}  // namespace edgewise
