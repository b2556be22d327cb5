#pragma once

#include <optional>
#include <vector>

#include "packing/overcommit/overcommit.h"
#include "packing/usage.h"

namespace edgewise::packing {

// A reservation for each workload of a class, what it promises, and what came of it.
struct Promise {
  double sla = 0;
  double reservation = 0;
  std::int64_t workloads = 0;  // that fit in the class's budget
  double predicted_risk = 0;
  double fitted_sla = 0;
  std::optional<double> held_out_sla;   // nothing if the class has no value there
  std::optional<double> held_out_risk;  // the share of periods with too many excesses
};

struct WorkloadClass {
  std::vector<std::size_t> members;
  double mean_peak = 0;
  Promise promise;
  std::optional<Promise> relaxed;
};

// All classes together. The SLAs are means over peaks, and the risk is that of any class.
struct SlicePromise {
  double sla = 0;
  double reserved = 0;  // for the workloads that there are
  std::int64_t workloads = 0;
  double predicted_risk = 0;
  std::optional<double> held_out_sla;
  std::optional<double> held_out_risk;
};

struct OvercommitOptions {
  PeakModel model = PeakModel::empirical;
  std::vector<double> slas;          // one for each class; no more classes than workloads
  std::vector<double> relaxed_slas;  // likewise, or none
  std::size_t period = samples_per_peak;
};

struct OvercommitStudy {
  std::vector<WorkloadClass> classes;  // of equal size, from the lowest mean peak up
  SlicePromise slice;
  std::optional<SlicePromise> relaxed;
};

// Fits on the samples before `split`, in which every workload has a peak, and judges on the rest.
OvercommitStudy study_overcommit(const Usage& usage, std::size_t split,
                                 const OvercommitOptions& options);

}  // namespace edgewise::packing
