#pragma once

#include <optional>
#include <string>

#include "model/scheduling/site_fit.h"

namespace edgewise {

// What a tenant's pods can do at best, whatever the policy.

// Of the servers that the tenant may run on, the slowest: what it can count on.
double dependable_speed(const Site& site, const Tenant& tenant);

// The most CPU that one pod's requests can use, on the largest server that holds it.
Millicores usable_cpu(const Site& site, const Tenant& tenant);
// The same for a moment, until the quota of its limit is spent.
Millicores usable_burst_cpu(const Site& site, const Tenant& tenant);

// Requests a second that one pod answers when it always has more waiting, at the dependable speed.
double saturated_rate(const Site& site, const Tenant& tenant);

// How many of the tenant's pods the site holds when it holds nothing else. Rules between pods are
// followed only up to its most replicas.
std::int64_t room_for(const Site& site, const Tenant& tenant);

// Whether any server could ever be off.
bool can_switch_off(const Site& site);

// The shares of requests that are late, and lost, although each has a pod to itself.
struct UnavoidableMisses {
  double late = 0;
  double lost = 0;
};
UnavoidableMisses unavoidable_misses(const Site& site, const Tenant& tenant);

// Why no replica count can meet the tenant's SLO, with the remedy; nothing if one might.
std::optional<std::string> why_impossible(const Site& site, const Tenant& tenant);

// The parameters of the normal whose exponential has this mean and cv.
struct Lognormal {
  double mu = 0;
  double sigma = 0;
};
Lognormal lognormal_with(double mean, double cv);

}  // namespace edgewise
