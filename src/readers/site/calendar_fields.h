#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/field.h"
#include "model/json.h"
#include "model/site.h"

namespace edgewise {

// `site` has its time zone and its servers.
std::vector<CalendarWindow> read_calendar(const Field& field, const Site& site);
Json calendar_to_json(const std::vector<CalendarWindow>& calendar);

// Of windows that can change nothing, in a replay or live. `scenario` has its history.
void warn_of_idle_windows(Scenario& scenario);

// One number, one for each hour of the day, or a default and windows. None is above `most`.
std::optional<Tariff> read_tariff(const Field& field, const std::string& zone,
                                  std::string_view most);
Json tariff_to_json(const Tariff& tariff);

}  // namespace edgewise
