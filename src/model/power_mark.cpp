#include "model/power_mark.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace edgewise {
namespace {

constexpr auto names_of_stages = std::to_array<std::string_view>(
    {"on", "draining", "off", "booting", "lost", "still-on", "drained"});

}  // namespace

std::vector<std::string_view> stage_names() {
  return {names_of_stages.begin(), names_of_stages.end()};
}

std::vector<std::string_view> wake_result_names() {
  return {"untested", "under-way", "passed", "failed"};
}

std::string_view PowerMark::stage_name() const {
  return names_of_stages[static_cast<std::size_t>(stage)];
}

PowerMark PowerMark::moved_to(Stage next, Seconds now) const {
  return {.stage = next,
          .since = now,
          .failures = failures,
          .stopped_at = stopped_at,
          .surges = surges,
          .wake = wake};
}

PowerMark PowerMark::failed_into(Stage next, Seconds now) const {
  PowerMark mark = moved_to(next, now);
  mark.retry_at = now + std::min(first_pause_s * std::exp2(mark.failures++), 8 * hour_s);
  return mark;
}

}  // namespace edgewise
