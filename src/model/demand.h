#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "model/series.h"

namespace edgewise {

// One tenant's arrival rate over time, counted from the start of the history. In a gap the last
// known rate goes on; a gap at the very start takes the first.
class Demand {
 public:
  // `counts` has a value, and starts at or before `history_start`.
  Demand(const Series& counts, UnixTime history_start, double scale);

  std::size_t intervals() const { return rates_.size(); }
  std::size_t interval_at(Seconds time) const;  // the nearest, for a time outside them all
  Seconds start_of(std::size_t interval) const {
    return origin_ + interval_s_ * static_cast<double>(interval);
  }
  double rate(std::size_t interval) const { return rates_[interval]; }  // requests a second
  bool is_known(std::size_t interval) const {
    return gaps_before_[interval + 1] == gaps_before_[interval];
  }

  double requests_between(Seconds from, Seconds to) const {
    return std::max(0.0, requests_before(to) - requests_before(from));
  }
  bool is_known_between(Seconds from, Seconds to) const {
    return gaps_before_.back() == 0 || known_share(from, to) == 1;
  }
  double known_share(Seconds from, Seconds to) const;

  // Without the intervals that end after `end`.
  Demand until(Seconds end) const;
  Demand times(double factor) const;

  bool operator==(const Demand&) const = default;

 private:
  // The sum has no jumps, so it does not matter which side of a boundary rounding picks.
  double requests_before(Seconds time) const {
    const auto interval = static_cast<std::size_t>(
        std::clamp<std::int64_t>(static_cast<std::int64_t>((time - origin_) * intervals_a_second_),
                                 0, std::ssize(rates_) - 1));
    return requests_before_[interval] + rates_[interval] * (time - start_of(interval));
  }

  Seconds origin_;
  Seconds interval_s_;
  double intervals_a_second_ = 1 / interval_s_;
  std::vector<double> rates_;
  std::vector<double> requests_before_{0};
  std::vector<std::size_t> gaps_before_{0};
};

// A stretch of the history to replay. What lies between `warm_up` and `start` is run but not
// scored. Both are whole minutes.
struct Window {
  Seconds warm_up = 0;
  Seconds start = 0;
  Seconds end = 0;
};

// The span of time that every tenant's demand covers.
struct History {
  UnixTime start = 0;
  Seconds length_s = 0;
  std::vector<Demand> demand;                  // in the order of the site's tenants
  std::map<std::size_t, Demand> hosted_cores;  // by server: its workloads' CPU use, as the rate
  std::map<std::size_t, Demand> replicas;  // by tenant: the counts that it really had, as the rate
  std::vector<Demand> other_pods;          // the same, for each of the site's other workloads

  bool operator==(const History&) const = default;
};

// For a site that has only this tenant.
History history_of_tenant(const History& history, std::size_t tenant);

inline constexpr double default_held_out_share = 0.3;

// The end of the history, from `holdout_start`, after an hour's warm-up.
Window held_out_window(const History& history, Seconds holdout_start);

// All that a fit may see: the intervals that are over before the held-out window's warm-up.
History past_of(const History& history, const Window& held_out);

// The whole of `past`, its first hour as the warm-up.
Window fitted_window(const History& past);

}  // namespace edgewise
