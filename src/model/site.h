#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/calendar.h"
#include "model/demand.h"
#include "model/hpa_spec.h"
#include "model/resources.h"
#include "model/workloads.h"

namespace edgewise {

// The site file's values, validated. The defaults here are the file's defaults.

struct WattsAtLoad {
  double load = 0;  // the share of the server's CPU that is in use
  Watts watts = 0;

  bool operator==(const WattsAtLoad&) const = default;
};

struct PowerDraw {
  Watts idle = 0;
  Watts peak = 0;
  Watts standby = 0;               // while it is off
  std::vector<WattsAtLoad> curve;  // between idle and peak, by rising load

  bool operator==(const PowerDraw&) const = default;
};

struct Server {
  std::string name;
  std::string group;
  Resources capacity{.pods = 110};  // what `overhead` and `hosted` leave for tenants
  PowerDraw power;
  std::optional<Seconds> boot_s;  // without it the server is never switched off
  Seconds shutdown_s = minute_s;
  bool keep_on = false;
  std::string dedicated;  // the only tenant that may run here; empty for any
  double speed = 1;       // a request needs its CPU time divided by this
  Resources overhead;     // of DaemonSets, which reserve and use it while the server is on
  Resources hosted;       // reserved for unscaled workloads, whose use is in the History
  std::map<std::string, std::string> labels;  // that say which zone or rack it is in

  Millicores all_cpu() const { return capacity.cpu + overhead.cpu + hosted.cpu; }
  bool may_go_off() const { return boot_s && !keep_on; }

  bool operator==(const Server&) const = default;
};

enum class Balancer : std::uint8_t { random, round_robin, least_requests, connections };

// The site file's words for Balancer, in the order of its values.
inline std::vector<std::string_view> balancer_names() {
  return {"random", "round-robin", "least-requests", "connections"};
}

struct Service {
  Seconds cpu_per_request_s = 0;  // the mean of a lognormal
  double cv = 0.5;
  Seconds io_wait_s = 0;  // the mean of another
  double io_cv = 0;
  int concurrency = 1;
  int queue = 50;  // running requests included
  Seconds timeout_s = 5;
  Seconds startup_min_s = 10;
  Seconds startup_max_s = 30;
  Seconds shutdown_s = 10;  // for which a stopping pod keeps its room
  Balancer balancer = Balancer::random;
  Seconds connection_lifetime_s = 5 * minute_s;  // the mean, if it is connections that are balanced
  Millicores idle_cpu = 0;                       // what a ready pod burns with no requests
  Millicores startup_cpu = 0;                    // and while it starts

  bool operator==(const Service&) const = default;
};

struct PodSize {
  Millicores cpu_request = 0;
  std::optional<Millicores> cpu_limit;
  Bytes memory = 0;
  std::map<std::string, std::int64_t> extended;  // as in Resources
  std::optional<Millicores> min_cpu_request;
  bool guaranteed = false;  // the limits of CPU and memory are its requests

  Resources reservation() const { return {cpu_request, memory, 1, extended}; }
  // What an HPA's target is a percentage of.
  Millicores nominal_cpu() const { return std::max<Millicores>(1, cpu_request); }

  bool operator==(const PodSize&) const = default;
};

// The pods of some tenants, counted in each domain of a topology key.
struct TenantsByDomain {
  std::string topology_key;
  std::vector<std::string> tenants;

  bool operator==(const TenantsByDomain&) const = default;
};

// A topology spread constraint with DoNotSchedule.
struct TopologySpread {
  TenantsByDomain pods;
  int max_skew = 1;
  int min_domains = 1;
  bool honors_taints = false;
  int empty_domains = 0;  // whose nodes take none of its pods, but count unless taints are honoured

  bool operator==(const TopologySpread&) const = default;
};

// How a tenant's pods leave a server that is to go off.
enum class Drain : std::uint8_t {
  surge,      // each once its replacement is ready
  evict,      // one at a time while another is ready, with no extra pod
  interrupt,  // the same, and even its only pod
  forbidden,
};

// The site file's words for Drain, in the order of its values.
inline std::vector<std::string_view> drain_names() {
  return {"surge", "evict", "interrupt", "never"};
}

// The CPU requests of containers, by name.
using ContainerRequests = std::map<std::string, Millicores>;

// The value of `scale` for a tenant that another tool scales.
inline constexpr const char* keep_scaling = "keep";

// Both shares are of offered requests; a lost request is also late.
struct Slo {
  Seconds latency_s = 0;
  double within = 0.99;
  double loss = 0.01;
  std::optional<Seconds> window_s;  // it must hold in each such window, not only over the whole run

  bool operator==(const Slo&) const = default;
};

struct CurrentHpa {
  int target_percent = 50;
  std::optional<HpaBehavior> behavior;

  bool operator==(const CurrentHpa&) const = default;
};

struct CurrentReplicas {
  int replicas = 1;

  bool operator==(const CurrentReplicas&) const = default;
};

// PromQL for the live controller: three rates a second, and the mean in seconds. Empty if not
// given.
struct TenantQueries {
  std::string arrivals;
  std::string lost;
  std::string late;
  std::string latency;

  bool operator==(const TenantQueries&) const = default;
};

// What production saw in the fitted window, to set beside the replay of the current settings.
struct Observed {
  std::optional<Seconds> mean_latency_s;
  std::optional<double> within;
  std::optional<double> mean_replicas;
  // The conditions under which it saw that, as the site file may have been changed since.
  std::optional<Seconds> within_latency_s;
  std::optional<double> rate;  // the mean of requests a second

  std::optional<Bytes> peak_memory;  // the most that one pod used, which no replay can tell

  bool can_check_a_replay() const { return mean_latency_s || within || mean_replicas; }
  bool operator==(const Observed&) const = default;
};

inline constexpr int most_replicas = 100'000;
inline constexpr int most_power_cycles = 1440;
inline constexpr int highest_target_percent = 1'000'000;

struct Tenant {
  std::string name;
  int priority = 1;  // 1 is first
  Service service;
  PodSize pod;
  int min_replicas = 1;
  int max_replicas = 400;
  Slo slo;
  std::variant<CurrentHpa, CurrentReplicas> current;
  std::string kubernetes_namespace = "default";
  std::string deployment;
  std::string hpa_name;        // the existing HPA to patch; empty if there is none
  std::string container;       // the one that is scaled on; empty for the whole pod
  double container_share = 1;  // of the pod's CPU use, which is all that its HPA sees
  std::string budget_name;     // the existing PodDisruptionBudget; empty if there is none
  std::vector<std::string> server_groups;  // where it may run; empty for anywhere
  int spread = 1;                          // the least number of servers that it spans
  int min_available = 0;                   // ready pods that a drain must leave
  std::vector<TenantsByDomain> anti_affinity;
  std::vector<TopologySpread> topology_spread;
  Drain drain = Drain::surge;
  std::string scale;             // the method that it must have; empty for any
  ContainerRequests containers;  // whose requests a plan may lower; empty if they are not known
  std::vector<std::string> container_names;   // in the template's order, also of those with none
  std::optional<int> hpa_min_replicas;        // today
  int cpu_metric_place = 1;                   // among its HPA's metrics, from 1
  bool cpu_metric_is_of_a_container = false;  // today
  std::map<std::string, std::string> seen;    // checksums of the rules that `init` saw, by subject
  TenantQueries queries;
  Observed observed;

  bool is_kept() const { return scale == keep_scaling; }
  bool has_hpa() const { return !hpa_name.empty() || std::holds_alternative<CurrentHpa>(current); }
  int current_min_replicas() const { return hpa_min_replicas.value_or(min_replicas); }
  // A plan sets the minimum of any other HPA, but a kept one's can only be raised, by its owner.
  int min_replicas_in_force() const {
    return is_kept() ? std::clamp(current_min_replicas(), min_replicas, max_replicas)
                     : min_replicas;
  }
  bool has_fixed_count() const { return min_replicas == max_replicas; }
  // As far as `drain` tells.
  bool rolls_with_extra_pod() const { return drain == Drain::surge || drain == Drain::evict; }
  // The least CPU request that a plan may give its pods.
  Millicores least_cpu_request() const;

  // The least that a plan may run: fewer could not span the servers, or would block every drain.
  int fewest_replicas() const {
    return std::min(std::max({min_replicas_in_force(), spread, min_available}), max_replicas);
  }
  Millicores cpu_to_start() const {
    return std::min(service.startup_cpu, pod.cpu_limit.value_or(service.startup_cpu));
  }
  // A core for each request that can run. A limit allows that too, until its quota is spent.
  Millicores burst_cpu() const {
    return Millicores{1000} * std::min(service.concurrency, service.queue);
  }
  // In the long run: what the limit leaves after the idle burn.
  Millicores most_cpu_for_requests() const {
    return pod.cpu_limit ? std::clamp<Millicores>(*pod.cpu_limit - service.idle_cpu, 1, burst_cpu())
                         : burst_cpu();
  }

  bool operator==(const Tenant&) const = default;
};

// As NAMESPACE/NAME.
inline std::string deployment_of(const Tenant& tenant) {
  return tenant.kubernetes_namespace + '/' + tenant.deployment;
}

// A workload that is no tenant, and whose pods come and go: a CronJob, or a queue's workers.
struct OtherPods {
  std::string name;
  PodSize pod;
  Millicores cpu_use = 0;                  // of each
  std::vector<std::string> server_groups;  // where they may run; empty for anywhere
  Drain drain = Drain::forbidden;
};

// A recorded count may be a mean. A pod that ran for a part of the interval still needed a place.
inline int whole_pods(double count) {
  constexpr double rounding = 1e-6;
  return static_cast<int>(std::ceil(count - rounding));
}

struct MetricsTiming {
  Seconds interval_s = 15;
  Seconds lag_s = 5;
  Seconds window_s = 2 * minute_s;  // over which a rate of requests is averaged

  std::size_t intervals_a_window() const {
    return static_cast<std::size_t>(std::max(1L, std::lround(window_s / interval_s)));
  }

  bool operator==(const MetricsTiming&) const = default;
};

// Holds no demand, so whatever is handed a Site cannot look ahead.
struct Site {
  std::string name;
  std::string timezone = "UTC";
  MetricsTiming metrics;
  int min_servers = 2;                // or all, if there are fewer
  Seconds min_off_s = 30 * minute_s;  // a server goes off only if it should stay off this long
  int spare_servers = 0;              // powered beyond the need, so that one may fail
  int max_power_cycles_per_day = 4;   // of each server
  std::vector<CalendarWindow> calendar;
  std::optional<Tariff> price_per_kwh;
  std::string currency;
  std::optional<Tariff> co2_g_per_kwh;
  std::string prometheus_url;  // without credentials; empty if not given
  std::string power_query;     // watts, a series a node; empty if no meter is read
  std::vector<Server> servers;
  std::vector<Tenant> tenants;
  std::vector<OtherPods> other_pods;
};

// The site with only this tenant on its servers.
Site site_of_tenant(Site site, std::size_t tenant);

// A tenant with no requests whose pods are the other workload's, for code that places pods.
Tenant as_tenant(const OtherPods& other);
Site with_other_pods_as_tenants(Site site);  // after its own

// All that a site file says.
struct Scenario {
  Site site;
  History history;
  Window held_out;
  std::vector<Workload> workloads;
  Hosting hosting;                    // once they are placed
  std::vector<std::string> assumed;   // the keys of service values that are defaults
  std::vector<std::string> warnings;  // what was read in a way that the user might not expect
  std::map<std::string, std::string> fetched;  // files that let it be read again offline, by name
};

// Leaves the tenant's scaling and its requests as its owner has set them.
void keep_as_it_is(Scenario& scenario, std::size_t tenant);

}  // namespace edgewise
