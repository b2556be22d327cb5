#include "outputs/findings/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/number_text.h"
#include "io/timestamps.h"
#include "model/scheduling/capacity.h"
#include "outputs/plan/missing_queries.h"
#include "planner/evaluate/confidence.h"

namespace edgewise {
namespace {

std::string names_that_miss(const Site& site, const Score& score) {
  return list_text(tenant_names(site, tenants_that_miss(score)));
}

// Rounded down, so that 98.9999% is never shown as a 99% that would have met the SLO.
std::string percent_at_least(double share) {
  return fmt::format("{:.3f}%", std::floor(share * 1e5 + 1e-7) / 1e3);
}

std::string against_today(const Site& site, const Score& today, const Score& planned) {
  const double change =
      today.energy_kwh > 0 ? 100 * (planned.energy_kwh / today.energy_kwh - 1) : 0;
  const std::string amount =
      std::abs(change) < 0.5
          ? "about the same as"
          : fmt::format("{:.0f}% {} than", std::abs(change), change < 0 ? "less" : "more");
  const std::string misses = names_that_miss(site, today);
  return fmt::format(", {} today's settings ({:.1f} kWh{})", amount, today.energy_kwh,
                     misses.empty() ? "" : ", with SLOs missed by " + misses);
}

std::string spread_over_seeds(const Result& result) {
  std::vector<double> energies_kwh(result.runs.size());
  std::ranges::transform(result.runs, energies_kwh.begin(), &Score::energy_kwh);
  const auto [low, high] = interval_95(energies_kwh);
  return fmt::format(
      "Every SLO held with {} of {} seeds; mean energy is {:.2f} to {:.2f} kWh (95% interval).",
      std::ranges::count_if(result.runs, &Score::slo_met), result.runs.size(), low, high);
}

std::string describe_size(const Site& site, const SizeResult& size) {
  if (!size.held_out) {
    return "More servers alone do not meet every SLO: eight times as many, like the largest, were "
           "tried.";
  }
  return fmt::format(
      "The fewest servers that will do, largest first: {} (the site has {}). With those all on, {} "
      "on the held-out window.",
      size.servers.size(), site.servers.size(),
      size.held_out->slo_met ? "every SLO held"
                             : "the SLO was missed by " + names_that_miss(site, *size.held_out));
}

std::string yearly_amounts(const Site& site, const Score& score) {
  std::vector<std::string> amounts;
  if (site.price_per_kwh) {
    amounts.push_back(fmt::format("{:.0f}{}{}", in_a_year(score, &Score::cost),
                                  site.currency.empty() ? "" : " ", site.currency));
  }
  if (site.co2_g_per_kwh) {
    amounts.push_back(fmt::format("{:.0f} kg of CO2", in_a_year(score, &Score::co2_kg)));
  }
  return fmt::format("{}", fmt::join(amounts, " and "));
}

std::string yearly_cost_sentence(const Site& site, const Evaluation& evaluation) {
  const std::string today =
      evaluation.results.size() > 1 && evaluation.verdict().score().slo_met
          ? fmt::format(", against {} with today's settings",
                        yearly_amounts(site, evaluation.results.front().score()))
          : "";
  return fmt::format("A year like the held-out window would cost {}{}.",
                     yearly_amounts(site, evaluation.verdict().score()), today);
}

bool curve_changes_the_saving(const Score& today, const Score& planned) {
  constexpr double notable_share = 0.05;
  constexpr double least_shown_kwh = 0.1;
  const double saved_kwh = today.energy_kwh - planned.energy_kwh;
  const double on_curve_kwh = today.kwh_on_typical_curve - planned.kwh_on_typical_curve;
  return std::abs(on_curve_kwh - saved_kwh) >
         std::max(least_shown_kwh, notable_share * std::abs(saved_kwh));
}

std::string typical_curve_sentence(const Score& today, const Score& planned) {
  return fmt::format(
      "Watts are taken to rise in a straight line from idle to peak. On a typical server's curve "
      "the plan would save {:.1f} kWh, against {:.1f}; `power.curve` takes your own.",
      today.kwh_on_typical_curve - planned.kwh_on_typical_curve,
      today.energy_kwh - planned.energy_kwh);
}

}  // namespace

bool has_a_straight_power_line(const Site& site) {
  return std::ranges::any_of(site.servers,
                             [](const Server& server) { return server.power.curve.empty(); });
}

std::vector<std::size_t> tenants_that_miss(const Score& score) {
  std::vector<std::size_t> tenants;
  for (std::size_t tenant = 0; tenant < score.tenants.size(); ++tenant) {
    if (!score.tenants[tenant].slo_met) {
      tenants.push_back(tenant);
    }
  }
  return tenants;
}

std::vector<std::string> tenant_names(const Site& site, const std::vector<std::size_t>& tenants) {
  std::vector<std::string> names;
  names.reserve(tenants.size());
  for (const std::size_t tenant : tenants) {
    names.push_back(site.tenants[tenant].name);
  }
  return names;
}

std::string describe_time(const Scenario& scenario, Seconds time) {
  return format_local(scenario.history.start + time, "%a %d %b %Y %H:%M", scenario.site.timezone);
}

std::string describe_window(const Scenario& scenario, const Window& window) {
  return fmt::format("{} to {} ({}, {:.1f} hours)", describe_time(scenario, window.start),
                     describe_time(scenario, window.end), scenario.site.timezone,
                     (window.end - window.start) / hour_s);
}

std::optional<double> exact_hours_of(const Candidate& candidate) {
  if (!candidate.draft || candidate.draft->hardest_hours.empty()) {
    return std::nullopt;
  }
  Seconds length_s = 0;
  for (const ExactSpan& span : candidate.draft->hardest_hours) {
    length_s += span.to - span.from;
  }
  return length_s / hour_s;
}

std::string policy_title(std::string_view key) {
  static const std::map<std::string_view, std::string_view> titles{
      {"current", "Today's settings"},
      {"tuned_hpa", "Tuned HPAs"},
      {"tuned_hpa_power", "Tuned HPAs, servers off"},
      {"recommended", "The plan"},
      {"lower bound", "Lower bound"}};
  return std::string(titles.at(key));
}

std::string slos_held(const Score& score) {
  return fmt::format("{} of {}", std::ranges::count_if(score.tenants, &TenantScore::slo_met),
                     score.tenants.size());
}

TextTable results_table(const Site& site, const Evaluation& evaluation) {
  TextTable table{
      .headings = {"Policy", "SLOs held", "kWh", "Servers on", "Pod-hours", "Pod starts", "Boots"}};
  for (const Result& result : evaluation.results) {
    const Score& score = result.score();
    std::int64_t pod_starts = 0;
    for (const TenantScore& tenant : score.tenants) {
      pod_starts += tenant.pod_starts;
    }
    table.rows.push_back({result.key, slos_held(score), fmt::format("{:.1f}", score.energy_kwh),
                          fmt::format("{:.1f}", score.server_hours / score.hours),
                          fmt::format("{:.0f}", score.pod_hours), fmt::format("{}", pod_starts),
                          fmt::format("{}", score.power_cycles)});
    if (site.price_per_kwh) {
      table.rows.back().push_back(fixed_text(score.cost, 2));
    }
  }
  table.rows.push_back(
      {"lower bound", "", fmt::format("{:.1f}", evaluation.lower_bound_kwh), "", "", "", ""});
  if (site.price_per_kwh) {
    table.headings.push_back(site.currency.empty() ? "Cost" : "Cost, " + site.currency);
    table.rows.back().emplace_back();
  }
  return table;
}

TextTable tenants_table(const Site& site, const Result& result) {
  TextTable table{.headings = {"Tenant", "Method", "SLO", "Within", "Needed", "Lost", "Worst day",
                               "Mean pods"}};
  for (std::size_t tenant = 0; tenant < site.tenants.size(); ++tenant) {
    const TenantScore& score = result.score().tenants[tenant];
    table.rows.push_back({site.tenants[tenant].name, result.policy.scale[tenant].method,
                          score.slo_met ? "held" : "MISSED", percent_at_least(score.within),
                          format_percent(site.tenants[tenant].slo.within),
                          fmt::format("{:.3f}%", 100 * score.loss),
                          percent_at_least(score.worst_day_within),
                          fmt::format("{:.1f}", score.pod_hours / result.score().hours)});
  }
  return table;
}

std::string verdict_sentence(const Site& site, const Evaluation& evaluation) {
  const Result& verdict = evaluation.verdict();
  const Score& score = verdict.score();
  const std::string_view policy = verdict.key == "current" ? "today's settings" : "the plan";
  if (!score.slo_met) {
    return fmt::format("With {}, the SLO was missed by {} on held-out demand, at {:.1f} kWh.",
                       policy, names_that_miss(site, score), score.energy_kwh);
  }
  const bool has_today = evaluation.results.size() > 1;
  return fmt::format(
      "With {}, every SLO held in {:.0f} hours of held-out demand, at {:.1f} kWh{}.", policy,
      score.hours, score.energy_kwh,
      has_today ? against_today(site, evaluation.results.front().score(), score) : "");
}

std::string cause_sentence(const Scenario& scenario, const Result& result, std::size_t tenant) {
  return fmt::format("{}: {}. Its worst hour began on {}.", scenario.site.tenants[tenant].name,
                     result.causes[tenant],
                     describe_time(scenario, result.score().tenants[tenant].worst_hour_start));
}

std::string other_pods_sentence(const Site& site, const Evaluation& evaluation, std::size_t other) {
  const OtherPodsScore& own = evaluation.verdict().score().other_pods[other];
  const OtherPodsScore& today = evaluation.results.front().score().other_pods[other];
  const std::string runs = fmt::format("The pods of {} run for {:.3g} pod-hours",
                                       site.other_pods[other].name, own.pod_hours);
  if (own.pending_hours == 0) {
    return runs + ", and never wait for a place.";
  }
  return fmt::format(
      "{}, and wait for a place {:.3g}% of their time{}.", runs, 100 * own.share_waiting(),
      evaluation.results.size() > 1 ? fmt::format(" (today {:.3g}%)", 100 * today.share_waiting())
                                    : "");
}

std::vector<std::string> remarks(const Scenario& scenario, const Evaluation& evaluation) {
  const Site& site = scenario.site;
  const Result& verdict = evaluation.verdict();
  std::vector<std::string> lines;
  for (const std::size_t tenant : tenants_that_miss(verdict.score())) {
    lines.push_back(cause_sentence(scenario, verdict, tenant));
  }
  if (const auto keys = missing_queries(site, verdict.policy); evaluation.fitted && !keys.empty()) {
    lines.push_back(fmt::format(
        "To run live, this plan needs queries that the site file lacks: {}{}.", keys.front(),
        keys.size() > 1 ? fmt::format(" and {} more, listed in the summary", keys.size() - 1)
                        : ""));
  }
  if (site.price_per_kwh || site.co2_g_per_kwh) {
    lines.push_back(yearly_cost_sentence(site, evaluation));
  }
  if (evaluation.fitted && verdict.score().slo_met && has_a_straight_power_line(site) &&
      curve_changes_the_saving(evaluation.results.front().score(), verdict.score())) {
    lines.push_back(typical_curve_sentence(evaluation.results.front().score(), verdict.score()));
  }
  for (std::size_t other = 0; other < site.other_pods.size(); ++other) {
    lines.push_back(other_pods_sentence(site, evaluation, other));
  }
  if (verdict.runs.size() > 1) {
    lines.push_back(spread_over_seeds(verdict));
  }
  if (evaluation.fitted && !evaluation.why_no_saving && !can_switch_off(site) &&
      site.servers.size() > 1) {
    lines.emplace_back(
        "No server can go off: that needs a `boot` time, and more servers than `min_servers`.");
  }
  if (evaluation.size) {
    lines.push_back(describe_size(site, *evaluation.size));
  }
  return lines;
}

}  // namespace edgewise
