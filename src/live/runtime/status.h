#pragma once

#include <optional>
#include <utility>

#include "live/runtime/journal.h"
#include "model/power_mark.h"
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
  bool counts_misses = true;  // it has the queries for `late` and `lost`

  bool is_measured() const { return counts_misses && requests > 0; }
  double budget_spent() const;  // above 1, the SLO is missed
};

struct ServerStatus {
  std::string name;
  std::string state;
  std::string why;
  WakeTest wake;
  std::optional<bool> would_be_off;  // in the plan's replay of the live demand
};

// Against every server on.
struct Saving {
  double joules = 0;
  double money = 0;
  double co2_kg = 0;

  Saving& operator+=(const Saving& more);
};

// Over the time in which the servers' meters were read.
struct MeterStatus {
  struct Now {
    Watts metered = 0;
    Watts modelled = 0;
    int servers_read = 0;
  };

  Seconds seconds = 0;
  double metered_joules = 0;
  double modelled_joules = 0;  // for the servers that were really on, and their real load
  double planned_joules = 0;   // at the mean power of the window that the plan was fitted on
  std::optional<Now> now;
};

struct EnergyStatus {
  Seconds seconds_run = 0;
  Saving saved;
  std::optional<double> planned_saved_joules;
  std::optional<MeterStatus> meter;
  bool has_price = false;
  bool has_co2 = false;
  std::string currency;
};

// What the controller shows of itself after a step.
struct Status {
  std::string role = "starting";  // then watching, standing by or acting
  std::string applies;            // as --apply names it
  bool is_ready = false;
  std::string plan;     // its fingerprint
  std::string follows;  // the checksum of the given plan, if its renewals are followed
  std::int64_t steps = 0;
  std::int64_t api_calls = 0;
  std::int64_t prometheus_calls = 0;
  EnergyStatus energy;
  std::optional<Saving> would_save;  // in the plan's replay of the live demand
  std::vector<TenantStatus> tenants;
  std::vector<ServerStatus> servers;
  std::vector<JournalEntry> problems;
  std::map<std::string, std::int64_t> counts;  // of the journal's entries, by code
};

Json tenants_to_json(const std::vector<TenantStatus>& tenants);
Json server_to_json(const ServerStatus& server);
Json status_to_json(const Status& status);
std::string metrics_text(const Status& status);  // in Prometheus' format

}  // namespace edgewise
