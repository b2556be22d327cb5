#pragma once

#include <optional>
#include <string>

#include "io/field.h"
#include "model/calendar.h"
#include "model/json.h"

namespace edgewise {

// A window's `days`, `from` and `to`, on the clock of `zone`. Nothing if they are faulty.
std::optional<Schedule> read_schedule(const Field& window, const std::string& zone);
Json schedule_to_json(const Schedule& schedule);

}  // namespace edgewise
