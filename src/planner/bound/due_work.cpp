#include "planner/bound/due_work.h"

#include <algorithm>
#include <cmath>

namespace edgewise {
namespace {

// Requests in a gap are not scored, so no SLO needs them served.
double scored_requests(const Demand& demand, Seconds from, Seconds to) {
  double requests = 0;
  for (std::size_t at = demand.interval_at(from);
       from < to && at < demand.intervals() && demand.start_of(at) < to; ++at) {
    const Seconds overlap_s =
        std::min(to, demand.start_of(at + 1)) - std::max(from, demand.start_of(at));
    requests += demand.is_known(at) ? demand.rate(at) * std::max(0.0, overlap_s) : 0;
  }
  return requests;
}

// The last of an SLO's windows is moved back to be a whole one. The requests that it shares with
// the one before earn an allowance in both.
double requests_judged(const Slo& slo, const Demand& demand, const Window& window) {
  const double requests = scored_requests(demand, window.start, window.end);
  const double minutes = std::ceil((window.end - window.start) / minute_s);
  const double each = std::max(1.0, std::floor(slo.window_s.value_or(never) / minute_s));
  const double left_over = std::fmod(minutes, each);
  if (each >= minutes || left_over == 0) {
    return requests;
  }
  return requests + scored_requests(demand, window.start + (minutes - each) * minute_s,
                                    window.start + (minutes - left_over) * minute_s);
}

}  // namespace

DueWork::DueWork(const Site& site, const History& history, const Window& window, double deviations)
    : minutes_(static_cast<std::size_t>((window.end - window.start) / minute_s)),
      due_(minutes_ * site.tenants.size()) {
  double variance = 0;
  for (std::size_t index = 0; index < site.tenants.size(); ++index) {
    const Slo& slo = site.tenants[index].slo;
    const Service& service = site.tenants[index].service;
    const Demand& demand = history.demand[index];
    const auto work_s = [&](Seconds from, Seconds to) {
      return scored_requests(demand, from, to) * service.cpu_per_request_s;
    };
    for (std::size_t minute = 0; minute < minutes_; ++minute) {
      const Seconds from = window.start + minute_s * static_cast<double>(minute);
      const Seconds to = from + minute_s;
      due_[minute * site.tenants.size() + index] = {
          work_s(from, to - std::min(slo.latency_s, service.timeout_s)) / minute_s,
          work_s(from, to - service.timeout_s) / minute_s};
    }

    const double judged = requests_judged(slo, demand, window);
    const auto allowed_s = [&](double share) {
      return (share * judged + deviations * std::sqrt(share * judged)) * service.cpu_per_request_s;
    };
    allowances_.push_back(
        {allowed_s(1 - slo.within), allowed_s(std::min(slo.loss, 1 - slo.within))});

    // The last requests may be served after the window is over.
    const Seconds all_s = work_s(window.start, window.end - service.timeout_s);
    least_done_s_ += std::max(0.0, all_s - allowances_.back().lost_s);
    // A Poisson sum of n CPU times has variance n * E[time^2].
    variance += all_s * service.cpu_per_request_s * (1 + std::pow(service.cv, 2));
  }
  least_done_s_ = std::max(0.0, least_done_s_ - deviations * std::sqrt(variance));
}

}  // namespace edgewise
