#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "model/json.h"
#include "model/site.h"

namespace edgewise {

// The methods that change nothing.
inline constexpr const char* all_on = "always-on";
inline constexpr const char* first_come = "preemptive";
inline constexpr const char* as_requested = "none";
// CPU requests that no rule gives, and that replays have chosen.
inline constexpr const char* searched_requests = "searched";

// A method and the settings that it starts from. Only the method knows what they mean.
struct Choice {
  std::string method;
  Json settings = Json::object();

  bool operator==(const Choice&) const = default;
};

// All that is decided for a site: what `plan.json` stores, and what the controller starts from.
struct Policy {
  std::vector<Choice> scale;             // for each tenant
  std::vector<Millicores> cpu_requests;  // for each tenant
  Choice share{first_come};
  std::string overcommit = as_requested;
  Choice power{all_on};
  // For each tenant whose method sets the replicas itself: a tuned HPA's settings, for when the
  // controller is not running. Empty if there is no such tenant.
  std::vector<Json> fallback_hpas;

  bool operator==(const Policy&) const = default;
};

// These scalers with nothing else changed: the site's CPU requests, and every server on.
Policy policy_with_scalers(const Site& site, std::vector<Choice> scale);

// What the site runs today.
Policy current_policy(const Site& site);

// The choice for a tenant that leaves nothing to choose: another tool scales it, or its count is
// fixed.
std::optional<Choice> forced_choice(const Tenant& tenant);

// Whether the tenant's scaler asks for more pods than its load needs.
bool has_spare_pods(const Site& site, const Policy& policy, std::size_t tenant);

// Whether anything in it is beyond what Kubernetes does once the plan is applied.
bool needs_controller(const Policy& policy);

// The policy with other CPU requests, none below its tenant's floor, and its HPA targets rescaled
// to mean the same. A tenant whose scaler cannot be rescaled keeps its request.
Policy with_overcommit(Policy policy, const Site& site, std::string method,
                       const std::vector<Millicores>& requests);

// The site with the policy's CPU requests in place of its own.
Site with_cpu_requests(Site site, const Policy& policy);

}  // namespace edgewise
