#include "live/runtime/plan_source.h"

#include <fmt/format.h>

#include "model/errors.h"
#include "outputs/plan/missing_queries.h"

namespace edgewise {
namespace {

std::filesystem::file_time_type changed_at(const std::filesystem::path& path) {
  std::error_code missing;
  return std::filesystem::last_write_time(path, missing);
}

}  // namespace

StandalonePlan read_runnable_plan(const std::filesystem::path& path,
                                  const std::string& prometheus_url) {
  StandalonePlan plan = read_standalone_plan(path);
  if (const std::string why = why_it_cannot_run(plan.site, plan.policy, !prometheus_url.empty());
      !why.empty()) {
    throw InputError(fmt::format("{}: {}", path.string(), why));
  }
  return plan;
}

PlanSource::PlanSource(std::filesystem::path path, std::string prometheus_url, StandalonePlan given)
    : path_(std::move(path)),
      prometheus_url_(std::move(prometheus_url)),
      changed_(changed_at(path_)),
      given_(std::move(given)) {}

void PlanSource::follow_renewals(Kubernetes& kubernetes, const std::string& in_namespace) {
  renewals_.emplace(kubernetes, in_namespace, !prometheus_url_.empty());
}

void PlanSource::read_file_again() {
  try {
    given_ = read_runnable_plan(path_, prometheus_url_);
    fault_.clear();
  } catch (const InputError& error) {
    fault_ = error.what();
  }
}

std::optional<StandalonePlan> PlanSource::successor_of(const std::string& running,
                                                       Journal& journal) {
  if (const auto changed = changed_at(path_); std::exchange(changed_, changed) != changed) {
    read_file_again();
  }
  if (!fault_.empty()) {
    journal.warn(journal.self(), "PlanRefused", "the old plan stays: " + fault_);
  }
  if (!renewals_) {
    return given_.fingerprint == running ? std::nullopt : std::optional(given_);
  }
  FollowedPlan::News news = renewals_->look(given_, running);
  for (const JournalEntry& problem : news.problems) {
    journal.warn(problem.subject, problem.code, problem.message);
  }
  return std::move(news.plan);
}

}  // namespace edgewise
