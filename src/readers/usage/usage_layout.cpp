#include "readers/usage/usage_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "io/timestamps.h"
#include "model/spelling.h"
#include "readers/table/number_column.h"
#include "readers/table/table_layout.h"

namespace edgewise {
namespace {

constexpr std::size_t most_rows_above_usage = 50;

bool heads_times(std::string_view heading) {
  return is_among(heading, {"timestamp", "timestamputc", "timestampms", "timestamps", "time",
                            "timeutc", "times", "datetime", "date", "epoch", "ts"});
}

bool is_date(std::string_view cell) {
  return TimeReader(DateOrder::day_first).read(cell) ||
         TimeReader(DateOrder::month_first).read(cell);
}

bool looks_numeric(std::string_view cell) {
  return cell.find_first_of("0123456789") != std::string_view::npos &&
         cell.find_first_not_of("0123456789.,eE+-' ") == std::string_view::npos;
}

bool starts_data(std::string_view cell) {
  return looks_numeric(cell) || is_date(cell);
}

std::size_t first_filled_column(const Table& table, std::size_t row) {
  std::size_t column = 0;
  while (column + 1 < table.width(row) && table.cell(row, column).empty()) {
    ++column;
  }
  return column;
}

struct UsageHeader {
  std::optional<std::size_t> row;
  std::optional<std::size_t> time_column;
};

// The row that names the times, or else the one above the first that starts with a number.
UsageHeader find_usage_header(const Table& table) {
  const std::size_t rows = std::min(table.rows(), most_rows_above_usage);
  UsageHeader named;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < table.width(row); ++column) {
      if (table.width(row) > 1 && heads_times(table.cell(row, column))) {
        named = {row, column};
        break;
      }
    }
    if (named.row && row > *named.row && starts_data(table.cell(row, *named.time_column))) {
      break;
    }
  }
  for (std::size_t row = 0; row < rows && !named.row; ++row) {
    if (starts_data(table.cell(row, first_filled_column(table, row)))) {
      return row == 0 ? UsageHeader{} : UsageHeader{.row = row - 1};
    }
  }
  if (!named.row) {
    throw InputError(fmt::format(
        "{}: no usage in it; it needs a header such as 'timestamp,vm1,vm2' and a row for each time",
        table.path().string()));
  }
  return named;
}

std::vector<std::size_t> usage_rows(const Table& table, std::optional<std::size_t> header) {
  const std::size_t model = header.value_or(0);
  const std::size_t label = first_filled_column(table, model);
  std::vector<std::size_t> rows;
  for (std::size_t row = header ? *header + 1 : 0; row < table.rows(); ++row) {
    // An unquoted 1,234 would otherwise shift every value after it.
    if (table.width(row) > table.width(model)) {
      throw InputError(fmt::format(
          "{}:{}: '{}': more cells than line {} has; name the column, or write numbers without "
          "'{}'",
          table.path().string(), table.line(row), excerpt(table.cell(row, table.width(row) - 1)),
          table.line(model), table.delimiter()));
    }
    const std::string_view first = table.cell(row, label);
    const bool repeats_header =
        header && first == table.cell(model, label) && !looks_numeric(first);
    const bool is_total =
        row + 1 == table.rows() && is_among(first, {"total", "grandtotal", "sum"});
    if (!repeats_header && !is_total) {
      rows.push_back(row);
    }
  }
  if (rows.empty()) {
    throw InputError(fmt::format("{}:{}: no rows below the header; add one for each time",
                                 table.path().string(), table.line(model)));
  }
  return rows;
}

// Dates, or numbers that rise or fall in equal steps, or Unix times that do so in any steps.
bool holds_times(const Column& column) {
  if (is_date(column[0]) || column.size() < 3 || !looks_numeric(column[0])) {
    return is_date(column[0]);
  }
  const auto numbers = read_numbers(column);
  const auto step = [&](std::size_t at) {
    return numbers[at].value_or(0) - numbers[at - 1].value_or(0);
  };
  const bool is_unix = numbers[0] > 1e9 && numbers[0] < 2e12;
  for (std::size_t at = 1; at < numbers.size(); ++at) {
    if (step(at) * step(1) <= 0 || (!is_unix && step(at) != step(1))) {
      return false;
    }
  }
  return true;
}

bool is_blank(const Column& column) {
  return std::ranges::all_of(
      column.rows, [&](std::size_t row) { return column.table->cell(row, column.index).empty(); });
}

class LayoutFinder {
 public:
  LayoutFinder(const Table& table, const UsageSource& source, std::vector<std::string>& notes)
      : table_(&table), source_(&source), notes_(&notes), header_(find_usage_header(table)) {
    layout_.rows = usage_rows(table, header_.row);
    layout_.time_column = header_.time_column;
  }

  UsageLayout find() {
    read_headings();
    find_times();
    find_names();
    leave_out_remarks();
    choose_values();
    return std::move(layout_);
  }

 private:
  InputError fault(std::string_view problem) const {
    InputError located(fmt::format("{}:{}: {}", table_->path().string(),
                                   table_->line(header_.row.value_or(0)), problem));
    return located;
  }

  void note(std::string_view text) {
    notes_->push_back(fmt::format("{}: {}", table_->path().string(), text));
  }

  void read_headings() {
    std::unordered_map<std::string_view, std::size_t> first_column;
    for (std::size_t column = 0; column < table_->width(header_.row.value_or(0)); ++column) {
      const std::string_view heading = header_.row ? table_->cell(*header_.row, column) : "";
      layout_.headings.push_back(header_.row ? std::string(heading) : std::to_string(column + 1));
      if (const auto [first, is_new] = first_column.emplace(heading, column);
          !is_new && !heading.empty()) {
        throw fault(fmt::format("'{}': the name is repeated, in columns {} and {}; rename one",
                                excerpt(heading), first->second + 1, column + 1));
      }
      if (column != layout_.time_column &&
          (!heading.empty() || !is_blank(layout_.column(*table_, column)))) {
        layout_.value_columns.push_back(column);
      }
    }
  }

  void find_times() {
    std::vector<std::size_t>& values = layout_.value_columns;
    if (!layout_.time_column && values.size() > 1 &&
        holds_times(layout_.column(*table_, values.front()))) {
      layout_.time_column = values.front();
      values.erase(values.begin());
      note(fmt::format("took column {} as the times; head it 'timestamp' to say so",
                       *layout_.time_column + 1));
    }
    const auto first_cell = [&](std::size_t column) {
      return table_->cell(layout_.rows.front(), column);
    };
    const auto clock = std::ranges::find_if(values, [&](std::size_t column) {
      return holds_a_clock(layout_.headings[column], first_cell(column));
    });
    if (clock != values.end() && layout_.time_column &&
        holds_a_date_alone(first_cell(*layout_.time_column))) {
      layout_.clock_column = *clock;
      values.erase(clock);
    }
    // A data frame saves its row numbers under no heading.
    if (values.size() > 1 && layout_.headings[values.front()].empty() &&
        holds_times(layout_.column(*table_, values.front()))) {
      values.erase(values.begin());
    }
    for (const std::size_t column : values) {
      if (layout_.headings[column].empty()) {
        throw fault(fmt::format("column {} has values and no name; name its workload", column + 1));
      }
    }
  }

  void find_names() {
    std::vector<std::size_t>& values = layout_.value_columns;
    const auto names = std::ranges::find_if(values, [&](std::size_t column) {
      return is_among(layout_.headings[column],
                      {"series", "workload", "name", "vm", "pod", "instance", "host"}) &&
             (!looks_numeric(table_->cell(layout_.rows.front(), column)) || repeats_a_time());
    });
    if (layout_.time_column && values.size() > 1 && names != values.end() &&
        !table_->cell(layout_.rows.front(), *names).empty()) {
      layout_.name_column = *names;
      values.erase(names);
    }
  }

  // Any other column of words is refused, since it may be a workload whose export failed.
  void leave_out_remarks() {
    std::erase_if(layout_.value_columns, [&](std::size_t column) {
      return is_among(layout_.headings[column],
                      {"note", "notes", "remark", "remarks", "comment", "comments"}) &&
             std::ranges::none_of(layout_.rows, [&](std::size_t row) {
               return looks_numeric(table_->cell(row, column));
             });
    });
  }

  bool repeats_a_time() const {
    const auto time_of = [&](std::size_t row) {
      return table_->cell(row, layout_.time_column.value_or(0));
    };
    return std::ranges::count(layout_.rows, time_of(layout_.rows.front()), time_of) > 1;
  }

  std::optional<std::size_t> column_headed(std::string_view name) const {
    const std::string key = heading_key(name);
    for (const bool exactly : {true, false}) {
      for (const std::size_t column : layout_.value_columns) {
        const std::string& heading = layout_.headings[column];
        if (exactly ? heading == name : !key.empty() && heading_key(heading) == key) {
          return column;
        }
      }
    }
    return std::nullopt;
  }

  // By its heading, its place from 1, or the resource that it holds.
  std::size_t column_asked_for(const std::string& name) const {
    if (const auto column = column_headed(name)) {
      return *column;
    }
    if (layout_.is_bitbrains && (name == "cpu" || name == "memory")) {
      return column_asked_for(name == "cpu" ? "CPU usage [MHZ]" : "Memory usage [KB]");
    }
    std::vector<std::string_view> choices;
    for (const std::size_t column : layout_.value_columns) {
      if (name == std::to_string(column + 1)) {
        return column;
      }
      choices.emplace_back(layout_.headings[column]);
    }
    choices.resize(std::min<std::size_t>(choices.size(), 20));
    throw fault(fmt::format("no column is named '{}'; name one with `column`: {}", excerpt(name),
                            suggest(name, choices)));
  }

  void choose_values() {
    std::vector<std::size_t>& values = layout_.value_columns;
    layout_.is_bitbrains = column_headed("CPU usage [MHZ]").has_value();
    const bool holds_resources = layout_.is_bitbrains ||
                                 (layout_.name_column && values.size() > 1) ||
                                 (column_headed("cpu") && column_headed("memory"));
    const bool is_bare_pair = !header_.row && !layout_.time_column && values.size() == 2;
    if (is_bare_pair && table_->delimiter() == ',' && !source_->column) {
      throw fault(
          "ambiguous: two columns, or a decimal comma? Add a header, or write decimal points");
    }
    layout_.is_one_workload = !layout_.name_column && (holds_resources || is_bare_pair ||
                                                       (!header_.row && values.size() == 1));
    if (is_bare_pair) {
      values = {values[google_column(*source_, *notes_)]};
    } else if (source_->column) {
      values = {column_asked_for(*source_->column)};
    } else if (holds_resources) {
      values = {column_asked_for(source_->resource)};
      note(fmt::format("took the column '{}'; `column` chooses another",
                       excerpt(layout_.headings[values.front()])));
    } else if (values.size() > 2 &&
               is_among(layout_.headings[values.back()], {"total", "grandtotal", "sum"})) {
      note(fmt::format("left out the column '{}', as a sum of the others",
                       layout_.headings[values.back()]));
      values.pop_back();
    }
    if (values.empty()) {
      throw fault("no workload; add a column for each, headed by its name");
    }
  }

  const Table* table_;
  const UsageSource* source_;
  std::vector<std::string>* notes_;
  UsageHeader header_;
  UsageLayout layout_;
};

}  // namespace

UsageLayout find_usage_layout(const Table& table, const UsageSource& source,
                              std::vector<std::string>& notes) {
  return LayoutFinder(table, source, notes).find();
}

std::size_t google_column(const UsageSource& source, std::vector<std::string>& notes) {
  const std::string& name = source.column.value_or(source.resource);
  if (!is_among(name, {"cpu", "1", "memory", "2"})) {
    throw InputError(fmt::format(
        "{}: no column is named '{}'; with two columns and no header, write cpu or memory",
        source.path.string(), excerpt(name)));
  }
  if (!source.column) {
    notes.push_back(fmt::format(
        "{}: read its two columns as CPU and memory, and took {}; `column` chooses the other",
        source.path.string(), name));
  }
  return is_among(name, {"cpu", "1"}) ? 0 : 1;
}

}  // namespace edgewise
