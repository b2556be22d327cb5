#include <fmt/format.h>

#include "cli/apply_io.h"
#include "io/json_text.h"
#include "live/plans/applied_settings.h"
#include "live/plans/handover.h"

namespace edgewise {
namespace {

// An `apply` that was cut short is undone first: the way back is then to the running plan.
const KeptPlan& plan_to_go_back_to(const std::optional<PlanIndex>& index,
                                   const std::string& kubernetes_namespace) {
  if (index) {
    const bool is_half_applied = index->applying != 0 && index->applying != index->previous();
    if (const KeptPlan* plan = index->find(is_half_applied ? index->running : index->previous())) {
      return *plan;
    }
  }
  throw InputError(fmt::format(
      "the namespace {} keeps no plan that ran before this one; see `edgewise plans`, or give an "
      "earlier plan's file to `edgewise apply`",
      kubernetes_namespace));
}

// Where no plan was ever applied, as under a controller that only watches, none is applied now.
bool must_change_the_cluster(const PlanIndex& index, const StandalonePlan& plan,
                             Kubernetes& kubernetes) {
  if (index.applying != 0 || (index.running != 0 && index.find(index.running)->was_applied)) {
    return true;
  }
  const ClusterCopy cluster(kubernetes);
  return is_anything_applied(cluster) && !changes_that_need_apply(plan, cluster).empty();
}

ExitStatus run_rollback(const CommonOptions& common, const ApplyFlags& flags) {
  LiveOptions options = flags.live.options();
  const ClusterAccess access = flags.live.access();
  flags.live.join_deployed_copy(access, options);
  Kubernetes kubernetes(access);
  const std::optional<PlanIndex> index = followed_index(kubernetes, options.lease_namespace);
  const KeptPlan& earlier = plan_to_go_back_to(index, options.lease_namespace);
  PlanStore store(kubernetes, options.lease_namespace);
  const StandalonePlan plan = store.read_plan(earlier);
  StoreHandover handover(kubernetes, options.lease_namespace, *index, plan.checksum,
                         store.read_files(earlier), StoreHandover::Way::back);
  print_progress(
      fmt::format("Going back to plan {}. New plans then wait until you `edgewise apply` one.",
                  earlier.number));
  if (must_change_the_cluster(*index, plan, kubernetes)) {
    return apply_and_tell(common, flags, plan, access, options, &handover);
  }
  if (!flags.is_dry_run) {
    handover.begin();
    handover.finish();
  }
  if (common.json) {
    const Json none = Json::array();
    fmt::print("{}", json_text({{"version", 1},
                                {"outcome", flags.is_dry_run ? "dry run" : "applied"},
                                {"changes", none},
                                {"changes_the_running_plan", true},
                                {"problems", none},
                                {"left", none},
                                {"warnings", none}}));
  } else if (flags.is_dry_run) {
    fmt::print("No pod would change. Nothing was changed.\n");
  } else {
    fmt::print("Plan {} is the running one again. No pod has changed.\n", earlier.number);
  }
  return ExitStatus::done;
}

}  // namespace

Command rollback_command() {
  const auto own = std::make_shared<ApplyFlags>();
  std::vector<Flag> flags;
  own->add_to(flags);
  return {.name = "rollback",
          .job = "Go back to the plan that ran before this one",
          .flags = flags,
          .run = [own](const CommonOptions& common) { return run_rollback(common, *own); }};
}

}  // namespace edgewise
