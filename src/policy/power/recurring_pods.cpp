#include "policy/power/recurring_pods.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "model/local_clock.h"

namespace edgewise {
namespace {

// Wide enough that a job which starts a little earlier or later each day still recurs.
constexpr int pod_slot_minutes = 10;
constexpr int pod_slots_a_day = 24 * 60 / pod_slot_minutes;
constexpr int pod_slots_a_week = 7 * pod_slots_a_day;

// Counted from a Monday at 00:00.
std::int64_t pod_slot_at(Seconds local_time) {
  constexpr Seconds from_monday_to_1970_s = 3 * day_s;
  return static_cast<std::int64_t>((local_time + from_monday_to_1970_s) /
                                   (pod_slot_minutes * minute_s));
}

// The most pods in each slot of the past.
std::map<std::int64_t, int> pods_by_slot(const Site& site, const History& past,
                                         const Demand& counts) {
  std::map<std::int64_t, int> pods;
  LocalClock clock(site.timezone, past.start);
  const auto minutes = static_cast<std::int64_t>(past.length_s / minute_s);
  for (std::int64_t minute = 0; minute < minutes; ++minute) {
    const Seconds from = minute_s * static_cast<double>(minute);
    int& most = pods[pod_slot_at(from + clock.offset_at(from))];
    for (std::size_t at = counts.interval_at(from); at <= counts.interval_at(from + minute_s - 1);
         ++at) {
      most = std::max(most, whole_pods(counts.rate(at)));
    }
  }
  return pods;
}

std::vector<int> week_that_recurs(const std::map<std::int64_t, int>& pods) {
  std::vector<std::vector<int>> daily(pod_slots_a_day);
  std::vector<std::vector<int>> weekly(pod_slots_a_week);
  for (const auto& [slot, count] : pods) {
    daily[slot % pod_slots_a_day].push_back(count);
    weekly[slot % pod_slots_a_week].push_back(count);
  }
  const auto reached = [](std::vector<int> counts, std::size_t times) {
    times = std::max<std::size_t>(times, 2);
    std::ranges::sort(counts, std::greater{});
    return times <= counts.size() ? counts[times - 1] : 0;
  };
  std::vector<int> week;
  for (const std::vector<int>& weeks : weekly) {
    const std::vector<int>& days = daily[week.size() % pod_slots_a_day];
    week.push_back(std::max(reached(days, (days.size() + 1) / 2), reached(weeks, weeks.size())));
  }
  return week;
}

Json stretches_of(const std::vector<int>& week) {
  Json stretches = Json::array();
  for (auto first = week.begin(); first != week.end();) {
    const auto end = std::find_if(first, week.end(), [&](int pods) { return pods != *first; });
    if (*first > 0) {
      stretches.push_back({{"from_minute", pod_slot_minutes * (first - week.begin())},
                           {"to_minute", pod_slot_minutes * (end - week.begin())},
                           {"pods", *first}});
    }
    first = end;
  }
  return stretches;
}

}  // namespace

Json RecurringPods::fit(const Site& site, const History& past) {
  Json settings = Json::object();
  for (std::size_t other = 0; other < site.other_pods.size(); ++other) {
    Json stretches =
        stretches_of(week_that_recurs(pods_by_slot(site, past, past.other_pods[other])));
    if (!stretches.empty()) {
      settings[site.other_pods[other].name] = std::move(stretches);
    }
  }
  return settings;
}

RecurringPods::RecurringPods(const Site& site, const Json& settings) {
  if (settings.empty()) {
    return;
  }
  for (const OtherPods& other : site.other_pods) {
    std::vector<int>& week = by_workload_.emplace_back(pod_slots_a_week);
    for (const Json& stretch : part_of(settings, other.name.c_str())) {
      const auto slot_of = [&](const char* key) {
        return integer_at(stretch, key, 0, pod_slots_a_week * pod_slot_minutes) / pod_slot_minutes;
      };
      for (int slot = slot_of("from_minute"); slot < slot_of("to_minute"); ++slot) {
        week[slot] = integer_at(stretch, "pods", 0, most_replicas);
      }
    }
  }
}

std::vector<int> RecurringPods::most_within(Seconds local_time, Seconds length_s) const {
  const std::int64_t first = pod_slot_at(local_time);
  const std::int64_t last = std::min(pod_slot_at(local_time + length_s), first + pod_slots_a_week);
  std::vector<int> pods;
  for (const std::vector<int>& week : by_workload_) {
    int& most = pods.emplace_back();
    for (std::int64_t slot = first; slot <= last; ++slot) {
      most = std::max(most, week[slot % pod_slots_a_week]);
    }
  }
  return pods;
}

}  // namespace edgewise
