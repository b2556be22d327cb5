#include <fmt/format.h>

#include <algorithm>

#include "io/number_text.h"
#include "studies/training/outputs.h"

namespace edgewise {
namespace {

constexpr double tie_tolerance = 0.01;

double pod_hours_of(const TrainingRow* row) {
  return row->held_out.score.pod_hours;
}

// The best agent and the two HPAs: those that meet the SLO first, then by pod-hours.
std::vector<const TrainingRow*> finalists(const TrainingStudy& study) {
  std::vector<const TrainingRow*> rows;
  for (const TrainingRow& row : study.rows) {
    if (!row.spec || &row == &study.rows[study.best]) {
      rows.push_back(&row);
    }
  }
  std::ranges::stable_sort(rows, {}, [](const TrainingRow* row) {
    return std::pair(!row->held_out.score.slo_met, pod_hours_of(row));
  });
  return rows;
}

bool tie_on_fitted_window(const TrainingRow& a, const TrainingRow& b) {
  if (!a.fitted) {
    return is_tie(a.fitted_reward.value_or(0), b.fitted_reward.value_or(0), tie_tolerance);
  }
  const double budget = a.spec->goal.budget;
  return is_tie(std::max(a.fitted->spent, budget), std::max(b.fitted->spent, budget),
                tie_tolerance) &&
         is_tie(a.fitted->pod_hours, b.fitted->pod_hours, tie_tolerance);
}

std::string best_agent_sentence(const TrainingStudy& study) {
  const TrainingRow& best = study.rows[study.best];
  const auto agents = std::ranges::count_if(
      study.rows, [](const TrainingRow& row) { return row.spec.has_value(); });
  const auto tied = std::ranges::count_if(study.rows, [&](const TrainingRow& row) {
    return row.spec && tie_on_fitted_window(row, best);
  });
  if (agents == 1) {
    return fmt::format("One agent was trained: {}. It is in `plan.json`.", row_name(best));
  }
  if (tied > 1) {
    return fmt::format(
        "{} of the {} agents tie on the fitted window, within 1%. One of them, {}, is in "
        "`plan.json`.",
        tied, agents, row_name(best));
  }
  return fmt::format("Of the {} agents, {} did best on the fitted window. It is in `plan.json`.",
                     agents, row_name(best));
}

}  // namespace

std::vector<const TrainingRow*> winning_rows(const TrainingStudy& study) {
  std::vector<const TrainingRow*> rows = finalists(study);
  const double fewest = pod_hours_of(rows.front());
  std::erase_if(rows, [&](const TrainingRow* row) {
    return !row->held_out.score.slo_met || !is_tie(pod_hours_of(row), fewest, tie_tolerance);
  });
  return rows;
}

bool has_agent_won(const TrainingStudy& study) {
  const std::vector<const TrainingRow*> winners = winning_rows(study);
  return winners.size() == 1 && winners.front()->spec;
}

std::string row_name(const TrainingRow& row) {
  if (row.spec) {
    return fmt::format("{} with seed {}", row.choice.method, row.spec->seed);
  }
  return row.choice.method == "tuned-hpa" ? "the tuned HPA" : "the untuned HPA";
}

std::string training_verdict(const TrainingStudy& study) {
  const std::vector<const TrainingRow*> winners = winning_rows(study);
  if (winners.empty()) {
    return "Nothing wins: on held-out demand, the best agent and both HPAs miss the SLO.";
  }
  std::vector<std::string> names(winners.size());
  std::ranges::transform(winners, names.begin(),
                         [](const TrainingRow* row) { return row_name(*row); });
  const std::string verdict =
      fmt::format("On held-out demand, {} {} the SLO with {}{:.1f} pod-hours", list_text(names),
                  names.size() > 1 ? "tie: each meets" : "wins: it meets",
                  names.size() > 1 ? "about " : "", pod_hours_of(winners.front()));
  const std::vector<const TrainingRow*> all = finalists(study);
  if (winners.size() == all.size()) {
    return verdict + '.';
  }
  // An HPA's lead over the agent says more than its lead over the other HPA.
  const TrainingRow* agent = &study.rows[study.best];
  const TrainingRow* loser = std::ranges::count(winners, agent) > 0 ? all[winners.size()] : agent;
  const double fewest = pod_hours_of(winners.front());
  return fmt::format("{}, {} {}{}.", verdict,
                     is_tie(fewest, pod_hours_of(loser), tie_tolerance)
                         ? "as many as"
                         : margin_text(fewest, pod_hours_of(loser), "fewer") + " than",
                     row_name(*loser), loser->held_out.score.slo_met ? "" : ", which misses it");
}

Answers training_answers(const TrainingStudy& study) {
  const TenantScore& agent = study.rows[study.best].held_out.score;
  std::string next_step =
      "Keep to an HPA: `edgewise plan` tunes one for each tenant. To try the agent all the same, "
      "use `edgewise replay SITE --plan plan.json`.";
  if (has_agent_won(study)) {
    next_step = "Try the agent on the whole site with `edgewise replay SITE --plan plan.json`.";
  } else if (winning_rows(study).empty()) {
    next_step = "Find the cause of the misses, and a remedy, with `edgewise plan`.";
  }
  return {.result = best_agent_sentence(study),
          .safety = fmt::format("{}: in the replay, that agent had {:.0f}% of the late or lost "
                                "requests that the SLO allows.",
                                agent.slo_met ? "Yes" : "No", 100 * agent.budget_spent),
          .next_step = next_step};
}

}  // namespace edgewise
