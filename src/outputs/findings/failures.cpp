#include "outputs/findings/failures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/number_text.h"
#include "outputs/findings/findings.h"

namespace edgewise {
namespace {

bool lasts_the_whole_drill(Seconds length_s) {
  return length_s > drilled_outage_s - 1;
}

std::string outage_text(Seconds length_s, const FailureCost& failure) {
  if (lasts_the_whole_drill(length_s)) {
    return "until the server is back";
  }
  const auto seconds = std::lround(length_s);
  const std::string_view if_cut_short = length_s > failure.watched_s - 1 ? "at least " : "";
  return seconds < 120 ? fmt::format("{}{} s", if_cut_short, seconds)
                       : fmt::format("{}{:.1f} min", if_cut_short, length_s / minute_s);
}

std::string_view when_text(const FailureCost& failure) {
  return failure.when == FailureCost::When::peak ? "at the peak" : "when fewest are on";
}

std::size_t tenant_down_longest(const FailureCost& failure) {
  return std::ranges::max_element(failure.outages, {}, &Outage::down_s) - failure.outages.begin();
}

}  // namespace

std::string longest_outage_text(const FailureCost& failure) {
  const Seconds down_s = failure.outages[tenant_down_longest(failure)].down_s;
  return (lasts_the_whole_drill(down_s) ? "" : "for ") + outage_text(down_s, failure);
}

std::vector<FailureCost> distinct_failures(std::vector<FailureCost> failures) {
  const auto repeats = std::ranges::unique(
      failures, {}, [](const FailureCost& one) { return std::pair(one.time, one.server); });
  failures.erase(repeats.begin(), repeats.end());
  return failures;
}

std::string failure_sentence(const Scenario& scenario, const FailureCost& failure) {
  const Site& site = scenario.site;
  const std::vector<std::string> missing = tenant_names(site, tenants_that_miss(failure.score));
  return fmt::format(
      "If {} fails {} ({}, with {} on), {} is down longest, {}; {:.0f} more requests are late "
      "or lost, and {}.{}",
      site.servers[failure.server].name, when_text(failure), describe_time(scenario, failure.time),
      count_text(failure.servers_on, "server"), site.tenants[tenant_down_longest(failure)].name,
      longest_outage_text(failure), failure.extra_misses(),
      missing.empty() ? "every SLO still holds"
                      : fmt::format("the SLO is missed by {}", fmt::join(missing, ", ")),
      failure.servers_on == 1 && site.servers.size() > 1
          ? " That is if edgewise runs elsewhere: if it runs on that server, nothing starts "
            "another."
          : "");
}

TextTable outages_table(const Site& site, const std::vector<FailureCost>& failures) {
  TextTable table{
      .headings = {"Failure", "Tenant", "Down", "Short of pods", "More lost", "More late", "SLO"}};
  for (const FailureCost& failure : failures) {
    for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
      const Outage& outage = failure.outages[tenant];
      table.rows.push_back(
          {fmt::format("{} {}", site.servers[failure.server].name, when_text(failure)),
           site.tenants[tenant].name, outage_text(outage.down_s, failure),
           outage_text(outage.short_s, failure), fmt::format("{:.0f}", outage.lost),
           fmt::format("{:.0f}", outage.late),
           failure.score.tenants[tenant].slo_met ? "held" : "MISSED"});
    }
  }
  return table;
}

}  // namespace edgewise
