// `per-server`: a fixed number of pods for each core of the servers that are on. With small CPU
// requests every tenant can then use much of every server, so a burst waits for no pod to start.
// The node scaler is the only control, so it is the one that acts on the error budgets.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>

#include "model/scheduling/capacity.h"
#include "policy/overcommit/pod_use.h"
#include "policy/tuning/power_tuning.h"

namespace edgewise {
namespace {

constexpr const char* per_server = "per-server";
constexpr const char* density_key = "pods_per_core";

class PerServer : public Scaler {
 public:
  // The limit only catches a damaged plan: a kubelet runs about a hundred pods in all.
  PerServer(const Tenant& tenant, const Json& settings, const Json& /*state*/)
      : tenant_(&tenant), pods_per_core_(number_at(settings, density_key, 0, 1000)) {}

  Advice step(const TenantObservation& observation, Seconds /*now*/) override {
    return {Replicas{within_bounds(std::round(pods_per_core_ * to_cores(observation.open_cpu)))},
            "in step with the servers that are on"};
  }

  std::optional<Seconds> window_s() const override { return std::nullopt; }

  std::optional<int> needed_pods(double request_rate, double pod_rate) const override {
    // Above this utilisation, the wait in a pod's queue grows steeply.
    constexpr double highest_lasting_load = 0.7;
    return within_bounds(std::ceil(request_rate / (highest_lasting_load * pod_rate)));
  }

 private:
  int within_bounds(double pods) const {
    return static_cast<int>(
        std::clamp<double>(pods, tenant_->fewest_replicas(), tenant_->max_replicas));
  }

  const Tenant* tenant_;
  double pods_per_core_;
};

// The least that any server offers, so that one density fits on all of them.
struct PerCore {
  double pods = never;
  double memory = never;
  double server_cores = never;  // of the smallest server
};

PerCore room_per_core(const Site& site) {
  PerCore room;
  for (const Server& server : site.servers) {
    // A server with under half of its CPU left for tenants would set a low density for all. It is
    // left out, and its share of the pods goes to the others.
    if (const double cores = to_cores(server.capacity.cpu);
        2 * server.capacity.cpu >= server.all_cpu()) {
      room.pods = std::min(room.pods, static_cast<double>(server.capacity.pods) / cores);
      room.memory = std::min(room.memory, static_cast<double>(server.capacity.memory) / cores);
      room.server_cores = std::min(room.server_cores, cores);
    }
  }
  // If that leaves none, densities go in steps of one pod a core.
  room.server_cores = room.server_cores == never ? 1 : room.server_cores;
  return room;
}

// Whether enough of its pods to use all of a server's CPU would leave most of its memory free.
bool has_cheap_pods(const Site& site, const Tenant& tenant) {
  constexpr double most_memory = 0.25;
  const PerCore room = room_per_core(site);
  const double cores_a_pod =
      std::min(room.server_cores, saturated_rate(site, tenant) * tenant.service.cpu_per_request_s);
  return tenant.pod.extended.empty() && tenant.anti_affinity.empty() &&
         static_cast<double>(tenant.pod.memory) / cores_a_pod <= most_memory * room.memory;
}

double share_of_work(const Site& site, const History& past, std::span<const std::size_t> tenants) {
  Seconds theirs_s = 0;
  Seconds all_s = 0;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const Seconds cpu_s = past.demand[tenant].requests_between(0, past.length_s) *
                          site.tenants[tenant].service.cpu_per_request_s;
    all_s += cpu_s;
    theirs_s += std::ranges::count(tenants, tenant) > 0 ? cpu_s : 0;
  }
  return all_s > 0 ? theirs_s / all_s : 1;
}

std::vector<std::size_t> tenants_of(const Policy& policy) {
  std::vector<std::size_t> own;
  for (std::size_t tenant = 0; tenant < policy.scale.size(); ++tenant) {
    if (policy.scale[tenant].method == per_server) {
      own.push_back(tenant);
    }
  }
  return own;
}

// The share of each server that this method's pods may fill. Were it all, they would take up any
// server that is started for another tenant.
double own_share(const SitePast& past, const Policy& policy) {
  constexpr double most_beside_others = 0.5;
  const std::vector<std::size_t> own = tenants_of(policy);
  return own.size() == policy.scale.size()
             ? 1
             : most_beside_others * share_of_work(past.site(), past.history(), own);
}

// A tenant's past requests, counted by the request rate per powered core at which they came. The
// key is the logarithm of that rate, rounded up.
using RateHistogram = std::map<int, double>;
// Buckets 5% wide overstate a rate by no more than that, and keep the histogram small.
constexpr double bucket_ratio = 1.05;

// A node scaler is late by about a boot. So the cores that are on in a minute are taken to be those
// for the peak of the five minutes that ended five minutes earlier.
double peak_before_a_boot(std::span<const double> work) {
  constexpr std::size_t minutes_looked_back = 10;
  const std::size_t recent = std::min(work.size(), minutes_looked_back);
  return std::ranges::max(work.last(recent).first((recent + 1) / 2));
}

std::vector<RateHistogram> rate_histograms(const SitePast& past, double server_cores) {
  const Site& site = past.site();
  std::vector<RateHistogram> histograms(site.tenants.size());
  std::vector<double> work;  // the site's busy cores in each minute
  for (std::size_t minute = 0;
       minute_s * static_cast<double>(minute + 1) <= past.history().length_s; ++minute) {
    const Seconds from = minute_s * static_cast<double>(minute);
    const auto rate_of = [&](std::size_t tenant) {
      return past.history().demand[tenant].requests_between(from, from + minute_s) / minute_s;
    };
    work.push_back(0);
    for (std::size_t tenant = 0; tenant < histograms.size(); ++tenant) {
      work.back() += rate_of(tenant) * site.tenants[tenant].service.cpu_per_request_s;
    }
    const double servers =
        std::max<double>(site.min_servers, std::ceil(peak_before_a_boot(work) / server_cores));
    for (std::size_t tenant = 0; tenant < histograms.size(); ++tenant) {
      if (const double rate = rate_of(tenant); rate > 0) {
        const double bucket = std::log(rate / (server_cores * servers)) / std::log(bucket_ratio);
        histograms[tenant][static_cast<int>(std::ceil(bucket))] += rate;
      }
    }
  }
  return histograms;
}

// The share of its error budget that the tenant would spend for want of pods alone.
double spent_at_density(const SitePast& past, std::size_t index, const RateHistogram& histogram,
                        double pods_per_core, double server_cores) {
  constexpr double least_budget = 1e-9;  // so that an SLO of 100% does not divide by zero
  const Tenant& tenant = past.site().tenants[index];
  const SteadyLoad& steady = past.steady_load(index);
  const double capacity = pods_per_core * saturated_rate(past.site(), tenant);
  const auto pods = static_cast<std::size_t>(std::ceil(pods_per_core * server_cores));
  double requests = 0;
  double misses = 0;
  for (const auto& [bucket, count] : histogram) {
    requests += count;
    misses += count * (steady.missed_at(std::pow(bucket_ratio, bucket) / capacity, pods) -
                       steady.missed_at(0, pods));
  }
  return misses / std::max(least_budget, requests * (1 - tenant.slo.within));
}

// Of pod slots, memory, CPU requests and CPU that is burnt while idle, for each core.
using Amounts = std::array<double, 4>;

Amounts needs_of_a_pod(const Site& site, const Policy& policy, std::size_t tenant) {
  return {1, static_cast<double>(site.tenants[tenant].pod.memory),
          to_cores(policy.cpu_requests[tenant]), to_cores(site.tenants[tenant].service.idle_cpu)};
}

Amounts room_for_pods(const SitePast& past, const Policy& policy) {
  // Of a server's pod slots and memory. The rest is for pods that the plan does not know.
  constexpr double fullest = 0.95;
  // Of a server's CPU. What pods use while idle costs energy, and serves no request.
  constexpr double most_idle_cpu = 0.25;
  constexpr double rounding = 1e-9;  // so that pods which fill a server exactly still fit
  const PerCore room = room_per_core(past.site());
  // Each server keeps room for the extra pod of the largest rollout.
  double reservable_cpu = 1;
  for (const std::size_t tenant : tenants_of(policy)) {
    reservable_cpu =
        std::min(reservable_cpu, 1 - to_cores(policy.cpu_requests[tenant]) / room.server_cores);
  }
  const double own = own_share(past, policy);
  return {own * fullest * room.pods, own * fullest * room.memory,
          std::min(reservable_cpu, 2 * own) + rounding, most_idle_cpu};
}

// Whole pods a server keep the servers' loads equal. But with many tenants, a pod of each takes too
// much of a small server, so the steps become fractions of a pod.
double density_step(const Site& site) {
  constexpr double most_tenants_with_whole_pods = 12;
  const double steps_a_pod =
      std::ceil(static_cast<double>(site.tenants.size()) / most_tenants_with_whole_pods);
  return 1 / (room_per_core(site).server_cores * steps_a_pod);
}

// Gives pods a step at a time to the tenant that `lacks` them most, until the servers are full or
// none lacks any. Every tenant gets one step, even if that does not fit.
Policy filled(const SitePast& past, Policy policy,
              const std::function<double(std::size_t tenant, double density)>& lacks) {
  const double step = density_step(past.site());
  Amounts left = room_for_pods(past, policy);
  std::vector<double> densities(policy.scale.size());
  std::vector<double> lacking(policy.scale.size());
  for (const std::size_t tenant : tenants_of(policy)) {
    lacking[tenant] = never;
  }
  while (!lacking.empty() && std::ranges::max(lacking) > 0) {
    const std::size_t worst = std::ranges::max_element(lacking) - lacking.begin();
    Amounts needs = needs_of_a_pod(past.site(), policy, worst);
    std::ranges::transform(needs, needs.begin(), [&](double need) { return step * need; });
    if (densities[worst] > 0 && !std::ranges::equal(needs, left, std::less_equal{})) {
      lacking[worst] = 0;
      continue;
    }
    std::ranges::transform(left, needs, left.begin(), std::minus{});
    densities[worst] += step;
    lacking[worst] = lacks(worst, densities[worst]);
  }
  for (const std::size_t tenant : tenants_of(policy)) {
    policy.scale[tenant].settings = {{density_key, densities[tenant]}};
  }
  return policy;
}

// Requests are only weights here, so they are lowered together before any pod is given up.
Policy with_requests_that_fit(const SitePast& past, const Policy& policy) {
  constexpr std::size_t cpu_requests = 2;
  constexpr int least_percent = 50;
  Policy lowered = policy;
  const auto fits = [&] {
    double cores = 0;
    for (const std::size_t tenant : tenants_of(lowered)) {
      cores += lowered.scale[tenant].settings[density_key].get<double>() *
               to_cores(lowered.cpu_requests[tenant]);
    }
    return cores <= room_for_pods(past, lowered)[cpu_requests];
  };
  for (int percent = 97; percent > least_percent && !fits(); percent -= 3) {
    std::vector<Millicores> requests = policy.cpu_requests;
    for (const std::size_t tenant : tenants_of(policy)) {
      const Millicores request = requests[tenant] * percent / 100;
      requests[tenant] = request < 50 ? request : request / 5 * 5;
    }
    lowered = with_overcommit(policy, past.site(), policy.overcommit, requests);
  }
  return lowered;
}

// A crowded server divides its CPU by request. A tenant whose error budget is little CPU time would
// spend it all in a few crowded minutes, so it gets more weight than one that can afford them.
std::vector<double> weights_by_budget(const SitePast& past) {
  // At most eight times as much, or the heaviest pods' requests would fill the server.
  constexpr double most_doublings = 3;
  constexpr Seconds least_budget_s = 1e-9;  // for a tenant with no requests, or an SLO of 100%
  std::vector<Seconds> budgets_s;
  for (const Tenant& tenant : past.site().tenants) {
    const double requests =
        past.history().demand[budgets_s.size()].requests_between(0, past.history().length_s);
    budgets_s.push_back(requests * (1 - tenant.slo.within) * tenant.service.cpu_per_request_s +
                        least_budget_s);
  }
  const Seconds largest_s = std::ranges::max(budgets_s);
  std::vector<double> weights(budgets_s.size());
  std::ranges::transform(budgets_s, weights.begin(), [&](Seconds budget_s) {
    return std::exp2(std::min(most_doublings, std::round(std::log2(largest_s / budget_s))));
  });
  return weights;
}

// CPU requests in proportion to the weights. All are raised together until each is above its
// tenant's floor, as raising only the low ones would change the proportions.
std::vector<Millicores> requests_in_proportion(const SitePast& past,
                                               const std::vector<double>& weights) {
  // Of each server's CPU. The other half is for rollouts, rounding, and other tenants' pods.
  constexpr double reserved_share = 0.5;
  const std::vector<Choice>& scale = past.policy().scale;
  double weight_per_core = 0;
  double cores_per_weight = 0;
  for (const std::size_t index : tenants_of(past.policy())) {
    const Tenant& tenant = past.site().tenants[index];
    weight_per_core += weights[index] * scale[index].settings[density_key].get<double>();
    if (tenant.least_cpu_request() < tenant.pod.cpu_request) {
      cores_per_weight =
          std::max(cores_per_weight, to_cores(tenant.least_cpu_request()) / weights[index]);
    }
  }
  cores_per_weight = std::max(cores_per_weight, reserved_share / weight_per_core);
  return requests_for(past, [&](std::size_t tenant) {
    return scale[tenant].method == per_server ? weights[tenant] * cores_per_weight
                                              : mean_pod_use(past, tenant);
  });
}

class PerServerFitting : public SiteFitting {
 public:
  // It runs more pods than any HPA, so it wins only by energy, or where HPAs are too slow, and only
  // if the tenants whose pods are cheap bring a good part of the work.
  std::vector<std::size_t> tenants_to_try(const Site& site, const History& past,
                                          const Outlook& outlook) const override {
    constexpr double good_part = 1.0 / 3;
    std::vector<std::size_t> tenants;
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      if (outlook.is_named || has_cheap_pods(site, site.tenants[tenant])) {
        tenants.push_back(tenant);
      }
    }
    const bool may_win = (outlook.switching_off_pays || !outlook.hpas_have_margin) &&
                         share_of_work(site, past, tenants) >= good_part;
    return outlook.is_named || may_win ? tenants : std::vector<std::size_t>();
  }

  // How many pods a server holds depends on what they request.
  Policy refitted(const SitePast& past, Policy policy) const override {
    // More pods would save less of the budget than a replay can tell from noise.
    constexpr double negligible_spending = 0.02;
    const double server_cores = room_per_core(past.site()).server_cores;
    const std::vector<RateHistogram> histograms = rate_histograms(past, server_cores);
    return filled(past, std::move(policy), [&](std::size_t tenant, double density) {
      return spent_at_density(past, tenant, histograms[tenant], density, server_cores) -
             negligible_spending;
    });
  }

  // Each tenant keeps about the same share of what it was to have.
  Policy within_room(const SitePast& past, Policy policy) const override {
    const double half_step = density_step(past.site()) / 2;
    const auto lacks = [&](std::size_t tenant, double density) {
      return 1 - (density + half_step) / policy.scale[tenant].settings[density_key].get<double>();
    };
    Policy fewer = filled(past, policy, lacks);
    if (policy.overcommit != searched_requests) {
      return fewer;
    }
    // Lower requests win no pod if it is memory or slots that are short.
    Policy lighter = filled(past, with_requests_that_fit(past, policy), lacks);
    const auto is_alike = [&](std::size_t tenant) {
      return lighter.scale[tenant] == fewer.scale[tenant];
    };
    return std::ranges::all_of(tenants_of(policy), is_alike) ? fewer : lighter;
  }

  // With requests so small that they limit nothing, and servers switched by a middling rule.
  std::optional<Policy> pilot_policy(const SitePast& past) const override {
    constexpr Millicores smallest_request = 10;
    const std::vector requests(past.site().tenants.size(), smallest_request);
    Policy policy = with_overcommit(past.policy(), past.site(), "", requests);
    policy.power = plain_reactive_choice(past);
    return policy;
  }

  // Above a floor, unequal weights take room from pods. So equal weights are tried too, and the
  // square roots, which lie between.
  RequestSets requests_to_search(const SitePast& past) const override {
    RequestSets options;
    for (const double power : {0.5, 0.0, 1.0}) {
      std::vector<double> weights = weights_by_budget(past);
      std::ranges::transform(weights, weights.begin(),
                             [&](double weight) { return std::pow(weight, power); });
      options.push_back(requests_in_proportion(past, weights));
    }
    return options;
  }

  std::string_view cause_with_servers_off() const override {
    return "while too few servers were on, as its pods come and go with them; raise min_servers or "
           "spare_servers";
  }
};

// Its pods are its minimum, as none is started for a burst.
Json denser(const Tenant& /*tenant*/, Json settings, const Caution& caution) {
  settings[density_key] = settings[density_key].get<double>() * caution.at_least;
  return settings;
}

}  // namespace

ScalingMethod per_server_scaling() {
  static const PerServerFitting fitting;
  return {.name = per_server,
          .meaning = "a fixed number of small pods for each server that is on",
          .start = start_new<PerServer>,
          .with_request = same_with_any_request,
          .with_caution = denser,
          .feedback = Feedback::by_node_scaler,
          .site_fitting = &fitting};
}

}  // namespace edgewise
