#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/demand/demand_samples.h"

namespace edgewise {

struct ValueMeaning {
  DemandUnit unit = DemandUnit::count;
  Seconds per_s = 1;      // the time that a rate counts over
  double multiplier = 1;  // 1000 under a heading such as "Requests (thousands)"
};

// What a heading, a metric's name or a cell's unit says, if anything.
std::optional<ValueMeaning> meaning_of_name(std::string_view name);

// The time that a PromQL query's values count over, if it shows and is not a second: five minutes
// for increase(x[5m]), and one for rate(x[5m]) * 60.
std::optional<Seconds> period_of_query(std::string_view query);
// The longest range of a PromQL query's selectors and subqueries: two minutes for rate(x[2m]).
std::optional<Seconds> longest_range_in(std::string_view query);

// What any other query gives, if it shows. Throws ValueError for an increase() whose period does
// not.
std::optional<DemandUnit> unit_of_query(std::string_view query);

// By the user's word, the cells' unit or the name. Throws ValueError if none of them tells, since
// a rate taken for a count is wrong by the length of the interval.
ValueMeaning meaning_of(const Samples& samples, std::optional<DemandUnit> given,
                        std::vector<std::string>& notes);

}  // namespace edgewise
