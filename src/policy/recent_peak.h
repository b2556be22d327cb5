#pragma once

#include <vector>

#include "model/json.h"
#include "model/units.h"

namespace edgewise {

// The greatest count of the last `span_s`. The latest always counts.
class RecentPeak {
 public:
  RecentPeak(Seconds span_s, const Json& state);

  void add(int count, Seconds now);
  Seconds span_s() const { return span_s_; }
  bool empty() const { return entries_.empty(); }
  int value() const { return entries_.front().count; }
  Json state() const;

 private:
  struct Entry {
    Seconds time;
    int count;
  };

  Seconds span_s_;
  std::vector<Entry> entries_;  // oldest and greatest first
};

}  // namespace edgewise
