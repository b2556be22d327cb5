#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/text_table.h"
#include "planner/evaluate/evaluation.h"

// This folder puts an evaluation into words and tables, which the terminal, the report and
// summary.json share.
namespace edgewise {

// If the whole year were like the window.
inline double in_a_year(const Score& score, double Score::* amount) {
  return score.*amount / score.hours * 365 * 24;
}
inline double kwh_a_year(const Score& score) {
  return in_a_year(score, &Score::energy_kwh);
}

std::string other_pods_sentence(const Site& site, const Evaluation& evaluation, std::size_t other);
bool has_a_straight_power_line(const Site& site);  // on any of its servers

std::vector<std::size_t> tenants_that_miss(const Score& score);
std::vector<std::string> tenant_names(const Site& site, const std::vector<std::size_t>& tenants);

// On the site's clock: "Mon 15 Jan 2024 15:05". A window also names the zone.
std::string describe_time(const Scenario& scenario, Seconds time);
std::string describe_window(const Scenario& scenario, const Window& window);

// The hours in which an exact trial followed each request, if it did not do so throughout.
std::optional<double> exact_hours_of(const Candidate& candidate);

// The `key` of a result in plain words, such as "Today's settings".
std::string policy_title(std::string_view key);
std::string slos_held(const Score& score);  // such as "5 of 6"
TextTable results_table(const Site& site, const Evaluation& evaluation);
TextTable tenants_table(const Site& site, const Result& result);

std::string verdict_sentence(const Site& site, const Evaluation& evaluation);
std::string cause_sentence(const Scenario& scenario, const Result& result, std::size_t tenant);
// The cause of each miss, the cost a year, the spread over seeds, and what --size found.
std::vector<std::string> remarks(const Scenario& scenario, const Evaluation& evaluation);

}  // namespace edgewise
