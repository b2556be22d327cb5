#include <fmt/format.h>

#include "cli/flags/live_flags.h"
#include "cluster/prometheus/client.h"
#include "io/json_text.h"
#include "io/text_table.h"
#include "io/timestamps.h"
#include "live/plans/handover.h"

namespace edgewise {
namespace {

struct PlansOptions {
  std::optional<int> number;
  LiveFlags live;
};

std::string state_of_plan(const PlanIndex& index, const KeptPlan& plan) {
  if (plan.number == index.running) {
    return "running";
  }
  if (plan.number == index.applying) {
    return "being applied";
  }
  if (plan.number == index.waiting) {
    return "waiting";
  }
  return plan.has_run ? "ran" : "never ran";
}

void list_plans(const CommonOptions& common, const PlanIndex& index) {
  TextTable table{.headings = {"Plan", "Kept", "Origin", "State", "Why"}};
  Json listed = {{"version", 1},
                 {"running", index.running == 0 ? Json() : Json(index.running)},
                 {"held", index.is_held},
                 {"plans", Json::array()},
                 {"problems", Json::array()}};
  for (const KeptPlan& plan : index.plans) {
    const std::string kept = format_timestamp(plan.kept);
    const std::string state = state_of_plan(index, plan);
    table.rows.push_back({std::to_string(plan.number), kept, on_one_line(plan.origin), state,
                          on_one_line(plan.why)});
    listed["plans"].push_back({{"number", plan.number},
                               {"kept", kept},
                               {"origin", plan.origin},
                               {"state", state},
                               {"why", plan.why}});
  }
  std::string text = table.rows.empty() ? "No plan is kept yet.\n" : to_text(table);
  if (index.running == 0) {
    text += "The controller runs the plan that it was given.\n";
  }
  if (index.is_held) {
    text += "Since the rollback, new plans wait until you `edgewise apply` one.\n";
  }
  for (const JournalEntry& problem : problems_in(index, {}, time_now())) {
    text += fmt::format("{}: {}\n", problem.code, on_one_line(problem.message));
    listed["problems"].push_back({{"code", problem.code}, {"message", problem.message}});
  }
  fmt::print("{}", common.json ? json_text(listed) : text);
}

void fetch_plan(const CommonOptions& common, PlanStore store, const KeptPlan& plan) {
  const std::filesystem::path& folder = *common.output;
  check_output_folder(folder);
  const OutputFiles files = store.read_files(plan);
  write_outputs(folder, files);
  std::vector<std::string> names;
  for (const auto& [name, text] : files) {
    names.push_back(name);
  }
  if (common.json) {
    fmt::print("{}", json_text({{"version", 1}, {"number", plan.number}, {"files", names}}));
  } else {
    fmt::print("Wrote {} in {}.\nNext: to run it, `edgewise apply {}`\n", fmt::join(names, ", "),
               folder.string(), (folder / "plan.json").string());
  }
}

ExitStatus run_plans(const CommonOptions& common, const PlansOptions& flags) {
  if (flags.number.has_value() != common.output.has_value()) {
    throw InputError("to fetch a plan, give both its number and -o DIR");
  }
  LiveOptions options = flags.live.options();
  const ClusterAccess access = flags.live.access();
  flags.live.join_deployed_copy(access, options);
  Kubernetes kubernetes(access);
  PlanStore store(kubernetes, options.lease_namespace);
  std::optional<PlanIndex> index = followed_index(kubernetes, options.lease_namespace);
  index = index ? index : store.read_index();
  if (!index) {
    throw InputError(fmt::format(
        "the namespace {} keeps no plans; give the controller's --namespace, or run `edgewise "
        "renew` first",
        options.lease_namespace));
  }
  if (!flags.number) {
    list_plans(common, *index);
  } else if (const KeptPlan* plan = index->find(*flags.number)) {
    fetch_plan(common, store, *plan);
  } else {
    throw InputError(
        fmt::format("plan {} is not kept; `edgewise plans` lists those that are", *flags.number));
  }
  return ExitStatus::done;
}

}  // namespace

Command plans_command() {
  const auto own = std::make_shared<PlansOptions>();
  std::vector<Flag> flags = {{"NUMBER", WholeNumber{&own->number, 1, 1'000'000'000},
                              "Fetch this plan and its report into the folder of -o"}};
  own->live.add_to(flags);
  return {.name = "plans",
          .job = "List the plans that a cluster keeps, or fetch one",
          .flags = flags,
          .output = OutputFolder::optional,
          .run = [own](const CommonOptions& common) { return run_plans(common, *own); }};
}

}  // namespace edgewise
