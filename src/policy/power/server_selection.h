#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "policy/error_budget.h"
#include "policy/method.h"
#include "policy/power/exchange.h"
#include "policy/power/headroom_check.h"
#include "policy/recent_peak.h"

namespace edgewise {

// Which servers to prefer: those that work on the fewest watts a core, which suits a busy site, or
// that idle on the fewest watts, which suits a quiet one.
enum class Thrift : std::uint8_t { per_core, per_server };

inline std::vector<std::string_view> thrift_names() {
  return {"per-core", "per-server"};
}

// What the node scalers have in common. It starts a server as soon as `headroom_servers` runs
// short, and drains one that has been spare for `delay_s`; `thrift` says which. A server that is
// needed, but that thriftier ones could replace, is made spare by starting those. The pods of the
// tenants that the settings' `feedback` names follow the servers, and their debts raise the CPU
// that is needed.
class NodeSwitch {
 public:
  // In cores at speed 1. A server is spare only if `to_keep`, the greater, is met without it.
  struct Need {
    double to_start = 0;
    double to_keep = 0;
  };

  // `to_keep` will look `foresight_s` ahead.
  NodeSwitch(const Site& site, const Json& settings, const Json& state, Seconds foresight_s = 0);

  const std::vector<bool>& follows_servers() const { return follows_servers_; }  // by tenant
  // What pods use or their requests ask for. Without a sample, they may be using all that they can.
  double cores_in_use(const Observation& observation) const;

  PowerAdvice step(const Observation& observation, const Need& need, Seconds now);
  Json state() const;

 private:
  // Exchanges that have not yet freed their server. Pods that the plan knows nothing of may be why.
  struct Attempt {
    std::size_t leaving;
    Seconds time;  // of the last
    int count;
  };

  double caution(const Observation& observation);
  void sort_by_worth(std::span<const ServerObservation> servers);
  ServerOrder start(std::size_t server);
  PowerAdvice start_servers(std::span<const ServerObservation> servers, int powered);
  bool may_drain(std::size_t server) const;
  std::vector<std::size_t> spare_servers(std::span<const ServerObservation> servers, int powered);

  int failed_attempts(std::size_t leaving) const;
  std::optional<Exchange> find_exchange(std::span<const ServerObservation> servers);
  PowerAdvice exchange_servers(const Observation& observation, Seconds now);

  const Site* site_;
  std::vector<double> idling_costs_;
  std::vector<double> most_cores_a_pod_;
  std::vector<double> speeds_;  // that each tenant can count on
  std::vector<bool> follows_servers_;
  std::map<std::size_t, ErrorBudget> budgets_;  // of those that do
  Room room_;
  RecentPeak needed_;
  std::optional<Seconds> exchange_would_save_since_;
  std::optional<Attempt> attempt_;
  std::vector<std::size_t> order_;
};

}  // namespace edgewise
