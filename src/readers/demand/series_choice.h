#pragma once

#include <functional>
#include <string>
#include <vector>

#include "readers/demand/demand_reading.h"

namespace edgewise {

// The series of one file. Each has one or more names, the fullest first.
struct SeriesChoice {
  std::vector<std::vector<std::string>> names;
  bool is_a_table =
      false;  // one of its series may be the total of the others, or its rows requests

  // The one that `column` names, or all for `*`. Throws ValueError if it names none or several.
  std::vector<std::size_t> chosen(const std::string& column) const;
  // Reads the chosen series with `read_one`, and adds them up. Throws ValueError.
  DemandReading read(const std::string& column,
                     const std::function<DemandReading(std::size_t)>& read_one) const;
};

}  // namespace edgewise
