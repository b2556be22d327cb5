#include "cli/site_io.h"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "cli/deliver.h"
#include "cluster/prometheus/demand_fetch.h"
#include "outputs/plan/event_files.h"
#include "outputs/plan/manifests.h"
#include "outputs/plan/plan_file.h"
#include "outputs/plan/summary.h"
#include "outputs/plan/terminal_text.h"
#include "outputs/report/site_report.h"
#include "readers/site/site_file.h"

namespace edgewise {

std::optional<PrometheusSettings> with_flags_laid_over(std::optional<PrometheusSettings> written,
                                                       const PrometheusSettings& given) {
  if (!given.url.empty() &&
      (!written || without_credentials(written->url) != without_credentials(given.url))) {
    return given;
  }
  if (!written) {
    return std::nullopt;
  }
  for (const std::string& header : given.headers) {
    const std::string name = header.substr(0, header.find(':'));
    std::erase_if(written->headers,
                  [&](const auto& old) { return boost::istarts_with(old, name + ':'); });
    std::erase_if(written->header_variables,
                  [&](const auto& old) { return boost::iequals(old.first, name); });
    written->headers.push_back(header);
  }
  written->url = given.url == without_credentials(given.url) ? written->url : given.url;
  written->token_file = given.token_file.empty() ? written->token_file : given.token_file;
  written->ca_file = given.ca_file.empty() ? written->ca_file : given.ca_file;
  return written;
}

std::vector<Flag> site_flags(SiteOptions& site) {
  return {
      {"SITE", &site.file, "The site file", "", true},
      {"--set", &site.overrides, "Override a key, such as tenants.checkout.slo.latency=300ms",
       "KEY=VALUE"},
      {"--offline", &site.offline, "Answer queries from what a run saved in this folder", "DIR"}};
}

Flag runs_flag(SiteOptions& site) {
  return {"--runs", WholeNumber{&site.runs, 1, 1000},
          "Repeat the replay over this many seeds, with 95% intervals"};
}

LoadedSite load_site(const CommonOptions& common, const SiteOptions& site,
                     const HistoryNeed& need) {
  const YamlNode tree = load_yaml(site.updated_copy.value_or(site.file));
  const auto archive = std::make_shared<DemandArchive>(site.offline);
  const auto ask = [&](const auto& written, const DemandQuery& query) {
    return archive->answer(with_flags_laid_over(written, site.prometheus), query);
  };
  Scenario scenario = read_site_tree(tree, site.file, site.overrides, need, ask);
  scenario.fetched = archive->files();
  if (common.output) {
    check_output_folder(*common.output);
  }
  for (const std::string& warning : scenario.warnings) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
  const auto read_again = [tree, site, need, archive](const std::vector<std::string>& more) {
    std::vector<std::string> overrides = site.overrides;
    overrides.insert(overrides.end(), more.begin(), more.end());
    const auto fetch = [&](const auto& /*prometheus*/, const DemandQuery& query) {
      return archive->answer_again(query);
    };
    return read_site_tree(tree, site.file, overrides, need, fetch);
  };
  return {std::move(scenario), read_again};
}

OutputFiles plan_files(const Scenario& scenario, const Evaluation& evaluation, const Json& search) {
  const Policy& policy = evaluation.verdict().policy;
  OutputFiles files = manifest_files(scenario.site, policy);
  Json stored = plan_to_json(scenario, *evaluation.fitted, policy);
  stored["expected"] = expectations_to_json(scenario, evaluation);
  stored["search"] = search;
  files["plan.json"] = json_text(stored);
  return files;
}

std::string closing_lines(const CommonOptions& common, const std::string& next_step) {
  const std::string report =
      common.output ? fmt::format("Report: {}\n", (*common.output / "report.html").string()) : "";
  return fmt::format("{}Next: {}\n", report, next_step);
}

ExitStatus deliver(const CommonOptions& common, const Scenario& scenario,
                   const Evaluation& evaluation, OutputFiles files, const std::string& next_step) {
  const auto all_files = [&] {
    files.merge(event_files(scenario.site, evaluation.verdict()));
    files.insert(scenario.fetched.begin(), scenario.fetched.end());
    files["report.html"] = to_html(site_report(scenario, evaluation));
    return std::move(files);
  };
  deliver(common, {terminal_text(scenario, evaluation) + closing_lines(common, next_step),
                   summary_to_json(scenario, evaluation), all_files});
  return evaluation.verdict().score().slo_met ? ExitStatus::done : ExitStatus::missed;
}

}  // namespace edgewise
