#include <fmt/format.h>

#include "cli/flags/live_flags.h"
#include "cli/flags/prometheus_flags.h"
#include "cli/renewed_plan.h"
#include "cli/updated_site.h"
#include "io/json_text.h"
#include "io/text_file.h"
#include "io/timestamps.h"
#include "live/act/power_annotation.h"
#include "live/plans/applied_settings.h"
#include "live/plans/config_maps.h"
#include "live/plans/handover.h"
#include "live/plans/renewal_record.h"
#include "outputs/plan/lasting_checksum.h"
#include "survey/draft/public_header.h"

namespace edgewise {
namespace {

constexpr const char* updated_site_file = "updated-site.yaml";

struct RenewOptions {
  SiteOptions site;
  std::string given;
  SearchFlags search;
  PrometheusFlags prometheus;
  LiveFlags live;
  std::optional<std::string> owner;
  bool new_requests = false;
  bool no_update = false;
  bool no_cluster = false;
};

struct RenewalOutcome {
  RenewedPlan renewed;
  RenewalVerdict verdict;
  std::optional<int> number;  // under which it is kept
};

// Whoever may read ConfigMaps may read a kept site file.
bool may_hold_a_secret(const std::filesystem::path& site) {
  const YamlNode root = load_yaml(site);
  const YamlNode* prometheus = root.find("prometheus");
  const YamlNode* url = prometheus ? prometheus->find("url") : nullptr;
  const YamlNode* headers = prometheus ? prometheus->find("headers") : nullptr;
  const auto is_secret = [](const YamlNode& header) {
    return header.kind != YamlNode::Kind::map && !is_public_header(header.key);
  };
  return (url != nullptr && url->text.find('@') != std::string::npos) ||
         (headers != nullptr && std::ranges::any_of(headers->children, is_secret));
}

RenewalInputs read_inputs(const CommonOptions& common, const RenewOptions& options,
                          const std::optional<std::filesystem::path>& updated) {
  SiteOptions site = options.site;
  site.updated_copy = updated;
  site.prometheus = options.prometheus.settings_for_any_url();
  return {.scenario = load_site(common, site, plan_needs).scenario,
          .chooses_requests = options.new_requests,
          .has_prometheus = options.prometheus.url.has_value()};
}

RenewalOutcome renew_offline(const CommonOptions& common, const RenewOptions& options) {
  if (!common.output) {
    throw InputError("--no-cluster: the new plan would be kept nowhere; give -o DIR");
  }
  const std::string running_text = read_text(options.given, plan_limit_mib);
  const StandalonePlan running = parse_standalone_plan(running_text, options.given);
  RenewalInputs inputs = read_inputs(common, options, std::nullopt);
  inputs.running_text = running_text;
  inputs.requests = requests_under(as_running(running), inputs.scenario.site);
  RenewedPlan renewed = renew_plan(inputs, options.search, common.seed);
  std::ranges::move(changes_to_pods(renewed.plan, inputs.requests),
                    std::back_inserter(renewed.facts.obstacles));
  RenewalVerdict verdict = judge_renewal(renewed.plan.site, renewed.facts);
  return {std::move(renewed), std::move(verdict)};
}

// One re-plan for the controller of a namespace.
class ClusterRenewal {
 public:
  ClusterRenewal(const CommonOptions& common, const RenewOptions& options, Kubernetes& kubernetes,
                 const std::string& kubernetes_namespace, const RenewalRecord& record)
      : common_(&common),
        options_(&options),
        kubernetes_(&kubernetes),
        record_(&record),
        namespace_(kubernetes_namespace),
        store_(kubernetes, kubernetes_namespace) {}

  RenewalOutcome run() {
    read_running_plan();
    RenewalOutcome outcome{.renewed = make_plan()};
    find_obstacles_in_cluster(outcome.renewed);
    keep(outcome);
    return outcome;
  }

  void tidy_up(const RenewalOutcome& outcome) {
    const RenewalVerdict& verdict = outcome.verdict;
    store_.announce(
        verdict.takes_over ? "PlanRenewed" : "PlanWaits",
        verdict.takes_over
            ? fmt::format("plan {} takes over, as {}", *outcome.number, verdict.why)
            : fmt::format("plan {0} waits, as {1}; `edgewise plans {0} -o DIR` fetches it",
                          *outcome.number, verdict.why),
        verdict.needs_attention);
    try {
      store_.delete_strays();
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "warning: old plans are not deleted: {}\n", error.what());
    }
  }

 private:
  void read_running_plan() {
    running_text_ = read_text(options_->given, plan_limit_mib);
    const StandalonePlan given_plan = parse_standalone_plan(running_text_, options_->given);
    const std::string& given = given_plan.checksum;
    given_held_out_end_ = given_plan.held_out_end;
    keep_given_plan(store_, given, running_text_);
    began_with_ = store_.read_index().value_or(PlanIndex());
    if (began_with_.given != given) {
      throw std::runtime_error("the controller has been given another plan meanwhile");
    }
    if (began_with_.running_checksum() == given) {
      return;
    }
    // A controller that has lost its kept plan has only the given one after a restart.
    const KeptPlan& running = *began_with_.find(began_with_.running);
    is_running_plan_lost_ = !store_.is_whole(running);
    if (!is_running_plan_lost_) {
      running_text_ = store_.read_files(running).at("plan.json");
    }
  }

  // Updates build on each other while the operator's file stays the same. Otherwise a new tenant's
  // SLO would be assumed anew each week, and would follow its latency up.
  std::string site_to_update() {
    std::string text = read_text(options_->site.file, plan_limit_mib);
    site_checksum_ = lasting_checksum(text);
    const std::vector<KeptPlan>& plans = began_with_.plans;
    const auto last =
        std::ranges::find(plans.rbegin(), plans.rend(), site_checksum_, &KeptPlan::site);
    try {
      const OutputFiles files = last == plans.rend() ? OutputFiles() : store_.read_files(*last);
      if (files.contains(updated_site_file)) {
        return files.at(updated_site_file);
      }
    } catch (const InputError& error) {
      print_progress(fmt::format("warning: the last update is lost: {}", error.what()));
    }
    return text;
  }

  RenewedPlan make_plan() {
    std::optional<UpdatedSite> updated;
    if (!options_->no_update) {
      print_progress("Updating a copy of the site file");
      updated.emplace(options_->site.file, site_to_update(), *kubernetes_,
                      options_->prometheus.settings_for_any_url());
    }
    RenewalInputs inputs =
        read_inputs(*common_, *options_, updated ? std::optional(updated->path()) : std::nullopt);
    inputs.running_text = running_text_;
    inputs.requests = requests_in_force(inputs.scenario.site, ClusterCopy(*kubernetes_));
    inputs.judged_until = std::max(began_with_.judged_until, given_held_out_end_);
    RenewedPlan renewed = renew_plan(std::move(inputs), options_->search, common_->seed);
    if (is_running_plan_lost_) {
      renewed.facts.running.reset();
    }
    if (updated && may_hold_a_secret(updated->path())) {
      print_progress(
          "warning: the site file is not kept, as it has a password or a header's value; write the "
          "header as {env: VARIABLE}");
    } else if (updated) {
      renewed.files[updated_site_file] = read_text(updated->path(), plan_limit_mib);
    }
    return renewed;
  }

  void find_obstacles_in_cluster(RenewedPlan& renewed) {
    std::vector<std::string>& obstacles = renewed.facts.obstacles;
    const ClusterCopy cluster(*kubernetes_);
    std::ranges::move(changes_that_need_apply(renewed.plan, cluster),
                      std::back_inserter(obstacles));
    for (const ClusterNode& node : cluster.nodes) {
      const PowerMark mark = power_mark_of(node).value_or(PowerMark());
      const bool is_down =
          mark.stage == PowerMark::Stage::lost || (!node.is_ready && !mark.is_switched());
      if (is_down && std::ranges::count(renewed.plan.site.servers, node.name, &Server::name) > 0) {
        obstacles.push_back(fmt::format("it counts on {}, which is down", node.name));
      }
    }
    // A trial that has changed nothing needs no settings to be in force.
    const auto applies = what_the_controller_applies(*kubernetes_, namespace_);
    if (applies && applies->find("scale") == std::string::npos &&
        (!applies->empty() || is_anything_applied(cluster))) {
      obstacles.emplace_back("the controller may not write its HPA settings");
    }
  }

  // These are known only in the write that decides.
  RenewalCase with_obstacles_in(const PlanIndex& index, RenewalCase facts) const {
    // Helm does not write the index, so only the controller can tell of an upgrade.
    if (const std::string given = plan_given_to_controller(*kubernetes_, namespace_);
        !given.empty() && given != began_with_.given) {
      facts.obstacles.emplace_back("the controller has been given another plan");
    } else if (index.given != began_with_.given ||
               index.running_checksum() != began_with_.running_checksum()) {
      facts.obstacles.emplace_back("another plan has taken over since they were compared");
    } else if (index.applying != 0) {
      facts.obstacles.emplace_back("an `apply` has not finished");
    } else if (index.is_held) {
      facts.obstacles.emplace_back("the operator has rolled a plan back");
    }
    return facts;
  }

  void keep(RenewalOutcome& outcome) {
    const RenewedPlan& renewed = outcome.renewed;
    const auto decide = [&](PlanIndex& index, int number) {
      record_->end_in(index);
      outcome.verdict = judge_renewal(renewed.plan.site, with_obstacles_in(index, renewed.facts));
      if (renewed.facts.has_unused_days) {
        index.judged_until = std::ceil(renewed.held_out_end);
      }
      if (outcome.verdict.takes_over) {
        index.make_running(number, outcome.verdict.why);
      } else {
        index.make_waiting(number, outcome.verdict.why, outcome.verdict.needs_attention);
      }
    };
    const PlanStore::Kept kept = store_.keep(
        {.checksum = renewed.plan.checksum, .origin = "renewed", .site = site_checksum_},
        renewed.files, decide);
    outcome.number = kept.number;
    for (const std::string& warning : kept.warnings) {
      print_progress("warning: " + warning);
    }
  }

  const CommonOptions* common_;
  const RenewOptions* options_;
  Kubernetes* kubernetes_;
  const RenewalRecord* record_;
  std::string namespace_;
  PlanStore store_;
  PlanIndex began_with_;
  std::string running_text_;
  std::string site_checksum_;
  UnixTime given_held_out_end_ = 0;
  bool is_running_plan_lost_ = false;
};

RenewalOutcome renew_in_cluster(const CommonOptions& common, const RenewOptions& options) {
  constexpr double leases_of_patience = 8;
  LiveOptions live = options.live.options();
  const ClusterAccess access = options.live.access();
  options.live.join_deployed_copy(access, live);
  Kubernetes kubernetes(access);
  const std::string& own_namespace = live.lease_namespace;
  RenewalRecord record(
      access, own_namespace,
      options.owner ? owner_references(kubernetes, own_namespace, *options.owner) : Json(),
      leases_of_patience * live.lease_s);
  ClusterRenewal renewal(common, options, kubernetes, own_namespace, record);
  RenewalOutcome outcome;
  try {
    outcome = renewal.run();
  } catch (const std::exception& error) {
    record.fail(error.what());
    throw;
  }
  renewal.tidy_up(outcome);
  return outcome;
}

Json renewal_to_json(const RenewalOutcome& outcome) {
  const auto figures = [](const Score& score) {
    return Json{{"slo_met", score.slo_met}, {"energy_kwh", score.energy_kwh}};
  };
  const RenewedPlan& renewed = outcome.renewed;
  return {{"version", 1},
          {"outcome", outcome.verdict.takes_over ? "takes over" : "waits"},
          {"why", outcome.verdict.why},
          {"needs_attention", outcome.verdict.needs_attention},
          {"number", outcome.number ? Json(*outcome.number) : Json()},
          {"held_out",
           {{"start", format_timestamp(renewed.held_out_start)},
            {"end", format_timestamp(renewed.held_out_end)}}},
          {"new", figures(renewed.facts.renewed)},
          {"running", renewed.facts.running ? figures(*renewed.facts.running) : Json()}};
}

// A plan that waits is a result. A Job that failed on it would try again on the same days.
ExitStatus run_renew(const CommonOptions& common, const RenewOptions& options) {
  const RenewalOutcome outcome =
      options.no_cluster ? renew_offline(common, options) : renew_in_cluster(common, options);
  if (common.output) {
    write_outputs(*common.output, outcome.renewed.files);
  }
  if (common.json) {
    fmt::print("{}", json_text(renewal_to_json(outcome)));
    return ExitStatus::done;
  }
  fmt::print("{} {}, as {}.\n",
             outcome.number ? fmt::format("Plan {}", *outcome.number) : "The new plan",
             outcome.verdict.takes_over ? "takes over" : "waits", outcome.verdict.why);
  if (outcome.number && !outcome.verdict.takes_over) {
    fmt::print("Next: `edgewise plans {} -o DIR` fetches it with its report.\n", *outcome.number);
  }
  return ExitStatus::done;
}

}  // namespace

Command renew_command() {
  const auto own = std::make_shared<RenewOptions>();
  std::vector<Flag> flags = site_flags(own->site);
  flags.insert(
      flags.end(),
      {{"--plan", &own->given, "The plan.json that the controller was given", "PLAN", true},
       {"--new-requests", &own->new_requests,
        "Choose CPU requests anew; by default it keeps those that the pods have"},
       {"--no-update", &own->no_update, "Plan the site file as it is, without `init --update`"},
       {"--no-cluster", &own->no_cluster,
        "The same, with PLAN as the running plan; it only writes to -o"},
       {"--owner", &own->owner, "The kept plans are deleted with this ConfigMap", "CONFIGMAP"}});
  own->search.add_to(flags);
  own->live.add_to(flags);
  own->prometheus.add_address_to(flags);
  return {.name = "renew",
          .job = "Plan again, and let the new plan take over if it is safe and better",
          .flags = flags,
          .output = OutputFolder::optional,
          .run = [own](const CommonOptions& common) { return run_renew(common, *own); }};
}

}  // namespace edgewise
