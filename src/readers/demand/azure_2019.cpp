#include "readers/demand/azure_2019.h"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "model/spelling.h"
#include "readers/demand/demand_samples.h"
#include "readers/table/number_column.h"

namespace edgewise {
namespace {

// The trace says only "July 2019". Its weekends fit a start on Monday the 15th.
constexpr UnixTime azure_2019_start = 1'563'148'800;

// A spreadsheet may have rewritten the heading as any other number: 1.0, 1,00 or 1E+00.
std::optional<double> minute_of_heading(std::string heading) {
  constexpr double last_minute = 1e6;
  std::ranges::replace(heading, ',', '.');
  try {
    const auto minute = static_cast<double>(parse_integer(heading));
    return minute >= 0 && minute <= last_minute ? std::optional(minute) : std::nullopt;
  } catch (const ValueError&) {
    return std::nullopt;
  }
}

// NaN if no cell has a value.
double sum_of_counts(const Column& column, const Notation& notation) {
  double sum = std::nan("");
  const auto counts = read_numbers(column, notation);
  for (std::size_t at = 0; at < counts.size(); ++at) {
    if (counts[at] < 0) {
      throw column.error(at, "a count cannot be negative; leave the cell empty if it is unknown");
    }
    if (!std::isnan(counts[at])) {
      sum = std::isnan(sum) ? counts[at] : sum + counts[at];
    }
  }
  return sum;
}

}  // namespace

std::vector<std::size_t> azure_2019_rows(const TableLayout& layout, const std::string& wanted) {
  const Table& table = *layout.table;
  const std::vector<std::size_t>& all = layout.rows;
  const std::size_t function = layout.find({"hashfunction"}).value_or(0);
  if (all.empty()) {
    throw ValueError("no rows of data; give a file with a row for each function");
  }
  if (wanted == "*" || (wanted.empty() && all.size() == 1)) {
    return all;
  }
  for (const std::size_t column : {function, layout.find({"hashapp"}).value_or(function)}) {
    std::vector<std::size_t> rows = all;
    std::erase_if(rows, [&](std::size_t row) {
      return !boost::istarts_with(table.cell(row, column), wanted);
    });
    const auto is_another = [&](std::size_t row) {
      return table.cell(row, column) != table.cell(rows.front(), column);
    };
    if (std::ranges::any_of(rows, is_another)) {
      throw ValueError(fmt::format(
          "ambiguous: it holds {} such functions; set `column` to a HashFunction or HashApp, such "
          "as {}, or to '*' for their sum",
          rows.size(), excerpt(table.cell(rows.front(), column))));
    }
    if (!rows.empty()) {
      return rows;
    }
  }
  throw ValueError(fmt::format(
      "`column` names '{}', which starts no HashFunction or HashApp; correct it", excerpt(wanted)));
}

DemandReading read_azure_2019(const TableLayout& layout, const DemandOptions& options) {
  if (std::ranges::none_of(layout.headings, [](const auto& heading) {
        return minute_of_heading(heading).has_value();
      })) {
    throw ValueError(
        "it has no column for each minute, so it holds no demand; if it holds durations, give it "
        "to `edgewise calibrate`");
  }
  Column column{.table = layout.table, .rows = azure_2019_rows(layout, options.column)};
  const auto fault = [&](std::size_t /*minute*/, std::string_view remedy) {
    return InputError(
        fmt::format("{}: the minutes' columns: {}", layout.table->path().string(), remedy));
  };
  Samples samples{.name = "invocations", .time_fault = fault, .value_fault = fault};
  for (column.index = 0; column.index < layout.headings.size(); ++column.index) {
    column.name = layout.headings[column.index];
    if (const auto minute = minute_of_heading(column.name)) {
      samples.times.push_back(azure_2019_start + (*minute - 1) * minute_s);
      samples.values.push_back(sum_of_counts(column, options.notation));
    } else if (starts_as_number(column.name)) {
      throw ValueError(
          fmt::format("the heading '{}' is no minute; write a whole number, such as 1000",
                      excerpt(column.name)));
    }
  }
  DemandReading reading = counts_of(samples, options);
  reading.format = "Azure Functions 2019";
  reading.column = options.column;
  reading.notes.emplace_back("it gives no date, so minute 1 is taken as 2019-07-15T00:00:00Z");
  return reading;
}

}  // namespace edgewise
