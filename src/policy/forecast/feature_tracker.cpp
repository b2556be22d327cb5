#include "policy/forecast/feature_tracker.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

namespace edgewise {
namespace {

constexpr std::array<Season::Shape, 3> season_shapes{{{"hourly", hour_s, minute_s, 0.2},
                                                      {"daily", day_s, minute_s, 0.4},
                                                      {"weekly", 7 * day_s, 15 * minute_s, 0.6}}};
constexpr std::array mean_spans_s{minute_s, 5 * minute_s, 30 * minute_s, 12 * hour_s};
constexpr std::array peak_spans_s{3 * minute_s, 20 * minute_s, 3 * hour_s};
// A season's heights are measured over the spans of the second and third means.
constexpr std::size_t first_height_span = 1;

template <std::size_t Size>
void read_numbers_into(std::array<double, Size>& values, const Json& json, const char* key) {
  std::ranges::copy(numbers_at(json, key, Size), values.begin());
}

}  // namespace

FeatureTracker::FeatureTracker(const Json& state) {
  for (const Season::Shape& shape : season_shapes) {
    seasons_.emplace_back(shape, state.is_null() ? state : value_at(state, shape.name));
  }
  if (state.is_null()) {
    return;
  }
  end_ = number_at(state, "end", -never, never);
  read_numbers_into(means_, state, "means");
  read_numbers_into(peaks_, state, "peaks");
  latest_ = number_at(state, "latest", 0, never);
  for (std::size_t season = 0; season < seasons_.size(); ++season) {
    const Json& saved = state[season_shapes[season].name];
    read_numbers_into(heights_[season].means, saved, "means");
    heights_[season].at_latest = number_at(saved, "at_latest", 0, never);
  }
}

void FeatureTracker::set_sample_length(Seconds length_s) {
  length_s_ = length_s;
  std::ranges::transform(mean_spans_s, mean_weights_.begin(),
                         [&](Seconds span_s) { return -std::expm1(-length_s / span_s); });
  std::ranges::transform(peak_spans_s, peak_decays_.begin(),
                         [&](Seconds span_s) { return std::exp(-length_s / span_s); });
}

void FeatureTracker::add(Seconds end, Seconds length_s, double value) {
  constexpr Seconds longest_clock_change_s = 2 * hour_s;
  if (end < end_ - longest_clock_change_s) {
    seasons_[0].keep_only_last_period();
    seasons_[1].keep_only_last_period();
    seasons_[2].forget();
  }
  if (length_s != length_s_) {
    set_sample_length(length_s);
  }
  end_ = end;
  latest_ = value;
  for (std::size_t span = 0; span < means_.size(); ++span) {
    means_[span] += mean_weights_[span] * (value - means_[span]);
  }
  for (std::size_t span = 0; span < peaks_.size(); ++span) {
    peaks_[span] = std::max(value, peaks_[span] * peak_decays_[span]);
  }
  // A season that has not seen this time yet borrows from the next shorter one.
  double expected = means_[2];
  for (std::size_t season = 0; season < seasons_.size(); ++season) {
    if (const auto slot = seasons_[season].over(end - length_s, end)) {
      expected = slot->mean;
    }
    Height& height = heights_[season];
    height.at_latest = expected;
    for (std::size_t span = 0; span < height.means.size(); ++span) {
      height.means[span] +=
          mean_weights_[first_height_span + span] * (expected - height.means[span]);
    }
    seasons_[season].add(end - length_s, end, value);
  }
}

FeatureTracker::Features FeatureTracker::features(const Horizon& horizon) const {
  constexpr double tallest = 10;
  Features features{1, latest_};
  auto* next = std::ranges::copy(means_, features.begin() + 2).out;
  next = std::ranges::copy(peaks_, next).out;
  // Where both the signal and the season are next to nothing, the height is 1.
  const double negligible = 0.05 * means_.back() + 1e-9;
  Season::Slot ahead{means_[2], means_[2], peaks_[2]};
  for (std::size_t season = 0; season < seasons_.size(); ++season) {
    ahead = seasons_[season].over(end_ + horizon.from_s, end_ + horizon.to_s).value_or(ahead);
    const Height& height = heights_[season];
    *next++ = ahead.mean;
    *next++ = ahead.last;
    *next++ = ahead.peak;
    *next++ = height.at_latest;
    for (std::size_t span = 0; span < height.means.size(); ++span) {
      const double ratio =
          (means_[first_height_span + span] + negligible) / (height.means[span] + negligible);
      *next++ = ahead.mean * std::min(ratio, tallest);
    }
  }
  return features;
}

Json FeatureTracker::state() const {
  Json json = {{"end", end_}, {"latest", latest_}, {"means", means_}, {"peaks", peaks_}};
  for (std::size_t season = 0; season < seasons_.size(); ++season) {
    Json& saved = json[season_shapes[season].name] = seasons_[season].state();
    saved["means"] = heights_[season].means;
    saved["at_latest"] = heights_[season].at_latest;
  }
  return json;
}

double weighted_sum(const FeatureTracker::Features& features, std::span<const double> weights) {
  const double sum = std::transform_reduce(features.begin(), features.end(), weights.begin(), 0.0);
  return sum > 0 ? sum : 0;
}

}  // namespace edgewise
