#include <fmt/format.h>

#include <algorithm>

#include "cli/deliver.h"
#include "cli/flags/flag_value.h"
#include "cli/flags/key_flags.h"
#include "cli/site_io.h"
#include "io/json_text.h"
#include "model/errors.h"
#include "model/scheduling/capacity.h"
#include "model/spelling.h"
#include "outputs/plan/plan_file.h"
#include "studies/training/checkpoint_folder.h"
#include "studies/training/outputs.h"

namespace edgewise {
namespace {

constexpr HistoryNeed train_needs{"train", day_s, 6 * hour_s};

struct TrainOptions {
  SiteOptions site;
  std::optional<std::string> tenant;
  std::vector<std::string> algorithms;
  std::string reward = "paper";
  std::optional<int> steps;
  bool resume = false;
  // One for each entry of the table.
  std::vector<std::optional<std::string>> hyperparameters{learning::hyperparameter_table().size()};
};

std::size_t position_among(std::string_view flag, std::string_view word,
                           const std::vector<std::string_view>& known) {
  return flag_value(flag, word, [&](std::string_view text) { return place_among(text, known); });
}

std::string users_of(const learning::Hyperparameter& entry) {
  std::vector<std::string_view> names(entry.users.size());
  std::ranges::transform(entry.users, names.begin(), learning::name_of);
  return fmt::format("{}", fmt::join(names, ", "));
}

void set_hyperparameter(const learning::Hyperparameter& entry, const std::string& text,
                        std::vector<TrainingSpec>& specs) {
  try {
    if (std::ranges::none_of(
            specs, [&](const TrainingSpec& spec) { return entry.is_used_by(spec.algorithm); })) {
      throw ValueError(fmt::format("it is only for {}; leave it out", users_of(entry)));
    }
    for (TrainingSpec& spec : specs) {
      entry.set(spec.settings, parse_number(text));
    }
  } catch (const ValueError& error) {
    throw InputError(
        fmt::format("{}: '{}': {}", flag_of_key(entry.name), excerpt(text), error.what()));
  }
}

// One for each algorithm, still without its steps and seed.
std::vector<TrainingSpec> chosen_algorithms(const TrainOptions& options) {
  const auto reward =
      static_cast<Reward>(position_among("--reward", options.reward, reward_names()));
  std::vector<std::string_view> names = learning::algorithm_names();
  if (!options.algorithms.empty()) {
    names.assign(options.algorithms.begin(), options.algorithms.end());
  }
  std::vector<TrainingSpec> specs;
  for (const std::string_view name : names) {
    const auto algorithm = static_cast<learning::Algorithm>(
        position_among("--algorithm", name, learning::algorithm_names()));
    if (std::ranges::find(specs, algorithm, &TrainingSpec::algorithm) == specs.end()) {
      specs.push_back({algorithm, reward, agent_hyperparameters(algorithm, reward)});
    }
  }
  for (std::size_t at = 0; at < options.hyperparameters.size(); ++at) {
    if (const auto& text = options.hyperparameters[at]) {
      set_hyperparameter(learning::hyperparameter_table()[at], *text, specs);
    }
  }
  return specs;
}

std::size_t chosen_tenant(const Site& site, const std::optional<std::string>& name) {
  std::vector<std::string_view> names(site.tenants.size());
  std::ranges::transform(site.tenants, names.begin(), &Tenant::name);
  return name ? position_among("--tenant", *name, names) : 0;
}

ExitStatus run_train(const CommonOptions& common, const TrainOptions& options) {
  const std::vector<TrainingSpec> algorithms = chosen_algorithms(options);
  const Scenario scenario = load_site(common, options.site, train_needs).scenario;
  TrainingOptions training{
      .tenant = chosen_tenant(scenario.site, options.tenant),
      .seed = common.seed,
      .progress = [](const std::string& line) { fmt::print(stderr, "{}\n", line); }};
  const Tenant& tenant = scenario.site.tenants[training.tenant];
  if (const auto cause = why_impossible(scenario.site, tenant)) {
    fmt::print(stderr, "warning: no agent can meet the SLO of {}: {}\n", tenant.name, *cause);
  }
  const History past = past_of(scenario.history, scenario.held_out);
  for (TrainingSpec spec : algorithms) {
    spec.steps = options.steps.value_or(default_training_steps(past, spec.reward));
    for (int run = 0; run < options.site.runs.value_or(1); ++run) {
      spec.seed = common.seed + run;
      training.runs.push_back(spec);
    }
  }

  const std::filesystem::path& folder = *common.output;
  CheckpointFolder checkpoints(folder, scenario, training, options.resume);
  const TrainingStudy study = train_agents(scenario, training, checkpoints);

  const auto files = [&]() -> OutputFiles {
    return {{"training.csv", training_csv(study)},
            {"plan.json", json_text(plan_to_json(scenario, study.fitted, study.policy))},
            {"report.html", to_html(training_report(scenario, study))}};
  };
  const std::string next_step =
      fmt::format("{}try the agent on the whole site with `edgewise replay {} --plan {}`.",
                  has_agent_won(study) ? "" : "keep to an HPA, which `edgewise plan` tunes; or ",
                  options.site.file, (folder / "plan.json").string());
  deliver(common, {training_text(scenario, study) + closing_lines(common, next_step),
                   training_to_json(scenario, study), files});
  return study.rows[study.best].held_out.score.slo_met ? ExitStatus::done : ExitStatus::missed;
}

}  // namespace

Command train_command() {
  const auto options = std::make_shared<TrainOptions>();
  std::vector<Flag> flags = site_flags(options->site);
  flags.insert(
      flags.end(),
      {{"--tenant", &options->tenant, "The tenant to learn on (default: the first)", "NAME"},
       {"--algorithm", CommaSeparated{&options->algorithms}, "(default: all)", "dqn,a2c,ppo"},
       {"--reward", &options->reward, "What an agent is paid for (default paper)", "paper|cost"},
       {"--steps", WholeNumber{&options->steps, 1, 1'000'000'000}, "Minutes that a run learns on"},
       {"--runs", WholeNumber{&options->site.runs, 1, 100}, "Seeds to train each algorithm with"},
       {"--resume", &options->resume, "Go on from the checkpoints in the output folder"}});
  for (std::size_t at = 0; at < options->hyperparameters.size(); ++at) {
    const learning::Hyperparameter& entry = learning::hyperparameter_table()[at];
    flags.push_back({flag_of_key(entry.name), &options->hyperparameters[at],
                     fmt::format("{} ({})", entry.meaning, users_of(entry)), "N"});
  }
  return {.name = "train",
          .job = "Train DQN, A2C and PPO to steer a tenant's HPA, and compare them",
          .flags = flags,
          .output = OutputFolder::required,
          .run = [options](const CommonOptions& common) { return run_train(common, *options); }};
}

}  // namespace edgewise
