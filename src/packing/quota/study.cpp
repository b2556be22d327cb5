#include "packing/quota/study.h"

namespace edgewise::packing {
namespace {

QuotaRun run_rule(std::string rule, const QuotaRules& rules, const QuotaModel& model) {
  const std::size_t count = model.names.size();
  QuotaRun run{.rule = std::move(rule),
               .asked = std::vector<double>(count),
               .granted = std::vector<double>(count)};
  std::vector<SliceAccount> slices(count);
  for (std::size_t tick = 0; tick < model.asks.size(); ++tick) {
    grant_requests(rules, model.asks[tick], slices);
    const bool closes = (tick + 1) % model.period == 0 || tick + 1 == model.asks.size();
    if (closes) {
      close_period(rules, slices);
    }
    std::vector<double>& held = run.held.emplace_back();
    std::vector<double>& unmet = run.unmet.emplace_back();
    for (std::size_t slice = 0; slice < count; ++slice) {
      held.push_back(slices[slice].held);
      unmet.push_back(slices[slice].unmet);
      run.asked[slice] += model.asks[tick][slice];
      if (closes) {
        run.granted[slice] += slices[slice].held;
        slices[slice] = {};
      }
    }
  }
  return run;
}

}  // namespace

double QuotaRun::fairness() const {
  double slices = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t slice = 0; slice < asked.size(); ++slice) {
    if (asked[slice] > 0) {
      const double share = granted[slice] / asked[slice];
      slices += 1;
      sum += share;
      squares += share * share;
    }
  }
  return squares > 0 ? sum * sum / (slices * squares) : 1;
}

std::vector<QuotaRun> study_quota(const QuotaModel& model) {
  QuotaRules rules{.total = model.rules.total,
                   .private_shares = std::vector<double>(model.names.size())};
  std::vector<QuotaRun> runs{run_rule("preemptive", rules, model)};
  rules.private_shares = model.rules.private_shares;
  runs.push_back(run_rule("private", rules, model));
  rules.threshold = model.rules.threshold;
  runs.push_back(run_rule("discount", rules, model));
  runs.push_back(run_rule("tdacp", model.rules, model));
  return runs;
}

}  // namespace edgewise::packing
