#include "fleet/outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "model/units.h"

namespace edgewise {
namespace {

constexpr int fleet_version = 1;

bool has_a_plan(const Json& row) {
  return row.contains("saved_kwh_a_year");
}

// Ties keep the order of the rows.
std::vector<std::string> ranked_by(std::vector<Json> rows,
                                   const std::function<double(const Json&)>& figure) {
  std::erase_if(rows, [](const Json& row) { return !has_a_plan(row); });
  std::ranges::stable_sort(rows, std::greater{}, figure);
  std::vector<std::string> names(rows.size());
  std::ranges::transform(rows, names.begin(), [](const Json& row) { return row.at("name"); });
  return names;
}

// A plan that misses an SLO must not be applied, so it saves nothing.
double usable_saving(const Json& row) {
  return row.at("status") == "held" ? row.at("saved_kwh_a_year").get<double>() : 0;
}

TextTable ranking_table(const Json& fleet, const char* ranking) {
  TextTable table{.headings = {"Site", "SLOs", "kWh a year", "Saved", "Saved %", "Budget spent",
                               "Growth survived", "A failed server"}};
  std::map<std::string, const Json*> rows;
  for (const Json& row : fleet["sites"]) {
    rows[row.at("name")] = &row;
  }
  for (const std::string name : fleet[ranking]) {
    const Json& row = *rows[name];
    const double kwh = row.at("kwh_a_year");
    const double saved = row.at("saved_kwh_a_year");
    const Json& survives = row.at("survives_failure");
    const char* failure = survives == true ? "SLOs hold" : "SLOs miss";
    table.rows.push_back(
        {name, row.at("status") == "held" ? "held" : "MISSED", grouped_number(kwh),
         grouped_number(saved), fmt::format("{:.0f}%", 100 * saved / std::max(1e-9, kwh + saved)),
         fmt::format("{:.0f}%", 100 * row.at("budget_spent").get<double>()),
         row.at("growth_survived").is_null() ? "-" : format_percent(row.at("growth_survived")),
         survives.is_null() ? "-" : failure});
    table.links.push_back(name + "/report.html");
  }
  return table;
}

std::vector<std::string> sites_without_a_plan(const Json& fleet) {
  std::vector<std::string> lines;
  for (const Json& row : fleet["sites"]) {
    if (!has_a_plan(row)) {
      lines.push_back(fmt::format("{}: {}", row.at("name").get<std::string>(),
                                  row.value("error", "not planned yet")));
    }
  }
  return lines;
}

std::string fleet_sentence(const Json& fleet) {
  const Json& total = fleet["total"];
  return fmt::format(
      "Every SLO held at {} of {} sites, whose plans save {} kWh a year. {} missed, {} failed and "
      "{} "
      "are pending.",
      total["held"].get<int>(), fleet["sites"].size(), grouped_number(total["saved_kwh_a_year"]),
      total["missed"].get<int>(), total["failed"].get<int>(), total["pending"].get<int>());
}

}  // namespace

Json pending_row(const FleetSite& site) {
  return {{"name", site.folder}, {"file", site.file.string()}, {"status", "pending"}};
}

Json failed_row(const FleetSite& site, const std::string& error) {
  Json row = pending_row(site);
  row.update({{"status", "failed"}, {"error", error}});
  return row;
}

Json planned_row(const FleetSite& site, const Json& summary) {
  const Json& planned = summary.at("results").at("recommended");
  const Json& today = summary["results"].at("current");
  double budget_spent = 0;
  for (const Json& tenant : part_of(planned, "tenants")) {
    budget_spent = std::max(budget_spent, tenant.at("budget_spent").get<double>());
  }
  const Json& headroom = part_of(summary, "headroom");
  Json row = pending_row(site);
  row.update({{"status", planned.at("slo_met") == true ? "held" : "missed"},
              {"site", summary.at("site")},
              {"kwh_a_year", planned.at("kwh_a_year")},
              {"saved_kwh_a_year",
               today.at("kwh_a_year").get<double>() - planned["kwh_a_year"].get<double>()},
              {"budget_spent", budget_spent},
              {"growth_survived", part_of(part_of(headroom, "growth"), "survived")},
              {"survives_failure", part_of(part_of(headroom, "failure"), "slo_met")}});
  return row;
}

Json fleet_to_json(const std::vector<Json>& rows) {
  Json total = {{"held", 0}, {"missed", 0}, {"failed", 0}, {"pending", 0}};
  double saved_kwh = 0;
  for (const Json& row : rows) {
    Json& count = total.at(row.at("status").get<std::string>());
    count = count.get<int>() + 1;
    saved_kwh += usable_saving(row);
  }
  total["saved_kwh_a_year"] = saved_kwh;
  return {{"version", fleet_version},
          {"total", total},
          {"by_saving", ranked_by(rows, usable_saving)},
          {"by_risk", ranked_by(rows, [](const Json& row) { return row.at("budget_spent"); })},
          {"sites", rows}};
}

std::string fleet_text(const Json& fleet) {
  std::string text =
      fleet["by_saving"].empty() ? "" : to_text(ranking_table(fleet, "by_saving")) + '\n';
  for (const std::string& line : sites_without_a_plan(fleet)) {
    text += line + '\n';
  }
  return text + fleet_sentence(fleet) + '\n';
}

ReportPage fleet_index(const Json& fleet) {
  ReportPage page{.title = "edgewise: fleet",
                  .verdict = fleet_sentence(fleet),
                  .verdict_is_good = fleet["total"]["held"] == fleet["sites"].size()};
  if (auto lines = sites_without_a_plan(fleet); !lines.empty()) {
    page.sections.push_back({.heading = "Sites without a plan", .bullets = std::move(lines)});
  }
  page.sections.push_back(
      {.heading = "By saving",
       .paragraphs =
           {"Against today's settings, in a year like each site's held-out window. A plan "
            "that misses an SLO counts as saving nothing."},
       .tables = {ranking_table(fleet, "by_saving")}});
  page.sections.push_back(
      {.heading = "By risk",
       .paragraphs = {"By the share of its allowed misses that the worst tenant spent. Above 100%, "
                      "its SLO is missed."},
       .tables = {ranking_table(fleet, "by_risk")}});
  return page;
}

}  // namespace edgewise
