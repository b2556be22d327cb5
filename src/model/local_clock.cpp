#include "model/local_clock.h"

#include <cctz/time_zone.h>

namespace edgewise {

void LocalClock::look_up(Seconds time) {
  cctz::time_zone zone;
  cctz::load_time_zone(timezone_, &zone);
  const cctz::time_point<cctz::seconds> moment(
      cctz::seconds(static_cast<std::int64_t>(origin_ + time)));
  offset_s_ = origin_ + zone.lookup(moment).offset;
  next_change_ = never;
  if (cctz::time_zone::civil_transition change; zone.next_transition(moment, &change)) {
    next_change_ =
        static_cast<double>(zone.lookup(change.to).trans.time_since_epoch().count()) - origin_;
  }
}

}  // namespace edgewise
