#include "readers/demand/demand_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/spelling.h"
#include "readers/demand/azure_2019.h"
#include "readers/demand/demand_samples.h"
#include "readers/demand/demand_unit.h"
#include "readers/demand/request_rows.h"
#include "readers/demand/series_choice.h"
#include "readers/table/time_column.h"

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
    throw InputError(
        fmt::format("{}:{}: '{}': no column of times is found, and no line has a time and an HTTP "
                    "request; name one column 'timestamp' and one 'requests'. Workloads' usage is "
                    "shown by `edgewise demand --usage`",
                    table.path().string(), table.line(0), excerpt(table.first_filled_cell(0))));
  }
  if (layout->rows.empty()) {
    table.require_closed_quotes();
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

// There is a series for each name and each column of numbers.
SeriesChoice series_in(const TableLayout& layout, const std::vector<std::string_view>& names,
                       const std::vector<std::size_t>& columns) {
  if (layout.rows.size() * layout.headings.size() > most_cells ||
      names.size() * columns.size() > most_series) {
    throw ValueError(fmt::format("past the limit of {} cells or {} series; export fewer series",
                                 most_cells, most_series));
  }
  SeriesChoice choice{.is_a_table = true};
  for (const std::string_view name : names) {
    for (const std::size_t column : columns) {
      const std::string& heading = layout.headings[column];
      const bool needs_both = !name.empty() && columns.size() > 1;
      choice.names.push_back({needs_both ? fmt::format("{} {}", name, heading)
                                         : std::string(name.empty() ? heading : name),
                              heading, std::string(name)});
    }
  }
  return choice;
}

// The values' heading or, if that tells nothing, the series' name or a column with its query.
std::string name_that_tells_unit(const TableLayout& series, const std::string& heading,
                                 const std::string& name) {
  const auto query = series.find({"query", "expr", "expression"});
  for (const std::string& text :
       {heading, name, query ? std::string(series.column(*query)[0]) : ""}) {
    if (meaning_of_name(text)) {
      return text;
    }
  }
  return heading;
}

// CloudWatch has a column for the unit, with cells such as Count/Second, or None.
std::string unit_in_its_column(const TableLayout& series) {
  const auto index = series.find({"unit", "units"});
  if (!index) {
    return "";
  }
  const Column units = series.column(*index);
  for (std::size_t at = 1; at < units.size(); ++at) {
    if (units[at] != units[0]) {
      throw units.error(at, "its unit is not that of the rows above it; write them all alike");
    }
  }
  return units[0] == "None" ? "" : std::string(units[0]);
}

// A table with words in it may have its series as rows, which only all of it can show.
DemandReading read_whole_table(TableLayout layout, const DemandOptions& options) {
  const std::vector<std::size_t> columns = demand_columns(layout, options.column);
  const auto named = rows_by_name(layout, options.column);
  std::vector<std::string_view> names(named.size());
  std::ranges::transform(named, names.begin(), [](const auto& entry) { return entry.first; });
  const SeriesChoice choice = series_in(layout, names, columns);
  // The longest series shows the step and the order of day and month for those too short to.
  Notation notation = options.notation;
  std::optional<Seconds> usual_step_s;
  if (named.size() > 1) {
    layout.rows = std::ranges::max_element(named, {}, [](const auto& entry) {
                    return entry.second.size();
                  })->second;
    const WrittenTimes longest = read_written_times(layout.times(), notation);
    notation.date_order = longest.notation.date_order;
    usual_step_s = commonest_step(longest.times);
  }
  DemandReading reading = choice.read(options.column, [&](std::size_t series) {
    const std::string& name = choice.names[series].back();
    layout.rows = named.at(name);
    const Column times = layout.times();
    const Column values = layout.column(columns[series % columns.size()]);
    auto instants = read_instants(times, notation);
    Quantities quantities = read_quantities(values, notation);
    return counts_of(
        {.name = name_that_tells_unit(layout, values.name, name),
         .cell_unit = quantities.unit.empty() ? unit_in_its_column(layout) : quantities.unit,
         .cells_have_multiples = quantities.have_multiples,
         .times = std::move(instants),
         .values = std::move(quantities.values),
         .usual_step_s = usual_step_s,
         .time_fault = times.fault(),
         .value_fault = values.fault()},
        options);
  });
  reading.format = names.front().empty() ? "table" : "table, series as rows";
  return reading;
}

// The lines of the rows of a table that is not held whole.
class RowLines {
 public:
  void add(const TableLayout& part) {
    for (const std::size_t row : part.rows) {
      const std::int64_t ahead = part.table->line(row) - static_cast<std::int64_t>(rows_);
      if (ahead_from_row_.empty() || ahead_from_row_.back().second != ahead) {
        ahead_from_row_.emplace_back(rows_, ahead);
      }
      ++rows_;
    }
    part.table->require_within_limits(rows_);
  }

  // It can quote only the cells of the head, which is still in memory.
  RowFault fault(const TableLayout& head, std::size_t column) const {
    return [this, &head, column](std::size_t row, std::string_view remedy) {
      if (row < head.rows.size()) {
        return head.column(column).error(row, remedy);
      }
      const auto next = std::ranges::upper_bound(ahead_from_row_, row, {}, &Stretch::first);
      return InputError(fmt::format("{}:{}: {}: {}", head.table->path().string(),
                                    row + std::prev(next)->second, excerpt(head.headings[column]),
                                    remedy));
    };
  }

 private:
  using Stretch = std::pair<std::size_t, std::int64_t>;

  std::size_t rows_ = 0;
  std::vector<Stretch> ahead_from_row_;  // from this row on, lines are so far ahead of rows
};

// A table of only times and numbers is streamed, and only the chosen columns are kept.
DemandReading read_streamed_table(TextStream& stream, const TableLayout& head,
                                  const DemandOptions& options) {
  const std::vector<std::size_t> columns = demand_columns(head, options.column);
  const SeriesChoice choice = series_in(head, {""}, columns);
  TimeColumn times(options.notation);
  std::map<std::size_t, NumberColumn> values;
  for (const std::size_t series : choice.chosen(options.column)) {
    values.try_emplace(columns[series], options.notation, /*allows_units=*/true);
  }
  RowLines lines;
  std::size_t cells = 0;
  head.for_each_part(stream, 1, [&](const TableLayout& part) {
    lines.add(part);
    cells += part.rows.size() * values.size();
    if (cells > most_cells) {
      throw ValueError(fmt::format("past the limit of {} cells; export fewer series", most_cells));
    }
    times.add(part.times());
    for (auto& [column, numbers] : values) {
      numbers.add(part.column(column));
    }
  });
  const RowFault time_fault = lines.fault(head, *head.time_column);
  std::vector<UnixTime> instants = resolve_local_times(times.finish(time_fault), time_fault);
  DemandReading reading = choice.read(options.column, [&](std::size_t series) {
    const std::size_t column = columns[series];
    const RowFault value_fault = lines.fault(head, column);
    Quantities quantities = values.at(column).finish(value_fault);
    return counts_of(
        {.name = head.headings[column],
         .cell_unit = quantities.unit,
         .cells_have_multiples = quantities.have_multiples,
         .times = values.size() == 1 ? std::exchange(instants, {}) : std::vector(instants),
         .values = std::move(quantities.values),
         .time_fault = time_fault,
         .value_fault = value_fault},
        options);
  });
  reading.format = "table";
  return reading;
}

}  // namespace

DemandReading read_demand_table(TextStream& stream, const DemandOptions& options) {
  const Table head(stream.path(), stream.head());
  const TableLayout layout = demand_layout(head);
  if (layout.tool == Tool::azure_2019) {
    return read_azure_2019(demand_layout(Table::read_whole(stream)), options);
  }
  if (has_a_row_a_request(layout, options)) {
    return read_request_rows(stream, layout, options);
  }
  return layout.text_columns.empty()
             ? read_streamed_table(stream, layout, options)
             : read_whole_table(demand_layout(Table::read_whole(stream)), options);
}

}  // namespace edgewise
