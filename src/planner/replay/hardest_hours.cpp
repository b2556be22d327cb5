#include "planner/replay/hardest_hours.h"

#include <algorithm>
#include <functional>

#include "planner/replay/score.h"

namespace edgewise {
namespace {

constexpr std::size_t minutes_an_hour = 60;
constexpr double many_requests = 4e6;

struct Hour {
  Seconds start = 0;
  double requests = 0;
  double strain = 0;
};

std::vector<Hour> hours_of(const Site& site, const Recording& recording, std::size_t first) {
  // The fast world can overlook misses, and those are likeliest where a tenant is busiest. So an
  // hour is charged at least this share of what its requests may miss, times their height.
  constexpr double least_spent = 0.02;
  std::vector<Hour> hours;
  for (std::size_t minute = first; minute < recording.minutes(); minute += minutes_an_hour) {
    hours.push_back({.start = recording.start_of(minute)});
  }
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const std::vector<TenantMinute>& minutes = recording.tenants[tenant];
    const Slo& slo = site.tenants[tenant].slo;
    const double offered = std::max(1.0, requests_in(minutes, first, minutes.size()).offered);
    for (std::size_t at = 0; at < hours.size(); ++at) {
      const std::size_t from = first + at * minutes_an_hour;
      const RequestCounts counts = requests_in(minutes, from, from + minutes_an_hour);
      const double share = counts.offered / offered;
      hours[at].requests += counts.offered;
      hours[at].strain +=
          std::max({(counts.late + counts.lost) / std::max(1.0, (1 - slo.within) * offered),
                    counts.lost / std::max(1.0, slo.loss * offered),
                    least_spent * share * share * static_cast<double>(hours.size())});
    }
  }
  return hours;
}

double requests_of(const History& history, const Window& window) {
  double requests = 0;
  for (const Demand& demand : history.demand) {
    requests += demand.requests_between(window.warm_up, window.end);
  }
  return requests;
}

}  // namespace

std::optional<double> requests_to_follow(const Site& site, const History& history,
                                         const Window& window) {
  // A change of worlds would spread their connections evenly again.
  if (std::ranges::any_of(site.tenants, [](const Tenant& tenant) {
        return tenant.service.balancer == Balancer::connections;
      })) {
    return std::nullopt;
  }
  constexpr double exact_share = 0.1;
  const double requests = requests_of(history, window);
  return requests > many_requests
             ? std::optional(std::max(many_requests / 2, exact_share * requests))
             : std::nullopt;
}

std::vector<ExactSpan> hardest_hours(const Site& site, const Recording& recording,
                                     const Window& window, double most_requests) {
  std::vector<Hour> hours = hours_of(site, recording, recording.minute_at(window.start));
  std::ranges::stable_sort(hours, std::greater{}, &Hour::strain);
  std::size_t taken = 0;
  for (; taken < hours.size() && most_requests > 0; ++taken) {
    most_requests -= hours[taken].requests;
  }
  hours.resize(taken);
  std::ranges::sort(hours, {}, &Hour::start);

  std::vector<ExactSpan> spans;
  for (const Hour& hour : hours) {
    if (spans.empty() || spans.back().to < hour.start) {
      spans.push_back({.from = hour.start});
    }
    spans.back().to = hour.start + hour_s;
  }
  return spans;
}

}  // namespace edgewise
