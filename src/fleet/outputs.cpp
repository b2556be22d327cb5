#include "fleet/outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "io/number_text.h"
#include "model/units.h"

namespace edgewise {
namespace {

constexpr int fleet_version = 1;

bool has_a_plan(const Json& row) {
  return row.contains("saved_kwh_a_year");
}

// Ties keep the order of the rows.
std::vector<std::string> ranked_by(std::vector<Json> rows, const char* key) {
  std::erase_if(rows, [](const Json& row) { return !has_a_plan(row); });
  std::ranges::stable_sort(rows, std::greater{},
                           [&](const Json& row) { return row.at(key).get<double>(); });
  std::vector<std::string> names(rows.size());
  std::ranges::transform(rows, names.begin(), [](const Json& row) { return row.at("name"); });
  return names;
}

TextTable ranking_table(const Json& fleet, const char* ranking) {
  TextTable table{.headings = {"Site", "SLOs", "kWh a year", "kWh saved a year", "Share saved",
                               "Budget spent", "Growth survived", "If a server fails"}};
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
        {row.at("label"), row.at("status") == "held" ? "held" : "MISSED", grouped_number(kwh),
         grouped_number(saved), fixed_text(100 * saved / std::max(1e-9, kwh + saved), 0) + '%',
         fixed_text(100 * row.at("budget_spent").get<double>(), 0) + '%',
         row.at("growth_survived").is_null() ? "-" : format_percent(row.at("growth_survived")),
         survives.is_null() ? "-" : failure});
    table.links.push_back(name + "/report.html");
  }
  return table;
}

TextTable sites_without_a_plan(const Json& fleet) {
  TextTable table{.headings = {"Site", "Cause"}};
  for (const Json& row : fleet["sites"]) {
    if (!has_a_plan(row)) {
      table.rows.push_back({row.at("label"), row.value("error", "not planned yet")});
    }
  }
  return table;
}

std::vector<std::string> labels_where(const Json& fleet, const char* key, const Json& value) {
  std::vector<std::string> labels;
  for (const Json& row : fleet["sites"]) {
    if (part_of(row, key) == value) {
      labels.push_back(row.at("label"));
    }
  }
  return labels;
}

std::string fleet_sentence(const Json& fleet) {
  const Json& total = fleet["total"];
  const double saved = total["saved_kwh_a_year"];
  std::string text =
      fmt::format("Every SLO held at {} of {}, whose plans {} {} kWh a year.",
                  total["held"].get<int>(), count_text(fleet["sites"].size(), "site"),
                  saved <= -0.5 ? "add" : "save", grouped_number(std::abs(saved)));
  for (const auto& [status, words] : {std::pair{"missed", "missed an SLO"},
                                      {"failed", "could not be planned"},
                                      {"pending", "still to be planned"}}) {
    if (const int count = total[status]; count > 0) {
      text += fmt::format(" {} {}.", count_text(count, "site"), words);
    }
  }
  return text;
}

// Sites whose savings look the same in the table are tied.
std::string greatest_saving(const Json& fleet) {
  const auto saving = [](const Json& row) {
    return std::llround(row.value("saved_kwh_a_year", 0.0));
  };
  const auto most = saving(std::ranges::max(fleet["sites"], {}, saving));
  if (most <= 0) {
    return "No plan saves energy.";
  }
  std::vector<std::string> best;
  for (const Json& row : fleet["sites"]) {
    if (saving(row) == most) {
      best.push_back(row.at("label"));
    }
  }
  return fmt::format("{} {} {} kWh a year.", list_text(best),
                     best.size() > 1 ? "tie for the greatest saving, each with" : "saves the most:",
                     grouped_number(static_cast<double>(most)));
}

Answers fleet_answers(const Json& fleet) {
  const std::vector<std::string> missed = labels_where(fleet, "status", "missed");
  const std::vector<std::string> fragile = labels_where(fleet, "survives_failure", false);
  const Json& total = fleet["total"];
  std::vector<std::string> safety;
  std::vector<std::string> steps;
  if (total["held"] > 0) {
    safety.emplace_back("The plans that held are safe in the replay.");
    steps.emplace_back("Open the report of a site that held, and apply its plan if it saves.");
  }
  if (!fragile.empty()) {
    safety.push_back(
        fmt::format("At {}, a server that fails at the peak breaks an SLO.", list_text(fragile)));
  }
  if (!missed.empty()) {
    safety.push_back(fmt::format("Do not apply the plan of {}.", list_text(missed)));
    steps.emplace_back("The report of a site that missed starts with the remedy.");
  }
  if (total["failed"] > 0 || total["pending"] > 0) {
    steps.emplace_back(
        "Mend the sites without a plan, and run `edgewise fleet` again: it skips those that are "
        "done.");
  }
  return {.result = greatest_saving(fleet),
          .safety = safety.empty() ? "No site has a plan yet."
                                   : fmt::format("{}", fmt::join(safety, " ")),
          .next_step = fmt::format("{}", fmt::join(steps, " "))};
}

}  // namespace

Json pending_row(const FleetSite& site) {
  return {{"name", site.folder},
          {"label", site.label},
          {"file", site.file.string()},
          {"status", "pending"}};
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

Json fleet_to_json(std::vector<Json> rows) {
  Json total = {{"held", 0}, {"missed", 0}, {"failed", 0}, {"pending", 0}};
  double saved_kwh = 0;
  for (Json& row : rows) {
    // A plan that misses an SLO must not be applied, so it saves nothing.
    if (row.at("status") == "missed") {
      row["saved_kwh_a_year"] = 0.0;
    }
    Json& count = total.at(row.at("status").get<std::string>());
    count = count.get<int>() + 1;
    saved_kwh += row.value("saved_kwh_a_year", 0.0);
  }
  total["saved_kwh_a_year"] = saved_kwh;
  return {{"version", fleet_version},
          {"total", total},
          {"by_saving", ranked_by(rows, "saved_kwh_a_year")},
          {"by_risk", ranked_by(rows, "budget_spent")},
          {"sites", rows}};
}

std::string fleet_text(const Json& fleet) {
  std::string text =
      fleet["by_saving"].empty() ? "" : to_text(ranking_table(fleet, "by_saving")) + '\n';
  for (const std::vector<std::string>& row : sites_without_a_plan(fleet).rows) {
    text += fmt::format("{}: {}\n", row[0], row[1]);
  }
  return text + fleet_sentence(fleet) + '\n';
}

ReportPage fleet_index(const Json& fleet) {
  ReportPage page{.title = "edgewise: fleet",
                  .verdict = fleet_sentence(fleet),
                  .verdict_is_good = fleet["total"]["held"] == fleet["sites"].size(),
                  .answers = fleet_answers(fleet)};
  if (const TextTable unplanned = sites_without_a_plan(fleet); !unplanned.rows.empty()) {
    page.sections.push_back({.heading = "Sites without a plan", .tables = {unplanned}});
  }
  if (fleet["by_saving"].empty()) {
    return page;
  }
  page.sections.push_back(
      {.heading = "By saving",
       .paragraphs = {"Against today's settings, in a year like each site's held-out window. A "
                      "plan that misses an SLO must not be applied, so it saves nothing.",
                      "\"Budget spent\" is the worst tenant's share of the late and lost requests "
                      "that its SLO allows; above 100%, the SLO is missed. \"Growth survived\" is "
                      "how much more demand every SLO held under."},
       .tables = {ranking_table(fleet, "by_saving")}});
  page.sections.push_back({.heading = "By risk",
                           .paragraphs = {"The same sites, with the most budget spent first."},
                           .tables = {ranking_table(fleet, "by_risk")}});
  return page;
}

}  // namespace edgewise
