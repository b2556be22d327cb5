#include "readers/demand/series_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "model/spelling.h"
#include "readers/demand/demand_samples.h"
#include "readers/table/headings.h"

namespace edgewise {
namespace {

void add_reading(DemandReading& sum, const DemandReading& more) {
  Series& counts = sum.counts;
  const double shift = (more.counts.start - counts.start) / counts.interval_s;
  const double span =
      std::max(counts.end(), more.counts.end()) - std::min(counts.start, more.counts.start);
  if (more.counts.interval_s != counts.interval_s || std::abs(shift - std::round(shift)) > 0.1 ||
      span / counts.interval_s > most_slots) {
    throw ValueError("the series do not share their times; choose one with `column`");
  }
  if (shift < -0.5) {
    counts.values.insert(counts.values.begin(), std::llround(-shift), std::nullopt);
    counts.start = more.counts.start;
  }
  std::size_t slot = std::llround(std::max(shift, 0.0));
  counts.values.resize(std::max(counts.values.size(), slot + more.counts.values.size()));
  // Series come and go with the pods that they count, so one that is absent adds nothing.
  for (const auto& count : more.counts.values) {
    if (count) {
      counts.values[slot] = counts.values[slot].value_or(0) + *count;
    }
    ++slot;
  }
  for (const std::string& note : more.notes) {
    if (std::ranges::find(sum.notes, note) == sum.notes.end()) {
      sum.notes.push_back(note);
    }
  }
}

std::string list_of_series(const std::vector<std::vector<std::string>>& names) {
  constexpr std::size_t most_shown = 12;
  std::vector<std::string> shown;
  for (std::size_t series = 0; series < std::min(names.size(), most_shown); ++series) {
    shown.push_back(fmt::format("'{}'", excerpt(names[series].front())));
  }
  return fmt::format("{}{}", fmt::join(shown, ", "), names.size() > most_shown ? ", ..." : "");
}

// Looks for an exact match first, then ignores case, and then takes a prefix or any part.
std::vector<std::size_t> series_named(const std::vector<std::vector<std::string>>& names,
                                      const std::string& wanted) {
  using Match = bool (*)(const std::string&, const std::string&);
  const std::initializer_list<Match> matches = {
      [](const auto& name, const auto& text) { return name == text; },
      [](const auto& name, const auto& text) { return boost::iequals(name, text); },
      [](const auto& name, const auto& text) { return boost::istarts_with(name, text); },
      [](const auto& name, const auto& text) { return boost::icontains(name, text); }};
  std::vector<std::size_t> found;
  for (const Match match : matches) {
    for (std::size_t series = 0; series < names.size(); ++series) {
      if (std::ranges::any_of(names[series],
                              [&](const auto& name) { return match(name, wanted); })) {
        found.push_back(series);
      }
    }
    if (!found.empty()) {
      break;
    }
  }
  return found;
}

double requests_in(const DemandReading& reading) {
  double total = 0;
  for (const auto& count : reading.counts.values) {
    total += count.value_or(0);
  }
  return total;
}

// A dashboard rounds to three digits, and a spreadsheet to whole requests.
bool is_nearly(const Series& whole, const Series& sum, double tolerance) {
  const auto near = [&](const std::optional<double>& a, const std::optional<double>& b) {
    return !a || !b || std::abs(*a - *b) <= tolerance * std::max(*a, 50.0);
  };
  return whole.start == sum.start && std::ranges::equal(whole.values, sum.values, near);
}

// Adds up series. It keeps the largest apart, as only that one can be the total of the others.
class SeriesSum {
 public:
  void add(DemandReading reading) {
    ++count_;
    if (names_a_total(reading.column)) {
      named_totals_.push_back(reading.column);
    }
    // A total that was rounded down still comes before its only busy part.
    const double size = requests_in(reading) * (names_a_total(reading.column) ? 1.02 : 1);
    if (!largest_ || size > largest_size_) {
      largest_size_ = size;
      std::optional<DemandReading> smaller = std::exchange(largest_, std::move(reading));
      if (!smaller) {
        return;
      }
      reading = std::move(*smaller);
    }
    busy_others_ += requests_in(reading) > 0 ? 1 : 0;
    if (others_) {
      add_reading(*others_, reading);
    } else {
      others_ = std::move(reading);
    }
  }

  DemandReading finish(bool may_hold_a_total) {
    if (!largest_) {
      throw ValueError(
          "no series has a value, or two in a row if it is a counter; check the export");
    }
    if (others_ && may_hold_a_total && leaves_out_a_total()) {
      others_->notes.push_back(
          fmt::format("'{}' is left out, as the sum of the others", excerpt(largest_->column)));
      largest_ = std::move(others_);
      --count_;
    } else if (others_) {
      add_reading(*others_, *largest_);
      largest_ = std::move(others_);
    }
    largest_->column = fmt::format("the sum of {} series", count_);
    return std::move(*largest_);
  }

 private:
  bool leaves_out_a_total() const {
    const Series& whole = largest_->counts;
    const std::string name = excerpt(largest_->column);
    // Where several are named so, as in "shop total" and "mail total", the word tells nothing.
    if (named_totals_.size() == 1) {
      if (named_totals_.front() == largest_->column && is_nearly(whole, others_->counts, 0.02)) {
        return true;
      }
      throw ValueError(
          fmt::format("ambiguous: '{0}' is named like a total, but is not the sum of the other "
                      "series; set `column` to '{0}', or rename it if it is one of the parts",
                      excerpt(named_totals_.front())));
    }
    constexpr std::size_t too_many_for_chance = 4;
    if (busy_others_ > 1 && is_nearly(whole, others_->counts, 1e-6) &&
        std::set(whole.values.begin(), whole.values.end()).size() >= too_many_for_chance) {
      throw ValueError(
          fmt::format("ambiguous: '{0}' is the sum of the other series at every time; if it is "
                      "their total, set `column` to '{0}', and if not, add them up in the file",
                      name));
    }
    return false;
  }

  std::optional<DemandReading> largest_;
  double largest_size_ = 0;
  std::optional<DemandReading> others_;
  int busy_others_ = 0;
  std::vector<std::string> named_totals_;
  std::size_t count_ = 0;
};

}  // namespace

std::vector<std::size_t> SeriesChoice::chosen(const std::string& column) const {
  if (column == "*") {
    std::vector<std::size_t> all(names.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  auto found = series_named(names, column);
  if (found.empty()) {
    throw ValueError(fmt::format("`column` names '{}', which is not there; the choices are {}",
                                 excerpt(column), list_of_series(names)));
  }
  if (found.size() > 1 || (column.empty() && names.size() > 1)) {
    throw ValueError(fmt::format(
        "ambiguous: it holds {} series; set `column` to one of {}, or to '*' for their sum{}",
        names.size(), list_of_series(names),
        is_a_table ? ". If each row is one request, set `unit` to request instead" : ""));
  }
  return found;
}

DemandReading SeriesChoice::read(const std::string& column,
                                 const std::function<DemandReading(std::size_t)>& read_one) const {
  const auto read_named = [&](std::size_t series) {
    DemandReading reading = read_one(series);
    reading.column = names[series].front();
    return reading;
  };
  if (column == "*") {
    SeriesSum sum;
    for (std::size_t series = 0; series < names.size(); ++series) {
      try {
        sum.add(read_named(series));
      } catch (const NoValues&) {
        continue;  // a series that never had a value adds nothing
      }
    }
    return sum.finish(is_a_table);
  }
  const std::size_t series = chosen(column).front();
  DemandReading reading = read_named(series);
  const auto is_the_name = [&](const std::string& name) { return boost::iequals(name, column); };
  if (!column.empty() && std::ranges::none_of(names[series], is_the_name)) {
    reading.notes.push_back(fmt::format("`column` is taken to mean '{}'", excerpt(reading.column)));
  }
  return reading;
}

}  // namespace edgewise
