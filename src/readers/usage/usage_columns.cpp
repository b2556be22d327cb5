#include "readers/usage/usage_columns.h"

#include <fmt/format.h>

#include <unordered_map>

#include "model/spelling.h"

namespace edgewise {
namespace {

void require_distinct_names(const TableLayout& layout) {
  const std::string place = fmt::format("{}:{}", layout.table->path().string(),
                                        layout.table->line(layout.header_row.value_or(0)));
  std::unordered_map<std::string_view, std::size_t> first_column;
  for (const std::size_t column : layout.value_columns) {
    const std::string& heading = layout.headings[column];
    if (heading.empty()) {
      throw InputError(fmt::format("{}: column {} has values and no name; name its workload", place,
                                   column + 1));
    }
    if (const auto [first, is_new] = first_column.emplace(heading, column); !is_new) {
      throw InputError(
          fmt::format("{}: '{}': the name is repeated, in columns {} and {}; rename one", place,
                      excerpt(heading), first->second + 1, column + 1));
    }
  }
}

std::optional<std::size_t> column_headed(const TableLayout& layout, std::string_view name) {
  const std::string key = heading_key(name);
  for (const bool exactly : {true, false}) {
    for (const std::size_t column : layout.value_columns) {
      const std::string& heading = layout.headings[column];
      if (exactly ? heading == name : !key.empty() && heading_key(heading) == key) {
        return column;
      }
    }
  }
  return std::nullopt;
}

// `name` is a heading, a column's place from 1, or the resource that the column holds.
std::size_t column_asked_for(const TableLayout& layout, const std::string& name) {
  if (const auto column = column_headed(layout, name)) {
    return *column;
  }
  if (layout.tool == Tool::bitbrains && (name == "cpu" || name == "memory")) {
    return column_asked_for(layout, name == "cpu" ? "CPU usage [MHZ]" : "Memory usage [KB]");
  }
  std::vector<std::string_view> choices;
  for (const std::size_t column : layout.value_columns) {
    if (name == std::to_string(column + 1)) {
      return column;
    }
    choices.emplace_back(layout.headings[column]);
  }
  choices.resize(std::min<std::size_t>(choices.size(), 20));
  throw ValueError(fmt::format("no column is named '{}'; name one with `column`: {}", excerpt(name),
                               suggest(name, choices)));
}

}  // namespace

UsageColumns choose_usage_columns(const TableLayout& layout, const UsageSource& source,
                                  std::vector<std::string>& notes) {
  const auto note = [&](std::string_view text) {
    notes.push_back(fmt::format("{}: {}", layout.table->path().string(), text));
  };
  require_distinct_names(layout);
  if (layout.time_column_is_guessed) {
    note(fmt::format("took column {} as the times; head it 'timestamp' to say so",
                     *layout.time_column + 1));
  }
  std::vector<std::size_t> values = layout.value_columns;
  if (values.empty()) {
    throw ValueError("no workload; add a column for each, headed by its name");
  }
  if (!layout.header_row && !layout.time_column && values.size() == 2) {
    if (layout.table->delimiter() == ',' && !source.column) {
      throw ValueError(
          "ambiguous: two columns, or a decimal comma? Add a header, or write decimal points");
    }
    return {.indexes = {values[google_column(source, notes)]}, .is_one_workload = true};
  }
  const bool columns_are_resources =
      layout.tool == Tool::bitbrains || (layout.name_column && values.size() > 1) ||
      (column_headed(layout, "cpu") && column_headed(layout, "memory"));
  const bool is_one_workload = columns_are_resources || (!layout.header_row && values.size() == 1);
  if (source.column) {
    values = {column_asked_for(layout, *source.column)};
  } else if (columns_are_resources) {
    const bool has_plain_values = layout.name_column && !column_headed(layout, source.resource) &&
                                  column_headed(layout, "value");
    values = {column_asked_for(layout, has_plain_values ? "value" : source.resource)};
    note(fmt::format("took the column '{}'; `column` chooses another",
                     excerpt(layout.headings[values.front()])));
  }
  return {.indexes = values, .is_one_workload = is_one_workload};
}

std::size_t google_column(const UsageSource& source, std::vector<std::string>& notes) {
  const std::string& name = source.column.value_or(source.resource);
  if (!is_among(name, {"cpu", "1", "memory", "2"})) {
    throw ValueError(
        fmt::format("no column is named '{}'; with two columns and no header, write cpu or memory",
                    excerpt(name)));
  }
  if (!source.column) {
    notes.push_back(fmt::format(
        "{}: read its two columns as CPU and memory, and took {}; `column` chooses the other",
        source.path.string(), name));
  }
  return is_among(name, {"cpu", "1"}) ? 0 : 1;
}

}  // namespace edgewise
