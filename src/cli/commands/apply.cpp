#include <fmt/format.h>

#include "cli/apply_io.h"
#include "io/text_file.h"
#include "live/plans/handover.h"
#include "outputs/plan/missing_queries.h"

namespace edgewise {
namespace {

struct ApplyOptions {
  std::string plan;
  ApplyFlags apply;
};

// `plan` writes the report beside the plan. Under another name, a plan may not be that report's.
OutputFiles with_its_report(const std::filesystem::path& path, const std::string& text) {
  OutputFiles files{{"plan.json", text}};
  const std::filesystem::path report = path.parent_path() / "report.html";
  if (path.filename() == "plan.json" && std::filesystem::is_regular_file(report)) {
    files["report.html"] = read_text(report, plan_limit_mib);
  }
  return files;
}

ExitStatus run_apply(const CommonOptions& common, const ApplyOptions& flags) {
  const std::string text = read_text(flags.plan, plan_limit_mib);
  const StandalonePlan plan = parse_standalone_plan(text, flags.plan);
  LiveOptions options = flags.apply.live.options();
  const ClusterAccess access = flags.apply.live.access();
  flags.apply.live.join_deployed_copy(access, options);
  Kubernetes kubernetes(access);
  const std::optional<PlanIndex> index = followed_index(kubernetes, options.lease_namespace);
  if (!index) {
    return apply_and_tell(common, flags.apply, plan, access, options, nullptr);
  }
  if (const std::string why = why_it_cannot_run(plan.site, plan.policy, true); !why.empty()) {
    throw InputError(fmt::format("{}: the controller could not run it, as {}", flags.plan, why));
  }
  StoreHandover handover(kubernetes, options.lease_namespace, *index, plan.checksum,
                         with_its_report(flags.plan, text), StoreHandover::Way::forward);
  return apply_and_tell(common, flags.apply, plan, access, options, &handover);
}

}  // namespace

Command apply_command() {
  const auto own = std::make_shared<ApplyOptions>();
  std::vector<Flag> flags = {{"PLAN", &own->plan, "The plan.json that `plan` wrote", "", true}};
  own->apply.add_to(flags);
  return {.name = "apply",
          .job = "Give a cluster a plan's HPA settings and CPU requests",
          .flags = flags,
          .run = [own](const CommonOptions& common) { return run_apply(common, *own); }};
}

}  // namespace edgewise
