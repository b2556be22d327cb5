#include "packing/quota/quota.h"

#include <algorithm>

namespace edgewise::packing {
namespace {

// What nobody holds of the shared pool.
double free_pool(const QuotaRules& rules, std::span<const SliceAccount> slices) {
  double free = rules.total;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    free -= std::max(slices[i].held, rules.private_shares[i]);
  }
  return std::max(free, 0.0);
}

// Returns what the slice took from the pool.
double grant_from_pool(const QuotaRules& rules, double private_share, double ask, double free,
                       SliceAccount& slice) {
  if (ask <= 0 || slice.held >= rules.cap || free <= rules.floor) {
    return 0;
  }
  const bool within = slice.held - private_share <= rules.threshold;
  ++(within ? slice.asks_within_threshold : slice.asks_past_threshold);
  const double discount =
      static_cast<double>(slice.asks_within_threshold) /
      static_cast<double>(slice.asks_within_threshold + slice.asks_past_threshold);
  const double granted = std::min({discount * ask, free - rules.floor, rules.cap - slice.held});
  slice.held += granted;
  return granted;
}

}  // namespace

void grant_requests(const QuotaRules& rules, std::span<const double> asks,
                    std::span<SliceAccount> slices) {
  double free = free_pool(rules, slices);
  for (std::size_t i = 0; i < slices.size(); ++i) {
    SliceAccount& slice = slices[i];
    const double own = std::clamp(rules.private_shares[i] - slice.held, 0.0, asks[i]);
    slice.held += own;
    const double shared =
        grant_from_pool(rules, rules.private_shares[i], asks[i] - own, free, slice);
    free -= shared;
    slice.unmet += asks[i] - own - shared;
  }
}

void close_period(const QuotaRules& rules, std::span<SliceAccount> slices) {
  const auto room = [&](const SliceAccount& slice) {
    return std::clamp(rules.cap - slice.held, 0.0, slice.unmet);
  };
  // Slices that fill up soonest come first, so that what they cannot take goes to the rest.
  std::vector<SliceAccount*> wanting;
  double unmet = 0;
  for (SliceAccount& slice : slices) {
    if (room(slice) > 0) {
      wanting.push_back(&slice);
      unmet += slice.unmet;
    }
  }
  std::ranges::stable_sort(wanting, {},
                           [&](const SliceAccount* slice) { return room(*slice) / slice->unmet; });
  double free = free_pool(rules, slices);
  for (SliceAccount* slice : wanting) {
    const double part = slice->unmet / std::max(unmet, slice->unmet);
    const double granted = std::min(room(*slice), free * part);
    unmet -= slice->unmet;
    free -= granted;
    slice->held += granted;
    slice->unmet -= granted;
  }
}

std::vector<double> holdings_for(const QuotaRules& rules, std::span<const double> demands,
                                 int ticks) {
  std::vector<double> asks(demands.size());
  std::ranges::transform(demands, asks.begin(), [&](double demand) { return demand / ticks; });
  std::vector<SliceAccount> slices(demands.size());
  for (int tick = 0; tick < ticks; ++tick) {
    grant_requests(rules, asks, slices);
  }
  close_period(rules, slices);
  std::vector<double> holdings(slices.size());
  std::ranges::transform(slices, holdings.begin(), &SliceAccount::held);
  return holdings;
}

}  // namespace edgewise::packing
