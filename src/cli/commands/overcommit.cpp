#include <fmt/format.h>

#include <algorithm>

#include "cli/deliver.h"
#include "cli/flags/flag_value.h"
#include "cli/usage_io.h"
#include "readers/usage/usage_file.h"
#include "studies/packing/overcommit_outputs.h"

namespace edgewise {
namespace packing {
namespace {

// The paper's classes have 52 to 78 VMs.
constexpr std::size_t usual_class_size = 65;

struct OvercommitFlags {
  std::string file;
  UsageOptions usage{.holdout = "30%"};
  std::vector<std::string> slas;
  std::vector<std::string> relaxed_slas;
  std::string method = "empirical";
  std::optional<int> classes;
  std::optional<int> period;
};

double parse_sla(std::string_view text) {
  const double sla = parse_share(text);
  if (sla <= 0 || sla >= 1) {
    throw ValueError("write a share above 0% and below 100%, such as 98%");
  }
  return sla;
}

PeakModel parse_peak_model(std::string_view text) {
  if (text != "normal" && text != "empirical") {
    throw ValueError("unknown method; " + suggest(text, {"empirical", "normal"}));
  }
  return text == "normal" ? PeakModel::normal : PeakModel::empirical;
}

std::vector<double> slas_by_class(std::string_view flag, const std::vector<std::string>& texts,
                                  std::size_t classes) {
  if (texts.size() > 1 && texts.size() != classes) {
    throw InputError(fmt::format("{}: {} values for {} classes; give one for all, or one for each",
                                 flag, texts.size(), classes));
  }
  std::vector<double> slas;
  while (!texts.empty() && slas.size() < classes) {
    slas.push_back(flag_value(flag, texts[slas.size() % texts.size()], parse_sla));
  }
  return slas;
}

OvercommitOptions overcommit_options(const OvercommitFlags& flags, std::size_t workloads) {
  const std::size_t listed = std::max(flags.slas.size(), flags.relaxed_slas.size());
  const std::size_t by_size =
      std::max<std::size_t>(1, (workloads + usual_class_size / 2) / usual_class_size);
  const std::size_t classes = flags.classes.value_or(listed > 1 ? listed : by_size);
  if (classes > workloads) {
    throw InputError(fmt::format("{}: {} workloads cannot fill {} classes; ask for fewer",
                                 flags.file, workloads, classes));
  }
  OvercommitOptions options{
      .model = flag_value("--method", flags.method, parse_peak_model),
      .slas = slas_by_class("--sla", flags.slas, classes),
      .relaxed_slas = slas_by_class("--relax-to", flags.relaxed_slas, classes),
      .period = static_cast<std::size_t>(flags.period.value_or(samples_per_peak))};
  for (std::size_t index = 0; index < options.relaxed_slas.size(); ++index) {
    if (options.relaxed_slas[index] > options.slas[index]) {
      throw InputError(fmt::format("--relax-to: {} is stricter than --sla {}; give a lower share",
                                   format_percent(options.relaxed_slas[index]),
                                   format_percent(options.slas[index])));
    }
  }
  return options;
}

ExitStatus run_overcommit(OvercommitFlags flags, const CommonOptions& common) {
  flags.usage.files = {flags.file};
  SplitUsage loaded = load_usage(flags.usage);
  OvercommitResults results{.name = std::filesystem::path(flags.file).filename().string(),
                            .time_zone = flags.usage.timezone,
                            .usage = std::move(loaded.resources.front()),
                            .split = loaded.split};
  results.options = overcommit_options(flags, results.usage.workloads());
  const std::size_t period = std::min(results.options.period, results.split);
  require_values(results.usage, {0, results.split / period * period}, flags.file);

  results.study = study_overcommit(results.usage, results.split, results.options);
  if (!results.study.slice.held_out_sla) {
    throw InputError(fmt::format(
        "{}: no value in the held-out window; fill the gap, or move --holdout", flags.file));
  }
  deliver(common, overcommit_outputs(results));
  return promises_held(results.study) ? ExitStatus::done : ExitStatus::missed;
}

}  // namespace
}  // namespace packing

Command overcommit_command() {
  const auto options = std::make_shared<packing::OvercommitFlags>();
  std::vector<Flag> flags = {
      {"--usage", &options->file, "A column for each workload, a folder of files, or -", "FILE",
       true},
      {"--sla", CommaSeparated{&options->slas},
       "The share of peaks to cover; or one for each class", "98%", true},
      {"--relax-to", CommaSeparated{&options->relaxed_slas},
       "Count the workloads that a lower SLA adds", "95%"},
      {"--method", &options->method, "How peaks are modelled (default empirical)",
       "empirical|normal"},
      {"--holdout", &options->usage.holdout,
       "A share, duration or time, only judged on (default 30%)", "WHEN"},
      {"--classes", WholeNumber{&options->classes, 1, 1'000'000},
       "Default: about 65 workloads in each"},
      {"--period", WholeNumber{&options->period, 1, 1'000'000}, "Samples to a peak (default 10)"}};
  std::ranges::copy(usage_reading_flags(options->usage), std::back_inserter(flags));
  return {.name = "overcommit",
          .job = "Size reservations for an SLA, and test them on held-out usage",
          .flags = flags,
          .output = OutputFolder::optional,
          .run = [options](const CommonOptions& common) {
            return packing::run_overcommit(*options, common);
          }};
}

}  // namespace edgewise
