#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/json.h"
#include "model/units.h"

namespace edgewise {

// What a signal did at each point of a repeating period. Times are on the site's clock.
class Season {
 public:
  struct Shape {
    const char* name;
    Seconds period_s;
    Seconds slot_s;
    double learning_rate;  // the weight of the latest period in a slot's mean
  };
  struct Slot {
    double mean = 0;
    double last = 0;
    double peak = 0;  // fades
  };

  Season(const Shape& shape, const Json& state);

  void add(Seconds from, Seconds to, double value);
  // The greatest of each figure over the span; nothing if none of it was ever seen.
  std::optional<Slot> over(Seconds from, Seconds to) const;
  void keep_only_last_period();
  void forget();
  Json state() const;

 private:
  std::int64_t number_at_time(Seconds time) const {
    return static_cast<std::int64_t>(time / shape_.slot_s);
  }
  std::size_t place_of(std::int64_t number) const;
  void close_slot();

  Shape shape_;
  std::vector<Slot> slots_;  // NaN until seen
  std::int64_t open_ = 0;    // the slot that is being filled, counted from 1970
  double open_sum_ = 0;
  double open_count_ = 0;
};

}  // namespace edgewise
