#include "model/demand.h"

#include <algorithm>

namespace edgewise {
namespace {

constexpr Seconds warm_up_s = hour_s;

// Keeps a time on a boundary from slipping into the wrong interval by rounding.
constexpr Seconds instant_s = 1e-6;

}  // namespace

Demand::Demand(const Series& counts, UnixTime history_start, double scale)
    : origin_(counts.start - history_start), interval_s_(counts.interval_s) {
  double known =
      **std::ranges::find_if(counts.values, [](const auto& count) { return count.has_value(); });
  for (const auto& count : counts.values) {
    known = count.value_or(known);
    rates_.push_back(known * scale / interval_s_);
    requests_before_.push_back(requests_before_.back() + rates_.back() * interval_s_);
    gaps_before_.push_back(gaps_before_.back() + (count ? 0 : 1));
  }
}

std::size_t Demand::interval_at(Seconds time) const {
  const auto last = static_cast<double>(rates_.size() - 1);
  return static_cast<std::size_t>(std::clamp((time - origin_) / interval_s_, 0.0, last));
}

double Demand::known_share(Seconds from, Seconds to) const {
  const std::size_t first = interval_at(from + instant_s);
  const std::size_t end = std::max(first, interval_at(to - instant_s)) + 1;
  return 1 - static_cast<double>(gaps_before_[end] - gaps_before_[first]) /
                 static_cast<double>(end - first);
}

Demand Demand::until(Seconds end) const {
  std::size_t kept = interval_at(end + instant_s);
  kept += kept == 0 || start_of(kept + 1) <= end + instant_s ? 1 : 0;
  Demand past = *this;
  past.rates_.resize(kept);
  past.requests_before_.resize(kept + 1);
  past.gaps_before_.resize(kept + 1);
  return past;
}

Demand Demand::times(double factor) const {
  Demand scaled = *this;
  for (std::vector<double>* values : {&scaled.rates_, &scaled.requests_before_}) {
    std::ranges::transform(*values, values->begin(), [&](double value) { return value * factor; });
  }
  return scaled;
}

Window held_out_window(const History& history, Seconds holdout_start) {
  return {.warm_up = std::max(0.0, holdout_start - warm_up_s),
          .start = holdout_start,
          .end = history.length_s};
}

History past_of(const History& history, const Window& held_out) {
  History past{.start = history.start, .length_s = held_out.warm_up};
  for (const Demand& demand : history.demand) {
    past.demand.push_back(demand.until(held_out.warm_up));
    const Seconds last_whole = demand.start_of(demand.interval_at(held_out.warm_up + instant_s));
    past.length_s = std::clamp(last_whole, 0.0, past.length_s);
  }
  for (const auto& [server, cores] : history.hosted_cores) {
    past.hosted_cores.emplace(server, cores.until(held_out.warm_up));
  }
  for (const auto& [tenant, replicas] : history.replicas) {
    past.replicas.emplace(tenant, replicas.until(held_out.warm_up));
  }
  for (const Demand& pods : history.other_pods) {
    past.other_pods.push_back(pods.until(held_out.warm_up));
  }
  return past;
}

History history_of_tenant(const History& history, std::size_t tenant) {
  History own{
      .start = history.start, .length_s = history.length_s, .demand = {history.demand[tenant]}};
  if (const auto found = history.replicas.find(tenant); found != history.replicas.end()) {
    own.replicas.emplace(0, found->second);
  }
  return own;
}

Window fitted_window(const History& past) {
  return {.warm_up = 0, .start = warm_up_s, .end = past.length_s};
}

}  // namespace edgewise
