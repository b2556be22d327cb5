#include "policy/recent_peak.h"

#include <nlohmann/json.hpp>

namespace edgewise {

RecentPeak::RecentPeak(Seconds span_s, const Json& state) : span_s_(span_s) {
  for (const Json& entry : state) {
    entries_.push_back(
        {number_at(entry, "time", -never, never), integer_at(entry, "count", 0, 1'000'000)});
  }
}

void RecentPeak::add(int count, Seconds now) {
  while (!entries_.empty() && entries_.back().count <= count) {
    entries_.pop_back();
  }
  while (!entries_.empty() && now - entries_.front().time >= span_s_) {
    entries_.erase(entries_.begin());
  }
  entries_.push_back({now, count});
}

Json RecentPeak::state() const {
  Json entries = Json::array();
  for (const Entry& entry : entries_) {
    entries.push_back({{"time", entry.time}, {"count", entry.count}});
  }
  return entries;
}

}  // namespace edgewise
