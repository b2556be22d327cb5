#include <fmt/format.h>

#include <algorithm>

#include "io/number_text.h"
#include "studies/packing/pack_outputs.h"

namespace edgewise::packing {
namespace {

// Of the methods that keep within the target with more than `servers`, those that take the fewest.
std::vector<const Trial*> fewest_above(const PackResults& results, int servers) {
  std::vector<const Trial*> fewest;
  for (const Trial& trial : results.every_method) {
    if (!keeps_target(trial, results) || trial.servers <= servers) {
      continue;
    }
    if (fewest.empty() || trial.servers < fewest.front()->servers) {
      fewest = {&trial};
    } else if (trial.servers == fewest.front()->servers) {
      fewest.push_back(&trial);
    }
  }
  return fewest;
}

std::string names_of(const std::vector<const Trial*>& trials) {
  std::vector<std::string> names(trials.size());
  std::ranges::transform(trials, names.begin(),
                         [](const Trial* trial) { return name_of(trial->method); });
  return list_text(names, names.size());
}

std::string safety_of(const PackResults& results) {
  const Overloads& overload = results.chosen.overload;
  if (!results.misses.empty()) {
    return "No. " + results.misses.front();
  }
  const std::string fitted =
      fmt::format("A server is short of a resource {} of the time on the usage that was fitted",
                  share_text(overload.fitted));
  const bool is_within = keeps_target(results.chosen, results);
  if (!overload.next_day) {
    return fmt::format("{}. {}.", is_within ? "Not tested: no usage was held out" : "No", fitted);
  }
  return fmt::format("{}. {}, {} on the next day, and {} over all that was held out.",
                     is_within ? "Yes, for the next day" : "No", fitted,
                     share_text(overload.next_day), share_text(overload.held_out));
}

}  // namespace

bool keeps_target(const Trial& trial, const PackResults& results) {
  return std::max(trial.overload.fitted, trial.overload.next_day.value_or(0)) <=
         results.usual_target;
}

std::vector<const Trial*> winning_trials(const PackResults& results) {
  return fewest_above(results, 0);
}

std::string winner_sentence(const PackResults& results) {
  const std::vector<const Trial*> winners = winning_trials(results);
  const std::string target = format_percent(results.usual_target);
  if (winners.empty()) {
    return fmt::format("No method wins: each passes the overload target of {}.", target);
  }
  const int servers = winners.front()->servers;
  const std::string text =
      fmt::format("{} {} {} to keep within the overload target of {}", names_of(winners),
                  winners.size() > 1 ? "tie: each needs" : "wins: it needs",
                  count_text(servers, "server"), target);
  if (const std::vector<const Trial*> next = fewest_above(results, servers); !next.empty()) {
    return fmt::format("{}, {} fewer than {}.", text, next.front()->servers - servers,
                       names_of(next));
  }
  return text + (winners.size() < results.every_method.size() ? ". No other method keeps within it."
                                                              : ".");
}

Answers pack_answers(const PackResults& results) {
  const Trial& chosen = results.chosen;
  const std::vector<const Trial*> winners = winning_trials(results);
  Answers answers{.result = fmt::format("This placement is by {}: {}", name_of(chosen.method),
                                        pack_verdict(results)),
                  .safety = safety_of(results),
                  .next_step =
                      "Place the workloads as `placement.csv` says. As usage drifts, pack again "
                      "with `--from summary.json`."};
  const bool is_sound = results.misses.empty() && keeps_target(chosen, results);
  // With --from, the chosen placement trades servers for fewer moves.
  const bool is_beaten =
      !winners.empty() && winners.front()->method != chosen.method &&
      (!is_sound || (winners.front()->servers < chosen.servers && !results.before));
  if (is_beaten) {
    answers.next_step = fmt::format(
        "Pack again with `--method {}`, which kept within the target on {}.",
        name_of(winners.front()->method), count_text(winners.front()->servers, "server"));
  } else if (!is_sound) {
    answers.next_step =
        "Do not use this placement. Pack again with more `--servers`, a larger `--capacity` or a "
        "lower `--overload`.";
  } else if (!chosen.overload.next_day) {
    answers.next_step =
        "Test it on usage that it has not seen, with `--holdout 1d`. Then place the workloads as "
        "`placement.csv` says.";
  }
  return answers;
}

}  // namespace edgewise::packing
