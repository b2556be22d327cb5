#include "survey/metrics/measured_latency.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace edgewise {
namespace {

struct BucketRates {
  std::string label;
  ValuesByTime rates;
};

struct Histogram {
  std::map<Seconds, BucketRates> by_edge;
  ValuesByTime all;

  // Nothing if the bucket has no series then, or there was no request.
  std::optional<double> share_in(const BucketRates& bucket, UnixTime time) const {
    if (!bucket.rates.contains(time) || !all.contains(time) || all.at(time) <= 0) {
      return std::nullopt;
    }
    return std::clamp(bucket.rates.at(time) / all.at(time), 0.0, 1.0);
  }
};

// A history that spans the upgrade to Prometheus 3 has both le="1" and le="1.0".
Histogram histogram_of(std::vector<LabelledSeries> buckets, double units_a_second) {
  Histogram histogram;
  for (LabelledSeries& series : buckets) {
    const std::string& label = series.labels["le"];
    ValuesByTime* rates = label == "+Inf" ? &histogram.all : nullptr;
    if (!label.empty() && label.find_first_not_of("0123456789.e+") == std::string::npos) {
      const Seconds edge_s = std::atof(label.c_str()) / units_a_second;
      rates = &histogram.by_edge.try_emplace(edge_s, BucketRates{label}).first->second.rates;
    }
    for (const auto& [time, rate] : rates ? values_by_time(series) : ValuesByTime()) {
      (*rates)[time] += rate;
    }
  }
  return histogram;
}

// An edge that was added or removed along the way would cost the steps that lack it.
void drop_passing_edges(Histogram& histogram) {
  const double most_steps = 0.9 * static_cast<double>(histogram.all.size());
  std::erase_if(histogram.by_edge, [&](const auto& bucket) {
    return histogram.all.empty() || static_cast<double>(bucket.second.rates.size()) < most_steps;
  });
}

}  // namespace

std::vector<LatencyBucket> fetch_buckets(Prometheus& prometheus, const LatencyQueries& queries,
                                         UnixTime time) {
  const Histogram histogram =
      histogram_of(prometheus.instant(queries.buckets, time), queries.units_a_second);
  std::vector<LatencyBucket> buckets;
  if (histogram.all.empty()) {
    return buckets;
  }
  for (const auto& [edge_s, bucket] : histogram.by_edge) {
    if (const auto share = histogram.share_in(bucket, histogram.all.begin()->first)) {
      buckets.push_back({bucket.label, edge_s, *share});
    }
  }
  return buckets;
}

LatencyHistory fetch_latency(Prometheus& prometheus, const LatencyQueries& queries,
                             const std::vector<UseStep>& steps, const Lookback& lookback) {
  const ValuesByTime means = fetch_one(prometheus, queries.mean, lookback);
  Histogram histogram;
  if (!queries.buckets.empty()) {
    histogram =
        histogram_of(prometheus.range(queries.buckets, range_of(lookback)), queries.units_a_second);
    drop_passing_edges(histogram);
  }
  LatencyHistory history{.step_s = use_step_s};
  for (const auto& [edge_s, bucket] : histogram.by_edge) {
    history.edges_s.push_back(edge_s);
  }
  for (const UseStep& step : steps) {
    Latencies latencies{.mean_s = means.contains(step.end) ? means.at(step.end) : 0};
    for (const auto& [edge_s, bucket] : histogram.by_edge) {
      if (const auto share = histogram.share_in(bucket, step.end)) {
        latencies.slower.push_back(1 - *share);
      }
    }
    // Some gateways count whole milliseconds or seconds, so a mean of zero tells nothing.
    // A site file takes no wait of over an hour.
    if (latencies.mean_s > 0 && latencies.mean_s < hour_s &&
        latencies.slower.size() == history.edges_s.size()) {
      history.steps.push_back({step.use.rate, step.use.pods, step.is_steady, std::move(latencies)});
    }
  }
  return history;
}

}  // namespace edgewise
