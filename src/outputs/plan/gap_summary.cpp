#include "outputs/plan/gap_summary.h"

#include "outputs/findings/gap.h"

namespace edgewise {

void add_gap(const Site& site, const Evaluation& evaluation, Json& summary) {
  if (evaluation.verdict().score().slo_met) {
    summary["gap"] = Json::array();
  }
  for (const auto& [cause, kwh] : gap_causes(evaluation)) {
    summary["gap"].push_back({{"cause", wording_of(cause).key}, {"energy_kwh", kwh}});
  }
  for (std::size_t server = 0; server < site.servers.size(); ++server) {
    const ServerReasons& reasons = evaluation.gap.servers[server];
    Json listed = Json::array();
    for (const auto& [why, time] : longest_first(reasons)) {
      listed.push_back({{"reason", wording_of(why).key},
                        {"hours", time.length_s / hour_s},
                        {"tenants", time.tenants}});
    }
    summary["servers"][site.servers[server].name] = {{"hours_on", hours_on(reasons)},
                                                     {"reasons", listed}};
  }
}

}  // namespace edgewise
