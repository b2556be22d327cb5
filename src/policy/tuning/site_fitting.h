#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "policy/tuning/past.h"

namespace edgewise {

using RequestSets = std::vector<std::vector<Millicores>>;  // each has every tenant's CPU request

// How a scaling method takes part in the search for a whole site's policy. The defaults suit a
// scaler that is fitted to its tenant alone, and asks for the same pods whatever the rest of the
// site does. A method whose counts depend on the servers or on other tenants overrides them.
class SiteFitting {
 public:
  // What is known of the site before whole policies are tried.
  struct Outlook {
    bool switching_off_pays = false;  // servers can go off, and the objective is not pod-hours
    bool hpas_have_margin = false;    // tuned HPAs keep every SLO safely with all servers on
    bool is_named = false;            // `--scale` asks for this method
  };

  virtual ~SiteFitting() = default;

  // The tenants for which a policy with this method is worth trying; the others keep their scalers.
  // Methods that are fitted alone name none, as they compete tenant by tenant.
  virtual std::vector<std::size_t> tenants_to_try(const Site& /*site*/, const History& /*past*/,
                                                  const Outlook& /*outlook*/) const {
    return {};
  }

  // The policy, with this method's settings fitted to its CPU requests.
  virtual Policy refitted(const SitePast& /*past*/, Policy policy) const { return policy; }

  // The policy, with fewer of this method's pods if they have come to take more than their room.
  virtual Policy within_room(const SitePast& /*past*/, Policy policy) const { return policy; }

  // A policy to replay on the whole site, to learn how many pods each tenant will have. Nothing if
  // a replay of each tenant alone tells that.
  virtual std::optional<Policy> pilot_policy(const SitePast& /*past*/) const {
    return std::nullopt;
  }

  // CPU requests for the search to try, the likeliest first. Empty if those near the pods' mean use
  // will do.
  virtual RequestSets requests_to_search(const SitePast& /*past*/) const { return {}; }

  // The cause and the remedy of misses that came while some servers were off. Empty if that does
  // not by itself leave the tenant short.
  virtual std::string_view cause_with_servers_off() const { return ""; }
};

inline const SiteFitting independent_scalers;

}  // namespace edgewise
