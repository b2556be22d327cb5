// Every guess at a table's layout. The two lists at the end of this file give the rules in order.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "readers/table/number_column.h"
#include "readers/table/table_layout.h"
#include "readers/table/time_column.h"

namespace edgewise {
namespace {

constexpr std::size_t most_title_rows = 50;
constexpr std::size_t most_columns = 250'000;

using MaybeLayout = std::optional<TableLayout>;

bool is_data(std::string_view cell) {
  return looks_numeric(cell) || holds_a_date(cell);
}

// In seconds or in milliseconds, from 2001 to 2033.
bool is_unix_time(std::string_view cell) {
  const std::string_view whole = cell.substr(0, cell.find('.'));
  return whole.starts_with('1') && (whole.size() == 10 || whole.size() == 13) &&
         whole.find_first_not_of("0123456789") == std::string_view::npos;
}

// A bare number, such as 20240325, may as well be a value.
bool is_a_date_and_no_number(std::string_view cell) {
  return cell.find_first_of("-/:") != std::string_view::npos && holds_a_date(cell);
}

TableLayout with_header(const Table& table, TableUse use, std::size_t row) {
  if (table.width(row) > most_columns) {
    throw InputError(fmt::format("{}:{}: past the limit of {} columns; export fewer",
                                 table.path().string(), table.line(row), most_columns));
  }
  TableLayout layout{.table = &table, .use = use, .header_row = row};
  for (std::size_t column = 0; column < table.width(row); ++column) {
    layout.headings.emplace_back(table.cell(row, column));
  }
  return layout;
}

TableLayout without_header(TableLayout layout) {
  layout.header_row.reset();
  for (std::size_t column = 0; column < layout.headings.size(); ++column) {
    layout.headings[column] = std::to_string(column + 1);
  }
  return layout;
}

std::optional<std::size_t> column_headed_as_times(const TableLayout& layout) {
  if (const auto column = layout.find({"timestamp", "datetime", "time", "date", "ts", "ds", "epoch",
                                       "unixtime", "starttime", "endtimestamp", "lastchanged",
                                       "lastupdated", "timegenerated"})) {
    return column;
  }
  for (std::size_t column = 0; column < layout.headings.size(); ++column) {
    const std::string key = heading_key(layout.headings[column]);
    if (key.starts_with("timestamp") || key.starts_with("datetime") || key == "timeutc" ||
        key == "times") {
      return column;
    }
  }
  // Load tests count time as an offset from their start.
  return layout.use == TableUse::usage ? std::nullopt : layout.find({"offset"});
}

// The rules for the header. Each is given one row, as if it were the header, and gives the layout
// that follows if the row fits the rule.

MaybeLayout headings_of_a_known_tool(TableLayout layout, std::size_t /*row*/) {
  static const std::vector<std::pair<Tool, std::vector<std::string_view>>> tools = {
      {Tool::azure_2019, {"hashfunction"}},
      {Tool::azure_2021, {"endtimestamp", "duration"}},
      {Tool::bitbrains, {"cpuusagemhz"}},
      {Tool::hey, {"responsetime", "offset"}},
      {Tool::jmeter, {"timestamp", "elapsed", "success"}},
      {Tool::jmeter, {"timestamp", "elapsed", "responsecode"}},
      {Tool::k6, {"metricname", "timestamp", "metricvalue"}},
      {Tool::locust, {"failuress"}}};  // Failures/s
  for (const auto& [tool, keys] : tools) {
    if (std::ranges::all_of(keys, [&](auto key) { return layout.find({key}).has_value(); })) {
      layout.tool = tool;
      layout.time_column = column_headed_as_times(layout);
      return layout;
    }
  }
  return std::nullopt;
}

// JMeter may be set to write no header, and its columns then come in this order.
MaybeLayout first_row_of_jmeter_without_header(TableLayout layout, std::size_t row) {
  const std::vector<std::string> headings = {"timeStamp",    "elapsed",         "label",
                                             "responseCode", "responseMessage", "threadName",
                                             "dataType",     "success"};
  const std::vector<std::string>& cells = layout.headings;
  if (row > 0 || cells.size() < headings.size() || !is_unix_time(cells[0]) ||
      !looks_numeric(cells[1]) || !is_among(cells[headings.size() - 1], {"true", "false"})) {
    return std::nullopt;
  }
  layout = without_header(layout);
  std::ranges::copy(headings, layout.headings.begin());
  layout.tool = Tool::jmeter;
  layout.time_column = 0;
  return layout;
}

// A title may name a time too, as in "Date,2024-03-25" or "Time,Last 7 days".
MaybeLayout heading_that_names_the_times(TableLayout layout, std::size_t row) {
  const Table& table = *layout.table;
  layout.time_column = column_headed_as_times(layout);
  if (!layout.time_column || (table.width(row) == 2 && holds_a_date(table.cell(row, 1))) ||
      (table.width(row) == 1 && row + 1 < table.rows() && table.width(row + 1) > 1)) {
    return std::nullopt;
  }
  const std::size_t end = std::min(table.rows(), most_title_rows);
  for (std::size_t below = row + 1; below < end; ++below) {
    if (is_data(table.cell(below, *layout.time_column))) {
      break;
    }
    if (column_headed_as_times(with_header(table, layout.use, below))) {
      return std::nullopt;
    }
  }
  return layout;
}

// A small number counts as a time only in a table of two columns.
MaybeLayout row_that_starts_with_a_time(TableLayout layout, std::size_t row) {
  const Table& table = *layout.table;
  constexpr std::size_t unix_time_digits = 9;
  const std::string_view first = table.cell(row, 0);
  const bool is_number =
      starts_as_number(first) && first.find_first_not_of("0123456789.") == std::string_view::npos;
  const bool is_large = is_number && first.substr(0, first.find('.')).size() >= unix_time_digits;
  const bool is_elapsed_time =
      is_number && table.width(row) == 2 && !is_a_date_and_no_number(table.cell(row, 1));
  if (!holds_a_date(first) && !is_large && !is_elapsed_time) {
    return std::nullopt;
  }
  const bool has_header = row > 0 && table.width(row - 1) >= table.width(row);
  layout = has_header ? with_header(table, layout.use, row - 1) : without_header(layout);
  if (!has_header && layout.headings.size() == 2) {
    layout.headings = {"timestamp", "requests"};
  }
  layout.time_column = 0;
  return layout;
}

MaybeLayout row_that_starts_with_any_number(TableLayout layout, std::size_t row) {
  const Table& table = *layout.table;
  if (!is_data(table.first_filled_cell(row))) {
    return std::nullopt;
  }
  // A data frame without names numbers its columns, and puts no heading above its index.
  const std::string_view below = row + 1 < table.rows() ? table.cell(row + 1, 0) : "";
  if (row == 0 && table.cell(0, 0).empty() &&
      (below == "0" || is_unix_time(below) || holds_a_date(below))) {
    return layout;
  }
  return row > 0 ? with_header(table, layout.use, row - 1) : without_header(layout);
}

// The next row must have one too, since a title may hold a date.
MaybeLayout row_with_a_time_in_a_later_column(TableLayout layout, std::size_t row) {
  constexpr std::size_t most_columns_tried = 50;
  const Table& table = *layout.table;
  const auto is_a_time = [](std::string_view cell) {
    return is_unix_time(cell) || holds_a_date(cell);
  };
  for (std::size_t column = 1; column < std::min(table.width(row), most_columns_tried); ++column) {
    if (is_a_time(table.cell(row, column)) &&
        (row + 1 == table.rows() || is_a_time(table.cell(row + 1, column)))) {
      const bool has_header = row > 0 && table.width(row - 1) >= table.width(row);
      layout = has_header ? with_header(table, layout.use, row - 1) : without_header(layout);
      layout.time_column = column;
      layout.time_column_is_guessed = true;
      return layout;
    }
  }
  return std::nullopt;
}

// The rules for the columns. At first all columns but the times are values, and each rule takes
// away those that it finds another role for.

std::string_view first_cell(const TableLayout& layout, std::size_t column) {
  return layout.table->cell(layout.rows.front(), column);
}

bool any_cell(const TableLayout& layout, std::size_t column, bool (*test)(std::string_view)) {
  return std::ranges::any_of(
      layout.rows, [&](std::size_t row) { return test(layout.table->cell(row, column)); });
}

void drop_empty_columns(TableLayout& layout) {
  std::erase_if(layout.value_columns, [&](std::size_t column) {
    return layout.headings[column].empty() &&
           !any_cell(layout, column, [](std::string_view cell) { return !cell.empty(); });
  });
}

void take_a_column_of_dates_as_times(TableLayout& layout) {
  std::vector<std::size_t>& values = layout.value_columns;
  const auto dates = std::ranges::find_if(values, [&](std::size_t column) {
    return !layout.time_column && is_a_date_and_no_number(first_cell(layout, column));
  });
  if (values.size() > 1 && dates != values.end()) {
    layout.time_column = *dates;
    layout.time_column_is_guessed = true;
    values.erase(dates);
  }
}

void take_evenly_rising_first_column_as_times(TableLayout& layout) {
  std::vector<std::size_t>& values = layout.value_columns;
  if (!layout.time_column && values.size() > 1 && runs_like_times(layout.column(values.front()))) {
    layout.time_column = values.front();
    layout.time_column_is_guessed = true;
    values.erase(values.begin());
  }
}

void join_dates_and_times_of_day(TableLayout& layout) {
  const auto date =
      layout.find({"date", "day"}) ? layout.find({"date", "day"}) : layout.time_column;
  if (!date || !holds_a_date_alone(first_cell(layout, *date))) {
    return;
  }
  for (std::size_t column = 0; column < layout.headings.size(); ++column) {
    if (holds_a_time_of_day(layout.headings[column], first_cell(layout, column)) &&
        (layout.time_column == date || layout.time_column == column)) {
      layout.time_column = date;
      layout.clock_column = column;
      std::erase(layout.value_columns, *date);
      std::erase(layout.value_columns, column);
      return;
    }
  }
}

// A data frame saves its row numbers first, under no heading.
void drop_row_numbers(TableLayout& layout) {
  std::vector<std::size_t>& values = layout.value_columns;
  if (values.size() > 1 && layout.headings[values.front()].empty() &&
      (layout.time_column > values.front() ? looks_numeric(first_cell(layout, values.front()))
                                           : runs_like_times(layout.column(values.front())))) {
    values.erase(values.begin());
  }
}

// From a title such as "Time zone: America/New_York", or from a column with that heading.
void take_zone_from_a_title_or_column(TableLayout& layout) {
  const Table& table = *layout.table;
  for (std::size_t row = 0; row < layout.header_row.value_or(0); ++row) {
    const std::string_view title = table.cell(row, 0);
    const std::size_t colon = std::min(title.find(':'), title.size());
    if (is_among(title.substr(0, colon), {"timezone", "tz"})) {
      const std::string_view rest =
          title.substr(std::min(title.find_first_not_of(": ", colon), title.size()));
      layout.zone = rest.empty() ? table.cell(row, 1) : rest;
    }
  }
  if (const auto column = layout.find({"timezone", "tz"})) {
    layout.zone = first_cell(layout, *column);
    const Column zones = layout.column(*column);
    for (std::size_t at = 0; at < zones.size(); ++at) {
      if (zones[at] != layout.zone) {
        throw zones.error(at, "not the zone of the rows above it; write each time with its offset");
      }
    }
    std::erase(layout.value_columns, *column);
  }
}

void drop_remarks(TableLayout& layout) {
  std::erase_if(layout.value_columns, [&](std::size_t column) {
    return is_among(layout.headings[column],
                    {"note", "notes", "remark", "remarks", "comment", "comments"}) &&
           !any_cell(layout, column, looks_numeric);
  });
}

// Usage has no such rule: there, a column of words may be a workload whose export failed.
void set_columns_of_words_apart(TableLayout& layout) {
  std::erase_if(layout.value_columns, [&](std::size_t column) {
    const auto cell = [&](std::size_t row) { return layout.table->cell(row, column); };
    const auto first = std::ranges::find_if_not(layout.rows, marks_a_gap, cell);
    const std::string& heading = layout.headings[column];
    // One spoilt cell at the top, such as #REF!, is a fault in a column of numbers.
    const bool goes_on_with_numbers = layout.rows.size() > 2 &&
                                      looks_numeric(cell(layout.rows[1])) &&
                                      looks_numeric(cell(layout.rows.back()));
    const bool holds_numbers =
        is_among(heading, {"requests", "value"}) ||
        (!is_among(heading, {"series", "metric", "name"}) && first != layout.rows.end() &&
         (starts_as_number(cell(*first)) || goes_on_with_numbers));
    if (!holds_numbers) {
      layout.text_columns.push_back(column);
    }
    return !holds_numbers;
  });
}

bool rows_share_times(const TableLayout& layout) {
  const Column times = layout.times();
  std::set<std::pair<std::string_view, std::string_view>> different;
  for (std::size_t at = 0; at < times.size(); ++at) {
    different.emplace(times[at], times.clock(at));
  }
  return 4 * different.size() < 3 * times.size();
}

std::set<std::string_view> different_cells(const TableLayout& layout, std::size_t column) {
  std::set<std::string_view> cells;
  for (const std::size_t row : layout.rows) {
    cells.insert(layout.table->cell(row, column));
  }
  return cells;
}

void take_names_from_words_that_tell_rows_apart(TableLayout& layout) {
  const bool share_times =
      layout.time_column && !layout.text_columns.empty() && rows_share_times(layout);
  for (const std::size_t column : layout.text_columns) {
    const std::set<std::string_view> names = different_cells(layout, column);
    if (is_among(layout.headings[column], {"series", "metric"}) || names.contains(locust_total) ||
        (share_times && names.size() > 1 && !names.contains(""))) {
      layout.name_column = column;
      return;
    }
  }
}

// A spreadsheet's errors, such as #REF!, are no words.
bool holds_only_words(const TableLayout& layout, std::size_t column) {
  return !marks_a_gap(first_cell(layout, column)) &&
         !any_cell(layout, column, [](std::string_view cell) {
           return cell.starts_with('#') || starts_as_number(cell);
         });
}

bool may_name_workloads(const TableLayout& layout, std::size_t column) {
  const std::string& heading = layout.headings[column];
  const std::string_view first = first_cell(layout, column);
  if (is_among(heading,
               {"series", "workload", "name", "vm", "pod", "instance", "host", "entityid"})) {
    // Numbers are names only if several rows have the same time.
    return !first.empty() &&
           ((!looks_numeric(first) && !marks_a_gap(first)) || rows_share_times(layout));
  }
  return holds_only_words(layout, column) && different_cells(layout, column).size() > 1 &&
         (layout.value_columns.size() == 2 || rows_share_times(layout));
}

// Of several columns of labels, such as namespace and pod, the most varied one names the workloads.
void take_names_of_workloads(TableLayout& layout) {
  std::size_t most_names = 0;
  for (const std::size_t column : layout.value_columns) {
    if (layout.time_column && layout.value_columns.size() > 1 &&
        may_name_workloads(layout, column)) {
      const std::size_t names = different_cells(layout, column).size();
      layout.name_column = names > most_names ? column : layout.name_column;
      most_names = std::max(most_names, names);
    }
  }
  std::erase_if(layout.value_columns, [&](std::size_t column) {
    const bool is_a_label =
        layout.name_column && (column == layout.name_column || holds_only_words(layout, column));
    if (is_a_label) {
      layout.text_columns.push_back(column);
    }
    return is_a_label;
  });
}

template <typename Function>
struct Rule {
  Function* apply;
  std::optional<TableUse> only_for;
};

// The first of these that fits one of the top rows says where the header and the data are.
constexpr auto header_rules = std::to_array<Rule<MaybeLayout(TableLayout, std::size_t)>>({
    {headings_of_a_known_tool},
    {first_row_of_jmeter_without_header},
    {heading_that_names_the_times},
    {row_that_starts_with_a_time, TableUse::demand},
    {row_that_starts_with_any_number, TableUse::usage},
    {row_with_a_time_in_a_later_column},
});

// Then all of these are applied, in this order.
constexpr auto column_rules = std::to_array<Rule<void(TableLayout&)>>({
    {drop_empty_columns},
    {take_a_column_of_dates_as_times, TableUse::usage},
    {take_evenly_rising_first_column_as_times, TableUse::usage},
    {join_dates_and_times_of_day},
    {drop_row_numbers},
    {take_zone_from_a_title_or_column},
    {drop_remarks},
    {set_columns_of_words_apart, TableUse::demand},
    {take_names_from_words_that_tell_rows_apart, TableUse::demand},
    {take_names_of_workloads, TableUse::usage},
});

MaybeLayout find_header(const Table& table, TableUse use) {
  for (const auto& [rule, only_for] : header_rules) {
    const std::size_t rows = only_for.value_or(use) == use ? table.rows() : 0;
    for (std::size_t row = 0; row < std::min(rows, most_title_rows); ++row) {
      if (MaybeLayout layout = rule(with_header(table, use, row), row)) {
        layout->take_rows_from(layout->header_row ? *layout->header_row + 1 : row);
        return layout;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

MaybeLayout find_layout(const Table& table, TableUse use) {
  if (table.rows() > 0 && table.cell(0, 0).starts_with("<?xml")) {
    throw ValueError(
        "XML is not read; save it as CSV, which JMeter does with "
        "-Jjmeter.save.saveservice.output_format=csv");
  }
  MaybeLayout layout = find_header(table, use);
  if (!layout || layout->rows.empty()) {
    return layout;
  }
  for (std::size_t column = 0; column < layout->headings.size(); ++column) {
    if (column != layout->time_column) {
      layout->value_columns.push_back(column);
    }
  }
  for (const auto& [rule, only_for] : column_rules) {
    if (only_for.value_or(use) == use) {
      rule(*layout);
    }
  }
  return layout;
}

}  // namespace edgewise
