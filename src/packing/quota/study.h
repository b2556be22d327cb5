#pragma once

#include <string>
#include <vector>

#include "packing/quota/quota.h"

namespace edgewise::packing {

struct QuotaModel {
  QuotaRules rules;
  std::vector<std::string> names;
  std::vector<std::vector<double>> asks;  // by tick, then by slice
  std::size_t period = 1;                 // in ticks; each period starts with nothing held
};

struct QuotaRun {
  std::string rule;
  // By tick, then by slice, after that tick's grants. A period's last tick includes its closing.
  std::vector<std::vector<double>> held;
  std::vector<std::vector<double>> unmet;  // since the period began
  std::vector<double> asked;               // by slice, over all periods
  std::vector<double> granted;

  // Jain's index of the share of its demand that each slice got: 1 if all got the same share.
  double fairness() const;
};

// Under `preemptive`, `private`, `discount` and `tdacp`, each of which adds to the one before.
std::vector<QuotaRun> study_quota(const QuotaModel& model);

}  // namespace edgewise::packing
