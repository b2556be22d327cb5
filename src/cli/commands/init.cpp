#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/flags/flag_value.h"
#include "cli/flags/prometheus_flags.h"
#include "cli/site_io.h"
#include "io/json_text.h"
#include "io/timestamps.h"
#include "survey/draft/example_site.h"
#include "survey/metrics/power_presets.h"
#include "survey/metrics/presets.h"
#include "survey/site_survey.h"
#include "survey/update/replace_file.h"
#include "survey/update/site_update.h"
#include "survey/update/update_report.h"

namespace edgewise {
namespace {

struct InitOptions {
  std::optional<std::string> example;
  std::optional<std::string> update;
  bool is_dry_run = false;
  std::vector<std::string> taken;
  std::optional<std::string> kubeconfig;
  std::string context;
  PrometheusFlags prometheus{.history = ""};
  std::vector<std::string> queries;
  std::vector<std::string> files;
  std::vector<std::string> namespaces;
  std::vector<std::string> presets;
  std::string power_query;
  std::string power_preset;
  std::optional<std::string> zone;

  bool names_a_cluster() const { return kubeconfig || !context.empty() || prometheus.url; }
};

bool holds_something_else(const std::filesystem::path& path, const std::string& contents) {
  return std::filesystem::exists(path) && bytes_of_file(path) != contents;
}

void write_new_files(const std::filesystem::path& folder, const OutputFiles& files) {
  for (const auto& [name, contents] : files) {
    if (holds_something_else(folder / name, contents)) {
      throw InputError(fmt::format("{}: it exists and would be overwritten; choose another folder",
                                   (folder / name).string()));
    }
  }
  write_outputs(folder, files);
}

ExitStatus write_example(const CommonOptions& common, const std::filesystem::path& folder) {
  check_output_folder(folder);
  write_new_files(folder, example_site(common.seed));
  const std::string site = (folder / "site.yaml").string();
  if (common.json) {
    fmt::print("{}", json_text({{"version", 1}, {"site", site}}));
  } else {
    fmt::print("Wrote {0}, a sample with generated demand.\nNext: edgewise plan {0} -o out\n",
               site);
  }
  return ExitStatus::done;
}

// Splits NAME=VALUE. An '=' inside PromQL comes after a bracket, which no name holds.
std::pair<std::string, std::string> split_at_name(const std::string& text) {
  const std::size_t end = text.find_first_of("=({");
  if (end == std::string::npos || text[end] != '=') {
    return {"", text};
  }
  return {text.substr(0, end), text.substr(end + 1)};
}

void check_preset(const char* flag, const std::string& preset,
                  const std::vector<std::string_view>& known) {
  if (std::ranges::find(known, preset) == known.end()) {
    throw InputError(
        fmt::format("{}: '{}': unknown; {}", flag, excerpt(preset), suggest(preset, known)));
  }
}

// A flag that is not given leaves what `survey` has.
void add_choices(const InitOptions& options, SurveyOptions& survey) {
  SurveyChoices& choices = survey.choices;
  if (!options.prometheus.history.empty()) {
    choices.history_s = options.prometheus.history_s();
  }
  if (!options.namespaces.empty()) {
    choices.namespaces = options.namespaces;
  }
  for (const std::string& preset : options.presets) {
    check_preset("--preset", preset, preset_names());
    choices.presets = options.presets;
  }
  if (!options.power_preset.empty() && !options.power_query.empty()) {
    throw InputError("--power-preset and --power-query both say where the watts are; give one");
  }
  if (!options.power_preset.empty()) {
    check_preset("--power-preset", options.power_preset, power_preset_names());
    choices.power_preset = options.power_preset;
  }
  if (!options.power_preset.empty() || !options.power_query.empty()) {
    survey.power_query = options.power_query;
  }
}

SurveyOptions with_flags(const InitOptions& options, SurveyOptions survey) {
  add_choices(options, survey);
  for (const std::string& given : options.queries) {
    const auto [name, query] = split_at_name(given);
    if (name.empty() && query.find('$') == std::string::npos) {
      throw InputError(fmt::format(
          "--query: '{}': write DEPLOYMENT=PROMQL, or use $deployment or $service in it",
          excerpt(given)));
    }
    (name.empty() ? survey.choices.any_query : survey.queries[name]) = query;
  }
  for (const std::string& given : options.files) {
    const auto [name, file] = split_at_name(given);
    const std::string stem = std::filesystem::path(file).filename().string();
    if (!survey.files.emplace(name.empty() ? stem.substr(0, stem.find('.')) : name, file).second) {
      throw InputError(fmt::format("--demand: '{}': its tenant has a file already; write NAME=FILE",
                                   excerpt(given)));
    }
  }
  const bool has_demand = !survey.files.empty() || options.update;
  if (!survey.prometheus && (!has_demand || !options.queries.empty() ||
                             !options.power_query.empty() || !options.power_preset.empty())) {
    throw InputError(
        "say where the demand is: --prometheus URL, or --demand FILE; or try --example DIR");
  }
  return survey;
}

Json checks_to_json(const std::vector<HeldOutCheck>& checks) {
  const auto pair_of = [](const HeldOutCheck::Figure& figure) {
    return Json{{"predicted", figure.predicted}, {"observed", figure.observed}};
  };
  Json by_tenant = Json::object();
  for (const HeldOutCheck& check : checks) {
    by_tenant[check.tenant] = {{"mean_latency_s", pair_of(check.mean_latency_s)},
                               {"slo_latency_s", check.slo_latency_s},
                               {"within", check.within ? pair_of(*check.within) : Json()}};
  }
  return by_tenant;
}

void print_draft_summary(const CommonOptions& common, const SiteDraft& draft,
                         const std::string& site) {
  for (const std::string& warning : draft.warnings) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
  const std::vector<std::string> blanks = to_fill_in(draft);
  const std::vector<std::string> assumed = assumed_in(draft);
  if (common.json) {
    fmt::print("{}", json_text({{"version", 1},
                                {"site", site},
                                {"fill_in", blanks},
                                {"assumed", assumed},
                                {"held_out", checks_to_json(draft.checks)},
                                {"warnings", draft.warnings}}));
    return;
  }
  fmt::print("Wrote {}. Server groups: {}. Tenants: {}.\n", site, draft.servers.size(),
             draft.tenants.size());
  if (!blanks.empty()) {
    fmt::print("Fill in: {}\n", fmt::join(blanks, ", "));
  }
  fmt::print(
      "Check the {} values marked ASSUMED, above all each tenant's slo.\nNext: edgewise plan {} -o "
      "out\n",
      assumed.size(), site);
}

void print_update_outcome(const InitOptions& options, const SiteUpdate& update, bool is_written) {
  const std::string& site = *options.update;
  if (update.log.changes.empty()) {
    fmt::print("{} is up to date{}.\n", site,
               is_written ? ", and its record is brought in line" : "");
  } else if (is_written) {
    fmt::print("Updated {}. Changes: {}.\n", site, update.log.changes.size());
  } else {
    fmt::print("{} is left as it is. Run this without --dry-run to write the changes.\n", site);
  }
  if (!update.to_fill_in.empty()) {
    fmt::print("Fill in: {}\n", fmt::join(update.to_fill_in, ", "));
  } else if (is_written) {
    fmt::print("Next: edgewise plan {} -o out\n", site);
  }
}

ExitStatus run_update(const CommonOptions& common, const InitOptions& options) {
  if (options.example || options.zone || common.output) {
    throw InputError(
        "--update rewrites its file in place, in that file's time zone; leave out --example, "
        "--timezone and -o");
  }
  const EditedSite site(*options.update);
  SurveyOptions survey = site.survey_options();
  survey.prometheus =
      with_flags_laid_over(survey.prometheus, options.prometheus.settings_for_any_url());
  survey = with_flags(options, std::move(survey));
  std::vector<std::string> taken = options.taken;
  if (!options.power_query.empty() || !options.power_preset.empty()) {
    taken.emplace_back("queries.power");
  }
  Kubernetes kubernetes(read_kubeconfig(options.kubeconfig, options.context));
  const SiteUpdate update = site.updated(take_inventory(kubernetes), survey, taken);
  for (const std::string& warning : update.log.warnings) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
  if (!common.json) {
    fmt::print("{}", changes_text(update.log));
    std::fflush(stdout);
  }
  const bool is_written = !options.is_dry_run && update.bytes != site.bytes();
  if (is_written) {
    site.write(update);
  }
  if (!common.json) {
    print_update_outcome(options, update, is_written);
    return ExitStatus::done;
  }
  fmt::print("{}", json_text({{"version", 1},
                              {"site", *options.update},
                              {"written", is_written},
                              {"changes", changes_to_json(update.log.changes, "before", "after")},
                              {"kept", changes_to_json(update.log.kept, "yours", "found")},
                              {"fill_in", update.to_fill_in},
                              {"held_out", checks_to_json(update.checks)},
                              {"warnings", update.log.warnings}}));
  return ExitStatus::done;
}

ExitStatus run_init(const CommonOptions& common, const InitOptions& options) {
  if (options.update) {
    return run_update(common, options);
  }
  if (options.is_dry_run || !options.taken.empty()) {
    throw InputError("--dry-run and --take go with --update SITE");
  }
  if (options.example) {
    if (options.names_a_cluster() || !options.files.empty() || common.output) {
      throw InputError("--example writes a sample and reads nothing; give it alone");
    }
    return write_example(common, *options.example);
  }
  const SurveyOptions survey = with_flags(
      options, {.folder = common.output.value_or("."),
                .zone = flag_value("--timezone", options.zone.value_or("UTC"), parse_time_zone),
                .prometheus = options.prometheus.settings()});
  check_output_folder(survey.folder);
  SiteDraft draft;
  if (options.names_a_cluster()) {
    Kubernetes kubernetes(read_kubeconfig(options.kubeconfig, options.context));
    draft = draft_from_cluster(take_inventory(kubernetes), survey);
  } else {
    draft = draft_from_files(survey);
  }
  write_new_files(survey.folder, {{"site.yaml", recorded_site_text(draft, survey.choices)}});
  print_draft_summary(common, draft, (survey.folder / "site.yaml").lexically_normal().string());
  return ExitStatus::done;
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<InitOptions>();
  std::vector<Flag> flags = {
      {"--kubeconfig", &options->kubeconfig, "Default: $KUBECONFIG, or ~/.kube/config", "FILE"},
      {"--context", &options->context, "Of the kubeconfig, in place of its current one", "NAME"},
      {"--namespace", CommaSeparated{&options->namespaces}, "Look for tenants only here", "A,B"}};
  options->prometheus.add_to(flags);
  flags.insert(
      flags.end(),
      {{"--preset", CommaSeparated{&options->presets},
        fmt::format("Try only these of {}", fmt::join(preset_names(), ", ")), "A,B"},
       {"--query", &options->queries, "Requests a second of one Deployment, or of $deployment",
        "[DEPLOYMENT=]PROMQL"},
       {"--demand", &options->files, "A tenant's demand; alone, no cluster is read", "[NAME=]FILE"},
       {"--power-query", &options->power_query, "Watts, with each node's name in a label",
        "PROMQL"},
       {"--power-preset", &options->power_preset,
        fmt::format("Read watts only from this one of {}", fmt::join(power_preset_names(), ", ")),
        "NAME"},
       {"--update", &options->update, "Bring new facts into this site file, and keep your edits",
        "SITE"},
       {"--take", &options->taken,
        "With --update: let your value give way, as at tenants.shop.service", "PLACE"},
       {"--dry-run", &options->is_dry_run, "With --update: show the changes, and write nothing"},
       {"--timezone", &options->zone, "The site's (default UTC)", "ZONE"},
       {"--example", &options->example, "Write a sample site with generated demand here", "DIR"}});
  return {.name = "init",
          .job = "Write a site file from a cluster and its Prometheus, or from demand files",
          .flags = flags,
          .output = OutputFolder::optional,
          .run = [options](const CommonOptions& common) { return run_init(common, *options); }};
}

}  // namespace edgewise
