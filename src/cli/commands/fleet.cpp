#include <fmt/format.h>
#include <tbb/global_control.h>

#include <nlohmann/json.hpp>

#include "cli/flags/flag_value.h"
#include "cli/flags/search_flags.h"
#include "fleet/folder.h"
#include "fleet/job.h"
#include "fleet/outputs.h"
#include "io/json_text.h"
#include "model/names.h"
#include "planner/replay/trials.h"

namespace edgewise {
namespace {

constexpr int most_shards = 10'000;

struct FleetFlags {
  std::vector<std::string> sites;
  std::vector<std::string> overrides;
  SearchFlags search;
  bool no_advice = false;
  std::optional<std::string> shard;
  bool job = false;
  std::optional<int> shards;
  std::string image = "edgewise:" EDGEWISE_VERSION;
  std::string claim = "edgewise-fleet";
};

struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;
};

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  const Shard shard =
      slash == std::string_view::npos
          ? Shard{-1}
          : Shard{parse_integer(text.substr(0, slash)), parse_integer(text.substr(slash + 1))};
  if (shard.index < 0 || shard.index >= shard.count || shard.count > most_shards) {
    throw ValueError(fmt::format("write I/N, such as 0/4, with I from 0 to N - 1 and N at most {}",
                                 most_shards));
  }
  return shard;
}

std::vector<std::string> flags_for_plan(const CommonOptions& common, const FleetFlags& flags) {
  flags.search.hosting_options(common.seed);  // a wrong method is refused once, not for each site
  std::vector<std::string> arguments = flags.search.as_arguments();
  arguments.push_back(fmt::format("--seed={}", common.seed));
  for (const std::string& assignment : flags.overrides) {
    arguments.push_back("--set=" + assignment);
  }
  if (flags.no_advice) {
    arguments.emplace_back("--no-advice");
  }
  return arguments;
}

std::string job_for(const CommonOptions& common, const FleetFlags& flags, const Shard& shard) {
  const auto whole = [](const std::filesystem::path& path) {
    return (std::filesystem::absolute(path) / "").lexically_normal().parent_path();
  };
  const std::vector<FleetSite> sites = fleet_sites(flags.sites);
  constexpr std::ptrdiff_t usual_shards = 8;
  FleetJob job{.arguments = {"fleet"},
               .folders = {whole(*common.output)},
               .shards = flags.shards.value_or(
                   flags.shard ? shard.count : std::min(usual_shards, std::ssize(sites))),
               .image = flags.image,
               .claim = flag_value("--claim", flags.claim, parse_deployment)};
  for (const FleetSite& site : sites) {
    job.arguments.push_back(whole(site.file));
    for (const std::filesystem::path& input : inputs_of_site(site.file, flags.overrides).files) {
      job.folders.push_back(whole(input).parent_path());
    }
  }
  job.arguments.insert(job.arguments.end(), {"-o", job.folders.front(), "--threads=2"});
  std::ranges::move(flags_for_plan(common, flags), std::back_inserter(job.arguments));
  return fleet_job_manifest(job);
}

ExitStatus run_fleet(const CommonOptions& common, const FleetFlags& flags) {
  const Shard shard = flags.shard ? flag_value("--shard", *flags.shard, parse_shard) : Shard{};
  if (flags.job) {
    fmt::print("{}", job_for(common, flags, shard));
    return ExitStatus::done;
  }
  const std::vector<FleetSite> sites = fleet_sites(flags.sites);
  std::vector<FleetSite> own;
  for (std::size_t at = shard.index; at < sites.size(); at += shard.count) {
    own.push_back(sites[at]);
  }
  const std::size_t threads =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  const std::size_t threads_a_site = threads / std::clamp<std::size_t>(own.size(), 1, threads);
  const FleetFolder folder(*common.output, {flags_for_plan(common, flags), flags.overrides,
                                            static_cast<int>(threads_a_site)});
  std::vector<ExitStatus> statuses(own.size());
  for_each_in_parallel(own.size(), [&](std::size_t at) { statuses[at] = folder.update(own[at]); });

  const Json fleet = folder.gather(sites);
  fmt::print("{}", common.json ? json_text(fleet)
                               : fmt::format("{}Index: {}\n", fleet_text(fleet),
                                             (*common.output / "index.html").string()));
  for (const ExitStatus status : {ExitStatus::failed, ExitStatus::bad_input, ExitStatus::missed}) {
    if (std::ranges::find(statuses, status) != statuses.end()) {
      return status;
    }
  }
  return ExitStatus::done;
}

}  // namespace

Command fleet_command() {
  const auto own = std::make_shared<FleetFlags>();
  std::vector<Flag> flags{
      {"SITE", &own->sites, "The site files", "", true},
      {"--set", &own->overrides, "Override a key of every site", "KEY=VALUE"},
      {"--no-advice", &own->no_advice, "Do not plan again to see what would save more"},
      {"--shard", &own->shard, "Plan only every Nth site, from the Ith, counted from 0", "I/N"},
      {"--job", &own->job, "Plan nothing, and print a Kubernetes Job that does"},
      {"--shards", WholeNumber{&own->shards, 1, most_shards}, "The Job's pods (default up to 8)",
       "N"},
      {"--image", &own->image, "The Job's image", "IMAGE"},
      {"--claim", &own->claim, "The Job's shared volume (default edgewise-fleet)", "NAME"}};
  own->search.add_to(flags);
  return {.name = "fleet",
          .job = "Plan many sites, and rank them by saving and by risk",
          .flags = flags,
          .output = OutputFolder::required,
          .run = [own](const CommonOptions& common) { return run_fleet(common, *own); }};
}

}  // namespace edgewise
