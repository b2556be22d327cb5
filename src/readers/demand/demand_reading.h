#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/series.h"
#include "readers/table/notation.h"

namespace edgewise {

// What a value is: the requests in its interval, a rate, or a running total. With `request` there
// are no values, and each row is one request.
enum class DemandUnit : std::uint8_t { count, rate, counter, request };

// The site file's words for DemandUnit, in the order of its values.
inline std::vector<std::string_view> demand_unit_names() {
  return {"count", "rate", "counter", "request"};
}

// What the user says about a source of demand. The source itself must settle the rest.
struct DemandOptions {
  Notation notation{.has_keys = true};
  std::string column;  // a heading, a series' name or label, or * for the sum of all
  std::optional<DemandUnit> unit;
  std::string encoding;
  std::optional<Seconds> interval_s;
  // Rows may be left out, so a row stands for that interval, and not for all until the next row.
  bool is_sparse = false;
};

// Demand, and how it was understood.
struct DemandReading {
  Series counts;  // at least one has a value
  std::string format;
  std::string column;
  DemandUnit unit = DemandUnit::count;
  std::vector<std::string> notes;  // what was taken in a way that the user might not expect
};

}  // namespace edgewise
