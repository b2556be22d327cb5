#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "policy/error_budget.h"
#include "policy/method.h"
#include "policy/power/exchange.h"
#include "policy/power/headroom_check.h"
#include "policy/power/recurring_pods.h"
#include "policy/recent_peak.h"

namespace edgewise {

// Which servers count as the most efficient: those with the fewest watts per core, which suits a
// busy site, or those with the lowest idle power, which suits a quiet one.
enum class Efficiency : std::uint8_t { per_core, per_server };

// Plans store it under this key, with these values. Both are part of a released format.
inline constexpr const char* efficiency_key = "thrift";
inline std::vector<std::string_view> efficiency_names() {
  return {"per-core", "per-server"};
}

// Whether the two would put the site's servers in different orders.
bool efficiencies_disagree(const Site& site);

// So many stay on for bursts, if that is more than the site asks for.
inline constexpr const char* fewest_servers_key = "fewest_servers";
// By tenant, the most pods that it is likely to add while a server boots.
inline constexpr const char* likely_pods_key = "likely_pods";

// Chooses which servers to start and which to drain, for every node scaler.
//
// It starts servers as soon as less than `headroom_servers` is free, and drains one that has been
// spare for `delay_s`. The most efficient are started first and drained last. If more efficient
// servers could replace one that is needed, it starts those, which makes that one spare. While a
// tenant that the settings' `feedback` names is over its error budget, it keeps more CPU on. It
// makes room ahead of the other workloads' pods that the settings' `recurring` expects.
class ServerSelection {
 public:
  // Cores at speed 1. Servers are started until there are `to_start`. One is drained only if the
  // rest still have `to_keep`, which is never less.
  struct Need {
    double to_start = 0;
    double to_keep = 0;
  };

  // `to_keep` will look `foresight_s` ahead.
  ServerSelection(const Site& site, const Json& settings, const Json& state,
                  Seconds foresight_s = 0);

  // What pods use or their requests ask for. Without a sample, they may be using all that they can.
  double cores_in_use(const Observation& observation) const;

  PowerAdvice step(const Observation& observation, const Need& need, Seconds now);
  Json state() const;

 private:
  // An exchange whose new servers were started, but whose old one has not gone off. That happens if
  // pods that the plan does not know take up the room.
  struct Attempt {
    std::size_t leaving;
    Seconds time;  // of the last
    int count;
  };

  double spend_budgets(const Observation& observation);
  void expect_other_pods(const Observation& observation, Seconds now, Seconds ahead_s);
  void sort_by_preference(std::span<const ServerObservation> servers);
  ServerOrder start(std::size_t server);
  PowerAdvice start_servers(std::span<const ServerObservation> servers, int powered);
  bool may_drain(std::size_t server) const;
  std::vector<std::size_t> spare_servers(std::span<const ServerObservation> servers, int powered);

  int failed_attempts(std::size_t leaving) const;
  std::optional<Exchange> find_exchange(std::span<const ServerObservation> servers);
  PowerAdvice exchange_servers(const Observation& observation, Seconds now);

  const Site* site_;
  std::vector<double> running_costs_;
  std::vector<double> most_cores_a_pod_;
  std::vector<double> speeds_;                  // that each tenant can count on
  std::map<std::size_t, ErrorBudget> budgets_;  // of the tenants that `feedback` names
  RecurringPods recurring_;
  Seconds start_ahead_s_ = 0;  // of those
  HeadroomCheck headroom_;
  int fewest_for_bursts_ = 0;
  int min_servers_ = 0;  // in this step, as a calendar may raise it
  RecentPeak servers_needed_;
  std::optional<Seconds> exchange_would_save_since_;
  std::optional<Attempt> attempt_;
  std::vector<std::size_t> order_;
};

}  // namespace edgewise
