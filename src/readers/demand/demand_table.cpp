#include "readers/demand/demand_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "readers/demand/azure_2019.h"
#include "readers/demand/demand_samples.h"
#include "readers/demand/demand_unit.h"
#include "readers/demand/request_rows.h"
#include "readers/table/number_column.h"
#include "readers/table/table_layout.h"

namespace edgewise {
namespace {

using RowsByLabel = std::map<std::string_view, std::vector<std::size_t>>;

// The series of a table whose rows each have a time: one for each label and column of numbers.
class SampleTable {
 public:
  SampleTable(const Table& table, const TimedLayout& layout, const DemandOptions& options)
      : table_(&table),
        layout_(&layout),
        options_(&options),
        rows_(data_rows(table, layout.header, layout.header.first_data_row)) {
    if (rows_.empty()) {
      throw ValueError("no rows of data; it needs at least two, to show the interval");
    }
    if (rows_.size() * headings().size() > most_cells) {
      throw ValueError(fmt::format("past the limit of {} cells; export fewer series", most_cells));
    }
    for (std::size_t column = 0; column < headings().size(); ++column) {
      if (column != layout.time_column && column != layout.clock_column) {
        (holds_values(column) ? value_columns_ : text_columns_).push_back(column);
      }
    }
    // A column of numbers with no heading only counts the rows.
    std::erase_if(value_columns_,
                  [&](std::size_t column) { return column == 0 && headings()[0].empty(); });
    narrow_value_columns();
    if (value_columns_.empty()) {
      throw ValueError(
          "no column holds numbers; add one named 'requests', or set `unit` to request "
          "if each row is one");
    }
  }

  DemandReading read() const {
    std::vector<std::vector<std::string>> names;
    std::vector<std::pair<std::size_t, const std::vector<std::size_t>*>> places;
    const RowsByLabel labels = rows_by_label();
    for (const auto& [label, rows] : labels) {
      for (const std::size_t column : value_columns_) {
        const std::string& heading = headings()[column];
        const bool needs_both = !label.empty() && value_columns_.size() > 1;
        names.push_back({needs_both ? fmt::format("{} {}", label, heading)
                                    : std::string(label.empty() ? heading : label),
                         heading, std::string(label)});
        places.emplace_back(column, &rows);
      }
    }
    DemandReading reading = read_chosen(names, *options_, [&](std::size_t series) {
      return read_series(places[series].first, *places[series].second, names[series].back());
    });
    reading.format = labels.begin()->first.empty() ? "table" : "table, series as rows";
    return reading;
  }

 private:
  const std::vector<std::string>& headings() const { return layout_->header.headings; }

  bool holds_values(std::size_t column) const {
    const std::string key = heading_key(headings()[column]);
    if (key == "requests" || key == "value") {
      return true;
    }
    const auto first = std::ranges::find_if(
        rows_, [&](std::size_t row) { return !marks_a_gap(table_->cell(row, column)); });
    return key != "series" && key != "metric" && key != "name" && first != rows_.end() &&
           starts_as_number(table_->cell(*first, column));
  }

  // A column under the plain name needs no `column`, whatever else the table has.
  void narrow_value_columns() {
    const std::string& wanted = options_->column;
    const auto is_wanted = [&](std::size_t column) {
      return heading_key(headings()[column]).starts_with(heading_key(wanted));
    };
    if (!wanted.empty() && std::ranges::any_of(value_columns_, is_wanted)) {
      return;
    }
    if (const auto plain =
            layout_->header.find({"requests", "requestcount", "totalrequestcount", "count"})) {
      value_columns_ = {*plain};
    }
  }

  // Series stand as rows where a column of text tells apart the rows that share a time.
  RowsByLabel rows_by_label() const {
    const bool rows_share_times = !text_columns_.empty() && times_repeat();
    for (const std::size_t column : text_columns_) {
      RowsByLabel labels;
      for (const std::size_t row : rows_) {
        labels[table_->cell(row, column)].push_back(row);
      }
      // Locust's history has a row for each URL, and one for them all.
      if (labels.contains("Aggregated") && !labels.contains(options_->column)) {
        return {{"", labels["Aggregated"]}};
      }
      const std::string key = heading_key(headings()[column]);
      if (key == "series" || key == "metric" ||
          (labels.size() > 1 && !labels.contains("") && rows_share_times)) {
        if (labels.size() * value_columns_.size() > most_series) {
          throw ValueError(fmt::format("past the limit of {} series; export fewer", most_series));
        }
        return labels;
      }
    }
    return {{"", rows_}};
  }

  bool times_repeat() const {
    std::set<std::pair<std::string_view, std::string_view>> times;
    for (const std::size_t row : rows_) {
      times.emplace(table_->cell(row, layout_->time_column),
                    table_->cell(row, layout_->clock_column.value_or(layout_->time_column)));
    }
    return 4 * times.size() < 3 * rows_.size();
  }

  DemandReading read_series(std::size_t index, const std::vector<std::size_t>& rows,
                            const std::string& label) const {
    const Notation& notation = options_->notation;
    const Column times = layout_->times(*table_, rows);
    const Column values{table_, index, headings()[index], rows};
    auto instants = resolve_local_times(times, read_written_times(times, notation), notation);
    Quantities quantities = read_quantities(values, notation);
    const bool label_tells = !meaning_of_name(values.name) && meaning_of_name(label);
    return counts_of({.name = label_tells ? label : values.name,
                      .cell_unit = quantities.unit,
                      .times = std::move(instants),
                      .values = std::move(quantities.values),
                      .time_fault = std::bind_front(&Column::error, &times),
                      .value_fault = std::bind_front(&Column::error, &values)},
                     *options_);
  }

  static constexpr std::size_t most_cells = 200'000'000;
  static constexpr std::size_t most_series = 100'000;

  const Table* table_;
  const TimedLayout* layout_;
  const DemandOptions* options_;
  std::vector<std::size_t> rows_;
  std::vector<std::size_t> value_columns_;
  std::vector<std::size_t> text_columns_;
};

}  // namespace

DemandReading read_demand_table(TextStream& stream, const DemandOptions& options) {
  const Table head(stream.path(), stream.head());
  if (const auto header = header_with(head, "hashfunction")) {
    return read_azure_2019(Table(stream.path(), stream.whole(table_limit_mib)), *header, options);
  }
  const TimedLayout layout = find_timed_layout(head);
  if (has_a_row_a_request(head, layout, options)) {
    return read_request_rows(stream, layout, options);
  }
  const Table table(stream.path(), stream.whole(table_limit_mib));
  return SampleTable(table, layout, options).read();
}

}  // namespace edgewise
