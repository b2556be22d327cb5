#include "live/plans/followed_plan.h"

#include <fmt/format.h>

#include "cluster/prometheus/client.h"
#include "model/errors.h"
#include "outputs/plan/missing_queries.h"

namespace edgewise {

FollowedPlan::FollowedPlan(Kubernetes& kubernetes, std::string kubernetes_namespace,
                           bool has_prometheus)
    : controller_{"Lease", kubernetes_namespace, lease_name},
      store_(kubernetes, std::move(kubernetes_namespace)),
      has_prometheus_(has_prometheus) {}

const StandalonePlan& FollowedPlan::kept_plan(const KeptPlan& plan) {
  if (!fetched_ || fetched_->checksum != plan.checksum) {
    fetched_ = store_.read_plan(plan);
  }
  if (const std::string why = why_it_cannot_run(fetched_->site, fetched_->policy, has_prometheus_);
      !why.empty()) {
    throw InputError(fmt::format("plan {}: {}", plan.number, why));
  }
  return *fetched_;
}

FollowedPlan::News FollowedPlan::look(const StandalonePlan& given,
                                      const std::string& running_fingerprint) {
  News news;
  // A plan that the operator has just given runs unless the store knows of a successor.
  const bool is_newly_given = given.checksum != last_given_;
  const StandalonePlan* wanted = is_newly_given ? &given : nullptr;
  try {
    PlanIndex index = store_.read_index().value_or(PlanIndex());
    const bool descends_from_given = index.given == given.checksum;
    index.descend_from(given.checksum);
    news.problems = problems_in(index, controller_, time_now());
    if (descends_from_given) {
      wanted = index.running_checksum() == given.checksum ? &given
                                                          : &kept_plan(*index.find(index.running));
    } else if (!is_newly_given && running_fingerprint != given.fingerprint) {
      throw InputError(fmt::format(
          "the ConfigMap {} is gone, or is now of another given plan; after a restart this copy "
          "runs the plan that it is given",
          plan_index_name));
    }
  } catch (const InputError& error) {
    news.problems.push_back({controller_, "PlanRefused",
                             fmt::format("the running plan stays: {}", error.what()), true});
  }
  last_given_ = given.checksum;
  if (wanted != nullptr && wanted->fingerprint != running_fingerprint) {
    news.plan = *wanted;
  }
  return news;
}

}  // namespace edgewise
