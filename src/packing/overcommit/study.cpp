#include "packing/overcommit/study.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "packing/placement/placement.h"

namespace edgewise::packing {
namespace {

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) /
         static_cast<double>(std::max<std::size_t>(values.size(), 1));
}

// A share that has no value while nothing is counted.
class Tally {
 public:
  void add(std::int64_t hits, std::int64_t tries) {
    hits_ += hits;
    tries_ += tries;
  }
  std::optional<double> share() const {
    return tries_ > 0 ? std::optional(static_cast<double>(hits_) / static_cast<double>(tries_))
                      : std::nullopt;
  }

 private:
  std::int64_t hits_ = 0;
  std::int64_t tries_ = 0;
};

// Judges the classes of one slice, period by period, on the held-out window.
class BackTest {
 public:
  BackTest(const Usage& usage, std::size_t split, std::size_t period)
      : usage_(&usage),
        split_(split),
        period_(std::clamp<std::size_t>(usage.samples - split, 1, period)),
        any_class_at_risk_((usage.samples - split) / period_) {}

  void add(const std::vector<std::size_t>& members, Promise& promise) {
    Tally within;
    Tally at_risk;
    for (std::size_t period = 0; period < any_class_at_risk_.size(); ++period) {
      const Stretch stretch{split_ + period * period_, split_ + (period + 1) * period_};
      std::int64_t known = 0;
      std::int64_t excesses = 0;
      for (const std::size_t member : members) {
        const float peak = known_peak(usage_->of(member, stretch));
        known += std::isnan(peak) ? 0 : 1;
        excesses += peak > promise.reservation ? 1 : 0;
      }
      if (known > 0) {
        const bool is_at_risk = excesses > tolerated_excesses(known);
        within.add(known - excesses, known);
        all_within_.add(known - excesses, known);
        at_risk.add(is_at_risk ? 1 : 0, 1);
        any_class_at_risk_[period] = any_class_at_risk_[period].value_or(false) || is_at_risk;
      }
    }
    promise.held_out_sla = within.share();
    promise.held_out_risk = at_risk.share();

    const auto count = static_cast<double>(members.size());
    slice_.sla += promise.sla * count / static_cast<double>(usage_->workloads());
    slice_.reserved += promise.reservation * count;
    slice_.workloads += promise.workloads;
    class_risks_.push_back(promise.predicted_risk);
  }

  SlicePromise slice() const {
    Tally at_risk;
    for (const std::optional<bool> period : any_class_at_risk_) {
      at_risk.add(period == true ? 1 : 0, period.has_value() ? 1 : 0);
    }
    SlicePromise slice = slice_;
    slice.predicted_risk = slice_risk(class_risks_);
    slice.held_out_sla = all_within_.share();
    slice.held_out_risk = at_risk.share();
    return slice;
  }

 private:
  const Usage* usage_;
  std::size_t split_;
  std::size_t period_;
  std::vector<std::optional<bool>> any_class_at_risk_;
  Tally all_within_;
  std::vector<double> class_risks_;
  SlicePromise slice_;
};

// For a relaxed SLA, `budget` is the stricter promise, whose total reservation is shared out again.
Promise promise_for(std::span<const double> peaks, double sla, PeakModel model, std::int64_t count,
                    const Promise* budget = nullptr) {
  Promise promise{.sla = sla, .reservation = reservation(peaks, sla, model)};
  promise.workloads =
      budget ? count_after_relaxing(count, budget->reservation, promise.reservation) : count;
  promise.predicted_risk = class_risk(promise.workloads, sla);
  promise.fitted_sla = delivered_sla(peaks, promise.reservation);
  return promise;
}

}  // namespace

OvercommitStudy study_overcommit(const Usage& usage, std::size_t split,
                                 const OvercommitOptions& options) {
  std::vector<std::vector<double>> peaks;
  std::vector<float> negated_means;
  for (std::size_t workload = 0; workload < usage.workloads(); ++workload) {
    peaks.push_back(period_peaks(usage.of(workload, {0, split}), options.period));
    negated_means.push_back(-static_cast<float>(mean_of(peaks.back())));
  }
  const std::vector<std::size_t> order = largest_first(negated_means);

  OvercommitStudy study;
  BackTest promised(usage, split, options.period);
  BackTest relaxed(usage, split, options.period);
  const std::size_t classes = options.slas.size();
  for (std::size_t index = 0; index < classes; ++index) {
    WorkloadClass& group = study.classes.emplace_back();
    std::vector<double> class_peaks;
    for (std::size_t at = order.size() * index / classes; at < order.size() * (index + 1) / classes;
         ++at) {
      group.members.push_back(order[at]);
      class_peaks.insert(class_peaks.end(), peaks[order[at]].begin(), peaks[order[at]].end());
    }
    group.mean_peak = mean_of(class_peaks);
    const std::int64_t count = std::ssize(group.members);
    group.promise = promise_for(class_peaks, options.slas[index], options.model, count);
    promised.add(group.members, group.promise);
    if (!options.relaxed_slas.empty()) {
      group.relaxed = promise_for(class_peaks, options.relaxed_slas[index], options.model, count,
                                  &group.promise);
      relaxed.add(group.members, *group.relaxed);
    }
  }
  study.slice = promised.slice();
  if (!options.relaxed_slas.empty()) {
    study.relaxed = relaxed.slice();
  }
  return study;
}

}  // namespace edgewise::packing
