// `price`: when the site is full, its CPU goes to the pods that are worth most. A pod is worth the
// chance that it will be needed, at the tenant's present load, times the part of the tenant's error
// budget that it then saves, times a weight that falls with priority and rises with debt.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "model/errors.h"
#include "model/scheduling/capacity.h"
#include "policy/error_budget.h"
#include "policy/forecast/signal.h"
#include "policy/share/allotment.h"

namespace edgewise {
namespace {

constexpr std::array chances{1.0, 0.5, 0.2, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0001};

class Market : public Allotment {
 public:
  Market(const Site& site, const Json& settings, const Json& state)
      : Allotment(site, settings, state) {
    for (const Tenant& tenant : site.tenants) {
      const Json& own = settings["tenants"][tenant.name];
      std::vector<double> edges = numbers_at(own, "levels");
      if (edges.empty()) {
        throw ValueError("levels: write at least one");
      }
      std::vector<double> pods = numbers_at(own, "pods", edges.size() * chances.size());
      bidders_.push_back({&tenant, number_at(own, "worth", 0, never), std::move(edges),
                          std::move(pods),
                          ErrorBudget(tenant.slo, value_at(own, "feedback"),
                                      part_of(state, tenant.name.c_str()))});
    }
  }

  Json own_state() const override {
    Json debts = Json::object();
    for (const Bidder& bidder : bidders_) {
      debts[bidder.tenant->name] = bidder.budget.state();
    }
    return debts;
  }

 private:
  struct Bidder {
    const Tenant* tenant;
    double worth;  // of a core that is sure to be needed
    std::vector<double> edges;
    std::vector<double> pods;  // by level and chance: so many or more are needed that often
    ErrorBudget budget;
  };
  // What a tenant offers for its cores, up to a total.
  struct Bid {
    double price;
    std::size_t tenant;
    double cores;
  };

  void collect_bids(const Observation& observation) {
    bids_.clear();
    for (std::size_t tenant = 0; tenant < bidders_.size(); ++tenant) {
      const Bidder& bidder = bidders_[tenant];
      const TenantSample* sample = observation.tenants[tenant].sample;
      const double rate = sample ? sample->arrivals / sample->length_s : bidder.edges.back();
      const double beyond = bidder.edges.back() > 0 ? std::max(1.0, rate / bidder.edges.back()) : 1;
      const std::size_t first = level_of(bidder.edges, rate) * chances.size();
      const double worth = bidder.worth * std::pow(bidder.budget.caution(), 2);
      bids_.push_back({never, tenant, bidder.tenant->fewest_replicas() * pod_cores(tenant)});
      for (std::size_t at = 0; at < chances.size(); ++at) {
        bids_.push_back({worth * chances[at], tenant,
                         std::ceil(beyond * bidder.pods[first + at]) * pod_cores(tenant)});
      }
      bids_.push_back({worth * chances.back() / 10, tenant, pool()});
    }
    std::ranges::sort(bids_, std::greater{},
                      [](const Bid& bid) { return std::pair(bid.price, bid.tenant); });
  }

  // A bid raises its tenant's limit whether or not the tenant wants that much now, but takes from
  // the pool only what it wants.
  void divide(const Observation& observation, std::span<const double> wishes,
              std::span<double> limits) override {
    for (std::size_t tenant = 0; tenant < bidders_.size(); ++tenant) {
      if (const TenantSample* sample = observation.tenants[tenant].sample) {
        bidders_[tenant].budget.spend(*sample);
      }
    }
    if (std::accumulate(wishes.begin(), wishes.end(), 0.0) < pool()) {
      std::ranges::fill(limits, pool());
      return;
    }
    collect_bids(observation);
    std::ranges::fill(limits, 0);
    double left = pool();
    for (const Bid& bid : bids_) {
      const double held = std::min(limits[bid.tenant], wishes[bid.tenant]);
      limits[bid.tenant] = std::max(limits[bid.tenant], std::min(bid.cores, held + left));
      left -= std::min(limits[bid.tenant], wishes[bid.tenant]) - held;
    }
  }

  std::vector<Bidder> bidders_;
  std::vector<Bid> bids_;
};

// Adds what the tenant needs at each level of its rate. A pod that is given up takes a while to
// come back, so the need is the peak of that while.
void describe_needs(const SitePast& past, std::size_t index, Json& own) {
  constexpr int most_levels = 12;
  const Tenant& tenant = past.site().tenants[index];
  const Signal signal = rate_signal(past.site(), past.history(), index);
  Horizon horizon = pod_horizon(past.site(), tenant);
  horizon.to_s *= 2;
  const std::vector<double> edges = level_edges(signal.sampled, most_levels);
  std::vector<std::vector<double>> peaks(edges.size());
  for (std::size_t at = 0; at < signal.sampled.size(); ++at) {
    if (const double peak = signal.peak_after(at, horizon);
        !std::isnan(peak + signal.sampled[at])) {
      peaks[level_of(edges, signal.sampled[at])].push_back(peak);
    }
  }
  // At half the budget, since the tenant also misses while its pods start.
  Slo strict = tenant.slo;
  strict.within = (1 + strict.within) / 2;
  const double pod_rate =
      saturated_rate(past.site(), tenant) *
      past.steady_load(index).highest_load_within(strict, std::ranges::max(past.replicas(index)));
  own["levels"] = edges;
  for (std::vector<double>& seen : peaks) {
    seen.push_back(0);
    std::ranges::sort(seen, std::greater{});
    for (const double chance : chances) {
      const auto rank = static_cast<std::size_t>(
          chance * static_cast<double>(std::max<std::size_t>(seen.size(), 2) - 2));
      own["pods"].push_back(std::ceil(seen[rank] / pod_rate));
    }
  }
  own["feedback"] = ErrorBudget::fit(past.site(), past.history(), index);
  const double budget = own["feedback"]["requests"].get<double>() * (1 - tenant.slo.within);
  own["worth"] = pod_rate / own["pod_cores"].get<double>() / std::max(1.0, budget);
}

// Finds the most equal weights with which the most tenants keep their SLOs, higher priorities
// first.
Json fit_price(const SitePast& past) {
  const Site& site = past.site();
  Json flat = allotment_settings(site, std::vector<double>(site.tenants.size()));
  std::vector<int> priorities;
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    describe_needs(past, tenant, flat["tenants"][site.tenants[tenant].name]);
    priorities.push_back(site.tenants[tenant].priority);
  }
  std::ranges::sort(priorities);
  priorities.erase(std::ranges::unique(priorities).begin(), priorities.end());

  Json best;
  SiteTrial safest;
  for (const double ratio : {2.0, 10.0, 100.0, 10'000.0}) {
    Policy policy = past.policy();
    policy.share = {"price", flat};
    for (const Tenant& tenant : site.tenants) {
      const auto rank = std::ranges::find(priorities, tenant.priority) - priorities.begin();
      Json& worth = policy.share.settings["tenants"][tenant.name]["worth"];
      worth = worth.get<double>() * std::pow(ratio, -static_cast<double>(rank));
    }
    SiteTrial trial = past.fast_trial(policy);
    if (best.is_null() || is_safer(trial, safest, site)) {
      best = std::move(policy.share.settings);
      safest = std::move(trial);
    }
  }
  return best;
}

}  // namespace

SharingMethod price_sharing() {
  return {.name = "price",
          .meaning = "pods go where they save the most error budget",
          .fit = fit_price,
          .start = start_new<Market>,
          .reads = RequestMetrics::misses};
}

}  // namespace edgewise
