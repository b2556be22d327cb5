#pragma once

#include <map>
#include <optional>
#include <string>

#include "cluster/prometheus/client.h"
#include "readers/site/holdout.h"

namespace edgewise {

// A query's values over a stretch of time.

inline constexpr Seconds use_step_s = 2 * minute_s;  // the window of the queries' rates

// The stretch of time that is looked at.
struct Lookback {
  UnixTime end = 0;
  Seconds length_s = 0;

  UnixTime start() const { return end - length_s; }
};

// The parts of a history, as `plan` will cut it with this `holdout`. Whatever a plan is
// chosen by is measured on the first.
struct SurveyWindows {
  Lookback fitted;
  Lookback held_out;
};
SurveyWindows windows_of(const Lookback& history, const Holdout& holdout = {});

// Its length is not positive if they have no time in common.
Lookback overlap_of(const Lookback& one, const Lookback& other);

QueryRange range_of(const Lookback& lookback, Seconds step_s = use_step_s);
// About 200 steps across the lookback, the last at its end. It is enough to see whether a series
// exists.
QueryRange coarse_range_of(const Lookback& lookback);
bool has_data(Prometheus& prometheus, const std::string& query, const Lookback& lookback);

// From the query's first value to its last, as Prometheus may hold less than is asked for.
std::optional<Lookback> span_with_data(Prometheus& prometheus, const std::string& query,
                                       const Lookback& lookback);

using ValuesByTime = std::map<UnixTime, double>;
ValuesByTime values_by_time(const LabelledSeries& series);

// Both throw ValueError if the query gives several series, and the second also if it gives none.
ValuesByTime fetch_one(Prometheus& prometheus, const std::string& query, const Lookback& lookback);
ValuesByTime fetch_needed(Prometheus& prometheus, const std::string& query,
                          const Lookback& lookback);

// The mean of a query that gives one series; nothing if it gives none.
std::optional<double> fetch_mean(Prometheus& prometheus, const std::string& query,
                                 const Lookback& lookback);

// Of all the samples of all of a query's series; nothing if there are none.
std::optional<double> fetch_quantile(Prometheus& prometheus, const std::string& query,
                                     const Lookback& lookback, double quantile);

}  // namespace edgewise
