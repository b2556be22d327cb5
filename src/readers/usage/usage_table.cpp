#include "readers/usage/usage_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include "io/json_text.h"
#include "model/spelling.h"
#include "readers/table/time_column.h"
#include "readers/usage/usage_columns.h"
#include "readers/usage/usage_reply.h"

namespace edgewise {
namespace {

using packing::Usage;

constexpr std::size_t most_workloads = 200'000;
constexpr double most_usage_samples = 1e8;
constexpr Seconds public_traces_interval_s = 300;

// Reads a cell quickly if it can mean only one thing. Where commas do not separate the cells, 1.234
// may have a thousands separator, and only the whole column can tell.
std::optional<double> plain_decimal(std::string_view cell, bool point_is_decimal) {
  double value = 0;
  const bool may_be_grouped = !point_is_decimal && cell.size() > 4 && cell[cell.size() - 4] == '.';
  const auto [rest, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  const bool is_plain = error == std::errc{} && rest == cell.data() + cell.size();
  return is_plain && !may_be_grouped && value >= 0 && value <= highest_usage ? std::optional(value)
                                                                             : std::nullopt;
}

// Short whole numbers are the commonest cells, and this is several times quicker for them.
inline std::optional<double> plain_usage(std::string_view cell, bool point_is_decimal) {
  constexpr std::size_t most_digits = 9;
  unsigned whole = 0;
  bool is_whole = !cell.empty() && cell.size() <= most_digits;
  for (const char c : cell) {
    const auto digit = static_cast<unsigned>(c - '0');
    is_whole = is_whole && digit < 10;
    whole = 10 * whole + digit;
  }
  return is_whole ? std::optional<double>(whole) : plain_decimal(cell, point_is_decimal);
}

// `unit` is the one that cells have named so far, such as MiB.
std::vector<double> read_usage_column(const Column& column, const Notation& notation,
                                      std::string& unit) {
  auto [values, own_unit, have_multiples] = read_quantities(column, notation);
  if (!own_unit.empty() && !unit.empty() && own_unit != unit) {
    throw column.error(
        0, fmt::format("earlier columns are in '{}'; export all in one unit, or unformatted",
                       excerpt(unit)));
  }
  unit = own_unit.empty() ? unit : own_unit;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (values[at] < 0) {
      throw column.error(at, "usage cannot be negative; leave the cell empty if it is unknown");
    }
    if (values[at] > highest_usage) {
      throw column.error(at, "too large to be usage; leave the cell empty if it is unknown");
    }
  }
  return std::move(values);
}

// An empty line among bare values is a gap; leaving it out would shift all that follows.
TimeGrid grid_of_lines(const TableLayout& layout, const UsageSource& source,
                       std::vector<std::string>& notes) {
  const Table& table = *layout.table;
  const std::vector<std::size_t>& rows = layout.rows;
  TimeGrid grid{.interval_s = source.interval_s.value_or(public_traces_interval_s)};
  if (!source.interval_s) {
    notes.push_back(fmt::format(
        "{}: it has no times, so its rows are taken as {} apart; `interval` changes that",
        source.path.string(), format_duration(grid.interval_s)));
  }
  int least_step = table.line(rows.back());
  for (std::size_t at = 1; at < rows.size(); ++at) {
    least_step = std::min(least_step, table.line(rows[at]) - table.line(rows[at - 1]));
  }
  for (const std::size_t row : rows) {
    grid.slot_of_row.push_back((table.line(row) - table.line(rows.front())) / least_step);
  }
  grid.slots = grid.slot_of_row.back() + 1;
  return grid;
}

// Bitbrains heads its times "[ms]" and gives seconds, which drift off the grid.
TimeGrid grid_of_nearest_slots(const Column& column) {
  std::vector<UnixTime> times;
  for (const double time : read_numbers(column)) {
    if (std::isnan(time) || time < 0 || time > 7e9) {
      throw column.error(times.size(), "not a time in seconds; write one, or remove the row");
    }
    times.push_back(time);
  }
  TimeGrid grid{.start = std::ranges::min(times), .interval_s = public_traces_interval_s};
  for (const UnixTime time : times) {
    grid.slot_of_row.push_back(std::llround((time - grid.start) / grid.interval_s));
  }
  grid.slots = std::ranges::max(grid.slot_of_row) + 1;
  return grid;
}

// Where times drift or are gathered, several may share a slot. NaN changes nothing.
inline void keep_higher(float& slot, double value) {
  if (std::isnan(slot) || value > slot) {
    slot = static_cast<float>(value);
  }
}

// With an interval from the user, uneven times are gathered into it.
GridRules grid_rules_of(const UsageSource& source) {
  const bool has_keys = source.notation.has_keys;
  const auto interval_s = has_keys ? source.interval_s : std::nullopt;
  return {.allows_repeats = interval_s.has_value(), .interval_s = interval_s, .has_keys = has_keys};
}

// Reads a column for each workload. It goes row by row, which is how the cells lie in memory.
Usage read_wide_usage(const TableLayout& layout, const UsageColumns& chosen,
                      const Notation& notation, const TimeGrid& grid) {
  const Table& table = *layout.table;
  const std::vector<std::size_t>& columns = chosen.indexes;
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) {
    names.push_back(chosen.is_one_workload ? workload_named_after(layout.table->path())
                                           : layout.headings[column]);
  }
  Usage usage = blank_usage(std::move(names), grid.start, grid.interval_s,
                            static_cast<double>(grid.slots), layout.table->path());
  constexpr std::size_t columns_at_once = 256;  // whose outputs stay in the cache
  std::vector<bool> is_plain(columns.size(), layout.tool != Tool::bitbrains);
  const bool point_is_decimal =
      notation.decimal_mark ? notation.decimal_mark == '.' : table.delimiter() == ',';
  for (std::size_t first = 0; first < columns.size(); first += columns_at_once) {
    for (std::size_t row = 0; row < layout.rows.size(); ++row) {
      for (std::size_t at = first; at < std::min(first + columns_at_once, columns.size()); ++at) {
        const std::string_view cell = table.cell(layout.rows[row], columns[at]);
        if (const auto value = plain_usage(cell, point_is_decimal)) {
          keep_higher(usage.of(at)[grid.slot_of_row[row]], *value);
        } else if (!cell.empty()) {
          is_plain[at] = false;
        }
      }
    }
  }
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (is_plain[at]) {
      continue;
    }
    const auto values = read_usage_column(layout.column(columns[at]), notation, usage.unit);
    std::ranges::fill(usage.of(at), std::nanf(""));
    for (std::size_t row = 0; row < values.size(); ++row) {
      keep_higher(usage.of(at)[grid.slot_of_row[row]], values[row]);
    }
  }
  return usage;
}

// Numbers the different texts of a column's rows. Gives each row's number, and for each number the
// first row that has it.
template <typename TextAt>
std::pair<std::vector<std::size_t>, std::vector<std::size_t>> number_texts(const Column& column,
                                                                           TextAt text_at) {
  std::unordered_map<std::string, std::size_t> number_of;
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> firsts;
  for (std::size_t at = 0; at < column.size(); ++at) {
    const auto [entry, is_new] = number_of.try_emplace(text_at(at), number_of.size());
    numbers.push_back(entry->second);
    if (is_new) {
      firsts.push_back(at);
    }
  }
  return {std::move(numbers), std::move(firsts)};
}

// Gives each row's number, and a column of the first row with each time.
std::pair<std::vector<std::size_t>, Column> distinct_times(const Column& times) {
  auto [numbers, firsts] = number_texts(
      times, [&](std::size_t at) { return std::string(times[at]).append(times.clock(at)); });
  for (std::size_t& first : firsts) {
    first = times.rows[first];
  }
  return {std::move(numbers),
          {times.table, times.index, times.name, std::move(firsts), times.clock_index}};
}

// Workloads may be sampled a moment apart, so the step is found within each, and not among them
// all.
std::optional<Seconds> shortest_own_step(
    const std::vector<std::vector<UnixTime>>& times_by_workload) {
  std::optional<Seconds> shortest;
  for (const std::vector<UnixTime>& times : times_by_workload) {
    if (const auto step_s = commonest_step(times)) {
      shortest = std::min(*step_s, shortest.value_or(never));
    }
  }
  return shortest;
}

// The name of each row's workload. Where rows share a name and a time, as those of one pod's
// containers do, the other labels that tell them apart are joined to it: POD/CONTAINER.
std::vector<std::string> workload_names(const TableLayout& layout,
                                        const std::vector<std::size_t>& time_of) {
  std::set<std::size_t> labels{*layout.name_column};
  std::vector<std::string> names(layout.rows.size());
  const auto name_rows = [&] {
    std::set<std::pair<std::size_t, std::string_view>> samples;
    for (std::size_t at = 0; at < names.size(); ++at) {
      names[at].clear();
      for (const std::size_t column : labels) {
        names[at]
            .append(column == *labels.begin() ? "" : "/")
            .append(layout.table->cell(layout.rows[at], column));
      }
      if (layout.text_columns.size() > 1) {
        samples.emplace(time_of[at], names[at]);
      }
    }
    return samples.size();
  };
  std::size_t samples = name_rows();
  for (const std::size_t column : layout.text_columns) {
    if (samples == names.size() || !labels.insert(column).second) {
      continue;
    }
    if (const std::size_t more = name_rows(); more > samples) {
      samples = more;
    } else {
      labels.erase(column);
      name_rows();
    }
  }
  return names;
}

// Reads a row for each workload and time, in any order.
Usage read_long_usage(const TableLayout& layout, std::size_t value_column,
                      const UsageSource& source) {
  const Notation& notation = source.notation;
  const Column name_column = layout.column(*layout.name_column);
  const auto [time_of, times] = distinct_times(layout.times());
  const std::vector<UnixTime> instants = read_instants(times, notation);
  const std::vector<std::string> row_names = workload_names(layout, time_of);
  const auto [workload_of, firsts] =
      number_texts(name_column, [&](std::size_t at) { return row_names[at]; });
  std::vector<std::string> names;
  for (const std::size_t first : firsts) {
    if (names.emplace_back(row_names[first]).empty()) {
      throw name_column.error(first, "the row names no workload; fill it in");
    }
  }

  std::vector<std::vector<UnixTime>> times_by_workload(names.size());
  for (std::size_t row = 0; row < workload_of.size(); ++row) {
    times_by_workload[workload_of[row]].push_back(instants[time_of[row]]);
  }
  GridRules rules = grid_rules_of(source);
  const bool gathers = std::exchange(rules.allows_repeats, true);
  rules.step_s = shortest_own_step(times_by_workload);
  const TimeGrid grid = fit_time_grid(instants, rules, times.fault());
  Usage usage = blank_usage(std::move(names), grid.start, grid.interval_s,
                            static_cast<double>(grid.slots), layout.table->path());
  const auto values = read_usage_column(layout.column(value_column), notation, usage.unit);
  for (std::size_t row = 0; row < values.size(); ++row) {
    float& slot = usage.of(workload_of[row])[grid.slot_of_row[time_of[row]]];
    if (!gathers && !std::isnan(values[row]) && !std::isnan(slot)) {
      throw name_column.error(
          row, fmt::format("an earlier row has the same name and time; keep one{}",
                           rules.has_keys ? ", or set `interval` to take the highest" : ""));
    }
    keep_higher(slot, values[row]);
  }
  return usage;
}

// The numbers of a cell such as "6.763 5.103", which the Google traces have.
std::optional<std::array<double, 2>> spaced_pair(std::string_view cell) {
  const auto first = plain_usage(cell.substr(0, cell.find(' ')), true);
  const auto second = plain_usage(
      cell.substr(std::min(cell.find_first_not_of(' ', cell.find(' ')), cell.size())), true);
  return first && second ? std::optional(std::array{*first, *second}) : std::nullopt;
}

Usage read_spaced_usage(const TableLayout& layout, const UsageSource& source,
                        std::vector<std::string>& notes) {
  const std::size_t wanted = google_column(source, notes);
  const TimeGrid grid = grid_of_lines(layout, source, notes);
  Usage usage = blank_usage({workload_named_after(layout.table->path())}, grid.start,
                            grid.interval_s, static_cast<double>(grid.slots), layout.table->path());
  const Column column = layout.column(0);
  for (std::size_t row = 0; row < column.size(); ++row) {
    const auto pair = spaced_pair(column[row]);
    if (!pair) {
      throw column.error(row,
                         "write two numbers of 0 or more, CPU and memory, as on the first line");
    }
    usage.of(0)[grid.slot_of_row[row]] = static_cast<float>((*pair)[wanted]);
  }
  return usage;
}

Usage usage_in_table(const Table& table, const UsageSource& source,
                     std::vector<std::string>& notes) {
  const auto layout = find_layout(table, TableUse::usage);
  if (!layout) {
    throw ValueError(
        "no usage in it; it needs a header such as 'timestamp,vm1,vm2' and a row for each time");
  }
  if (layout->rows.empty()) {
    throw ValueError("no rows below the header; add one for each time");
  }
  if (table.width(0) == 1 && spaced_pair(table.cell(0, 0))) {
    return read_spaced_usage(*layout, source, notes);
  }
  const UsageColumns chosen = choose_usage_columns(*layout, source, notes);
  if (layout->name_column) {
    return read_long_usage(*layout, chosen.indexes.front(), source);
  }
  if (!layout->time_column) {
    return read_wide_usage(*layout, chosen, source.notation, grid_of_lines(*layout, source, notes));
  }
  const Column times = layout->times();
  const bool drifts =
      layout->tool == Tool::bitbrains && times[0].find_first_of("-/:") == std::string_view::npos;
  return read_wide_usage(*layout, chosen, source.notation,
                         drifts ? grid_of_nearest_slots(times)
                                : fit_time_grid(read_instants(times, source.notation),
                                                grid_rules_of(source), times.fault()));
}

}  // namespace

Usage read_usage_table(const UsageSource& source, std::vector<std::string>& notes) {
  TextStream stream(source.path, source.encoding);
  try {
    return starts_as_json(stream.head()) ? read_usage_reply(stream, source)
                                         : usage_in_table(Table::read_whole(stream), source, notes);
  } catch (const ValueError& error) {
    throw InputError(fmt::format("{}: {}", stream.path().string(), error.what()));
  }
}

std::string workload_named_after(const std::filesystem::path& file) {
  std::filesystem::path name = file.filename();
  for (const char* extension : {".gz", ".csv", ".tsv", ".txt"}) {
    name = name.extension() == extension ? name.stem() : name;
  }
  return name.string();
}

Usage blank_usage(std::vector<std::string> names, UnixTime start, Seconds interval_s,
                  double samples, const std::filesystem::path& path) {
  if (names.size() > most_workloads ||
      samples * static_cast<double>(names.size()) > most_usage_samples) {
    throw InputError(fmt::format(
        "{}: {} workloads at {:.0f} times are past the limit of {} workloads or {:.0f} samples; "
        "check the first and last time, or use a longer interval",
        path.string(), names.size(), samples, most_workloads, most_usage_samples));
  }
  Usage usage{.names = std::move(names),
              .start = start,
              .interval_s = interval_s,
              .samples = static_cast<std::size_t>(samples)};
  usage.values.assign(usage.workloads() * usage.samples, std::nanf(""));
  return usage;
}

}  // namespace edgewise
