#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "cli/deliver.h"
#include "cli/flags/flag_value.h"
#include "mdp/limits.h"
#include "studies/mdp/model_file.h"
#include "studies/mdp/outputs.h"

namespace edgewise {
namespace mdp {
namespace {

struct MdpOptions {
  std::string model;
  std::vector<std::string> methods;  // default: all that fit
  std::optional<std::string> servers;
  std::optional<std::string> discount;
  std::optional<int> runs;
  std::optional<int> slots;
  std::optional<int> max_sweeps;
  std::string max_memory = "2Gi";
};

struct ServerRange {
  int first = 0;
  int last = 0;
};

ServerRange parse_server_range(std::string_view text) {
  constexpr int most_counts = 1000;
  const std::string remedy = fmt::format(
      "write a number from 0 to {}, or a rising range of at most {} of them, such as 8..20",
      most_mdp_servers, most_counts);
  const std::size_t dots = text.find("..");
  try {
    const auto first = parse_integer(text.substr(0, dots));
    const auto last = dots == std::string_view::npos ? first : parse_integer(text.substr(dots + 2));
    if (first >= 0 && first <= last && last <= most_mdp_servers && last - first < most_counts) {
      return {static_cast<int>(first), static_cast<int>(last)};
    }
  } catch (const ValueError&) {
    throw ValueError(remedy);
  }
  throw ValueError(remedy);
}

double parse_discount(std::string_view text) {
  const double discount = parse_number(text);
  if (discount < 0 || discount >= 1) {
    throw ValueError("write a number from 0 to below 1, such as 0.9; the average needs no flag");
  }
  return discount;
}

// Methods that were asked for must fit. Of the default ones, those that do not are left out.
std::vector<Method> choose_methods(const MdpOptions& options, const Problem& largest) {
  const auto limit =
      static_cast<double>(flag_value("--max-memory", options.max_memory, parse_memory));
  std::vector<Method> wanted;
  for (const std::string& name : options.methods) {
    const Method method = flag_value("--method", name, method_named);
    if (std::ranges::find(wanted, method.name, &Method::name) == wanted.end()) {
      wanted.push_back(method);
    }
  }
  const bool by_default = wanted.empty();
  if (by_default) {
    wanted.assign(all_methods().begin(), all_methods().end());
  }
  std::vector<Method> chosen;
  std::vector<std::string> refusals;
  for (const Method& method : wanted) {
    if (const auto reason = why_too_large(method, largest, limit)) {
      refusals.push_back(fmt::format("{}: {}", options.model, *reason));
    } else {
      chosen.push_back(method);
    }
  }
  if (refusals.empty()) {
    return chosen;
  }
  const auto fitting = methods_that_fit(largest, limit);
  if (by_default && !fitting.empty()) {
    fmt::print(stderr, "{}; left out\n", fmt::join(refusals, "; left out\n"));
    return chosen;
  }
  throw InputError(fmt::format(
      "{}\n{}. To make more fit, shorten a tenant's queue, use fewer servers, or raise "
      "--max-memory",
      fmt::join(refusals, "\n"),
      fitting.empty() ? "No method would fit"
                      : fmt::format("These would fit: --method {}", fmt::join(fitting, ","))));
}

std::optional<Experiment> choose_experiment(const MdpOptions& options, const Problem& problem) {
  if (!options.runs && !options.slots) {
    return std::nullopt;
  }
  Experiment experiment{.seed = problem.seed};
  experiment.runs = options.runs.value_or(experiment.runs);
  experiment.slots = options.slots.value_or(experiment.slots);
  constexpr double most_steps = 2e9;
  const double steps = static_cast<double>(problem.tenants.size()) * experiment.runs *
                       (experiment.slots + warm_up_slots(problem.tenants, experiment.slots));
  if (steps > most_steps) {
    throw InputError(fmt::format(
        "--runs {} --slots {}: runs times slots times tenants is {:.2g} with the warm-up, past the "
        "limit of {:.0g}; lower one of them",
        experiment.runs, experiment.slots, steps, most_steps));
  }
  return experiment;
}

Result solve_row(const Method& method, Problem problem, const Results& results,
                 const std::optional<Experiment>& experiment) {
  const auto start = std::chrono::steady_clock::now();
  Result row{.method = std::string(method.name),
             .servers = problem.servers,
             .average = study(method, problem, experiment)};
  if (results.discount) {
    problem.criterion.discount = *results.discount;
    row.discounted = study(method, problem);
  }
  row.solve_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return row;
}

void forget_policies(Result& row) {
  row.average.proposal.policy.reset();
  if (row.discounted) {
    row.discounted->proposal.policy.reset();
  }
}

bool succeeded(const Result& row) {
  return row.average.slo_met && row.average.converged &&
         (!row.discounted || row.discounted->converged);
}

ExitStatus run_mdp(const MdpOptions& options, const CommonOptions& common) {
  Results results{.model = read_mdp_model(options.model)};
  const Model& model = results.model;
  const auto [first, last] = options.servers
                                 ? flag_value("--servers", *options.servers, parse_server_range)
                                 : ServerRange{model.servers, model.servers};
  results.featured_servers = std::clamp(model.servers, first, last);
  if (options.discount) {
    results.discount = flag_value("--discount", *options.discount, parse_discount);
  }
  Problem problem{.tenants = model.tenants,
                  .servers = last,
                  .criterion = {.max_sweeps = options.max_sweeps},
                  .seed = common.seed};
  const std::vector<Method> methods = choose_methods(options, problem);
  const auto experiment = choose_experiment(options, problem);
  if (common.output) {
    check_output_folder(*common.output);
  }

  for (problem.servers = first; problem.servers <= last; ++problem.servers) {
    for (const Method& method : methods) {
      results.rows.push_back(solve_row(method, problem, results, experiment));
      if (!common.output || problem.servers != results.featured_servers) {
        forget_policies(results.rows.back());
      }
    }
  }

  deliver(common, mdp_outputs(results, std::filesystem::path(options.model).stem().string()));
  if (common.json) {
    for (const std::string& remark : mdp_remarks(results)) {
      fmt::print(stderr, "{}\n", remark);
    }
  }
  return std::ranges::all_of(results.rows, succeeded) ? ExitStatus::done : ExitStatus::missed;
}

}  // namespace
}  // namespace mdp

Command mdp_command() {
  const auto options = std::make_shared<mdp::MdpOptions>();
  return {.name = "mdp",
          .job = "Solve and simulate the slot model",
          .flags =
              {
                  {"MODEL", &options->model, "The model file", "", true},
                  {"--method", CommaSeparated{&options->methods},
                   "Of optimal,conservative,equal,lending,price,constrained (default: all)", "A,B"},
                  {"--servers", &options->servers, "Instead of the file's: 12, or 8..20"},
                  {"--discount", &options->discount, "Also solve for discounted cost, such as 0.9"},
                  {"--runs", WholeNumber{&options->runs, 1, 10'000},
                   "Also simulate, this many times (default 40)"},
                  {"--slots", WholeNumber{&options->slots, 1, 1'000'000'000},
                   "Slots in each simulated run (default 10000)"},
                  {"--max-sweeps", WholeNumber{&options->max_sweeps, 1, 1'000'000'000},
                   "Give up a solve after this many sweeps"},
                  {"--max-memory", &options->max_memory, "Refuse what needs more (default 2Gi)"},
              },
          .output = OutputFolder::optional,
          .run = [options](const CommonOptions& common) { return mdp::run_mdp(*options, common); }};
}

}  // namespace edgewise
