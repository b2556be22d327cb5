#include "readers/demand/demand_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/spelling.h"
#include "readers/demand/azure_2019.h"
#include "readers/demand/demand_samples.h"
#include "readers/demand/demand_unit.h"
#include "readers/demand/request_rows.h"
#include "readers/table/number_column.h"

namespace edgewise {
namespace {

constexpr std::size_t most_cells = 200'000'000;
constexpr std::size_t most_series = 100'000;

TableLayout demand_layout(const Table& table) {
  if (table.rows() == 0) {
    throw ValueError("empty; it needs the header 'timestamp,requests' and rows");
  }
  const auto layout = find_layout(table, TableUse::demand);
  if (!layout || (!layout->time_column && layout->tool != Tool::azure_2019)) {
    throw InputError(fmt::format(
        "{}:{}: '{}': no column of times is found, and it is no access log; name one column "
        "'timestamp' and one 'requests'. Workloads' usage is shown by `edgewise demand --usage`",
        table.path().string(), table.line(0), excerpt(table.first_filled_cell(0))));
  }
  if (layout->rows.empty()) {
    throw ValueError("no rows of data; it needs at least two, to show the interval");
  }
  return *layout;
}

// A column named `requests` or the like is the demand, unless the user asks for another.
std::vector<std::size_t> demand_columns(const TableLayout& layout, const std::string& wanted) {
  const auto is_wanted = [&](std::size_t column) {
    return heading_key(layout.headings[column]).starts_with(heading_key(wanted));
  };
  if (wanted.empty() || std::ranges::none_of(layout.value_columns, is_wanted)) {
    if (const auto plain =
            layout.find({"requests", "requestcount", "totalrequestcount", "count"})) {
      return {*plain};
    }
  }
  if (layout.value_columns.empty()) {
    throw ValueError(
        "no column holds numbers; add one named 'requests', or set `unit` to request if each row "
        "is one");
  }
  return layout.value_columns;
}

// Without a column of names, all rows go under the empty name.
std::map<std::string_view, std::vector<std::size_t>> rows_by_name(const TableLayout& layout,
                                                                  const std::string& wanted) {
  std::map<std::string_view, std::vector<std::size_t>> named;
  for (const std::size_t row : layout.rows) {
    named[layout.name_column ? layout.table->cell(row, *layout.name_column) : ""].push_back(row);
  }
  if (named.contains(locust_total) && !named.contains(wanted)) {
    return {{"", named[locust_total]}};
  }
  return named;
}

DemandReading read_series(const Column& times, const Column& values, const std::string& name,
                          const DemandOptions& options) {
  const Notation& notation = options.notation;
  auto instants = resolve_local_times(times, read_written_times(times, notation), notation);
  Quantities quantities = read_quantities(values, notation);
  const bool name_tells_unit = !meaning_of_name(values.name) && meaning_of_name(name);
  return counts_of({.name = name_tells_unit ? name : values.name,
                    .cell_unit = quantities.unit,
                    .times = std::move(instants),
                    .values = std::move(quantities.values),
                    .time_fault = std::bind_front(&Column::error, &times),
                    .value_fault = std::bind_front(&Column::error, &values)},
                   options);
}

// There is a series for each name and each column of numbers.
DemandReading read_series_table(TableLayout layout, const DemandOptions& options) {
  const std::vector<std::size_t> columns = demand_columns(layout, options.column);
  const auto named = rows_by_name(layout, options.column);
  if (layout.rows.size() * layout.headings.size() > most_cells ||
      named.size() * columns.size() > most_series) {
    throw ValueError(fmt::format("past the limit of {} cells or {} series; export fewer series",
                                 most_cells, most_series));
  }
  std::vector<std::vector<std::string>> names;
  for (const auto& [name, rows] : named) {
    for (const std::size_t column : columns) {
      const std::string& heading = layout.headings[column];
      const bool needs_both = !name.empty() && columns.size() > 1;
      names.push_back({needs_both ? fmt::format("{} {}", name, heading)
                                  : std::string(name.empty() ? heading : name),
                       heading, std::string(name)});
    }
  }
  DemandReading reading = read_chosen(names, options, [&](std::size_t series) {
    const std::string& name = names[series].back();
    layout.rows = named.at(name);
    return read_series(layout.times(), layout.column(columns[series % columns.size()]), name,
                       options);
  });
  reading.format = named.begin()->first.empty() ? "table" : "table, series as rows";
  return reading;
}

}  // namespace

DemandReading read_demand_table(TextStream& stream, const DemandOptions& options) {
  const Table head(stream.path(), stream.head());
  const TableLayout layout = demand_layout(head);
  if (layout.tool != Tool::azure_2019 && has_a_row_a_request(layout, options)) {
    return read_request_rows(stream, layout, options);
  }
  const Table table(stream.path(), stream.whole(table_limit_mib));
  return layout.tool == Tool::azure_2019 ? read_azure_2019(demand_layout(table), options)
                                         : read_series_table(demand_layout(table), options);
}

}  // namespace edgewise
