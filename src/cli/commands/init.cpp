#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/flags/flag_value.h"
#include "cli/flags/prometheus_flags.h"
#include "io/json_text.h"
#include "io/timestamps.h"
#include "survey/draft/example_site.h"
#include "survey/metrics/presets.h"
#include "survey/site_survey.h"

namespace edgewise {
namespace {

struct InitOptions {
  std::optional<std::string> example;
  std::optional<std::string> kubeconfig;
  std::string context;
  PrometheusFlags prometheus;
  std::vector<std::string> queries;
  std::vector<std::string> files;
  SurveyOptions survey;

  bool names_a_cluster() const { return kubeconfig || !context.empty() || prometheus.url; }
};

bool holds_something_else(const std::filesystem::path& path, const std::string& contents) {
  std::ostringstream found;
  found << std::ifstream(path, std::ios::binary).rdbuf();
  return std::filesystem::exists(path) && found.view() != contents;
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

SurveyOptions survey_options(const CommonOptions& common, const InitOptions& options) {
  SurveyOptions survey = options.survey;
  survey.folder = common.output.value_or(".");
  survey.zone = flag_value("--timezone", survey.zone, parse_time_zone);
  survey.prometheus = options.prometheus.settings();
  survey.history_s = options.prometheus.history_s();
  for (const std::string& preset : survey.presets) {
    const std::vector<std::string_view> known = preset_names();
    if (std::ranges::find(known, preset) == known.end()) {
      throw InputError(
          fmt::format("--preset: '{}': unknown; {}", excerpt(preset), suggest(preset, known)));
    }
  }
  for (const std::string& given : options.queries) {
    const auto [name, query] = split_at_name(given);
    if (name.empty() && query.find('$') == std::string::npos) {
      throw InputError(fmt::format(
          "--query: '{}': write DEPLOYMENT=PROMQL, or use $deployment or $service in it",
          excerpt(given)));
    }
    survey.queries[name.empty() ? "*" : name] = query;
  }
  for (const std::string& given : options.files) {
    const auto [name, file] = split_at_name(given);
    const std::string stem = std::filesystem::path(file).filename().string();
    if (!survey.files.emplace(name.empty() ? stem.substr(0, stem.find('.')) : name, file).second) {
      throw InputError(fmt::format("--demand: '{}': its tenant has a file already; write NAME=FILE",
                                   excerpt(given)));
    }
  }
  if (!survey.prometheus &&
      (survey.files.empty() || !survey.queries.empty() || !survey.power_query.empty())) {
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

ExitStatus run_init(const CommonOptions& common, const InitOptions& options) {
  if (options.example) {
    if (options.names_a_cluster() || !options.files.empty() || common.output) {
      throw InputError("--example writes a sample and reads nothing; give it alone");
    }
    return write_example(common, *options.example);
  }
  const SurveyOptions survey = survey_options(common, options);
  check_output_folder(survey.folder);
  SiteDraft draft;
  if (options.names_a_cluster()) {
    Kubernetes kubernetes(read_kubeconfig(options.kubeconfig, options.context));
    draft = draft_from_cluster(take_inventory(kubernetes), survey);
  } else {
    draft = draft_from_files(survey);
  }
  write_new_files(survey.folder, {{"site.yaml", site_draft_text(draft)}});
  print_draft_summary(common, draft, (survey.folder / "site.yaml").lexically_normal().string());
  return ExitStatus::done;
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<InitOptions>();
  std::vector<Flag> flags = {
      {"--kubeconfig", &options->kubeconfig, "Default: $KUBECONFIG, or ~/.kube/config", "FILE"},
      {"--context", &options->context, "Of the kubeconfig, in place of its current one", "NAME"},
      {"--namespace", CommaSeparated{&options->survey.namespaces}, "Look for tenants only here",
       "A,B"}};
  options->prometheus.add_to(flags);
  flags.insert(
      flags.end(),
      {{"--preset", CommaSeparated{&options->survey.presets},
        fmt::format("Try only these of {}", fmt::join(preset_names(), ", ")), "A,B"},
       {"--query", &options->queries, "Requests a second of one Deployment, or of $deployment",
        "[DEPLOYMENT=]PROMQL"},
       {"--demand", &options->files, "A tenant's demand; alone, no cluster is read", "[NAME=]FILE"},
       {"--power-query", &options->survey.power_query, "Watts, with each node's name in a label",
        "PROMQL"},
       {"--timezone", &options->survey.zone, "The site's (default UTC)", "ZONE"},
       {"--example", &options->example, "Write a sample site with generated demand here", "DIR"}});
  return {.name = "init",
          .job = "Write a site file from a cluster and its Prometheus, or from demand files",
          .flags = flags,
          .output = OutputFolder::optional,
          .run = [options](const CommonOptions& common) { return run_init(common, *options); }};
}

}  // namespace edgewise
