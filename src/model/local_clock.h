#pragma once

#include <string>

#include "model/series.h"

namespace edgewise {

// A site's wall clock, on which an 08:00 peak stays at 08:00 across a change of daylight saving.
class LocalClock {
 public:
  LocalClock(std::string zone, UnixTime origin) : timezone_(std::move(zone)), origin_(origin) {}

  // What to add to a time counted from the origin. Times that are asked for must not fall.
  Seconds offset_at(Seconds time) {
    if (time >= next_change_) {
      look_up(time);
    }
    return offset_s_;
  }

 private:
  void look_up(Seconds time);

  std::string timezone_;
  UnixTime origin_;
  Seconds offset_s_ = 0;
  Seconds next_change_ = -never;
};

}  // namespace edgewise
